#include "record/json_reader.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace sluice {
namespace {

constexpr size_t kNone = absl::string_view::npos;

class JsonChunk final : public Chunk {
 public:
  // Without `frames`, `text` starts with a top-level `{` and ends at a seam or at the end.
  JsonChunk(std::shared_ptr<const std::string> owner, absl::string_view text, Place place,
            std::string origin, std::vector<Frame> frames = {})
      : owner_(std::move(owner)),
        text_(text),
        place_(place),
        origin_(std::move(origin)),
        frames_(std::move(frames)) {}

  size_t bytes() const override { return text_.size(); }
  absl::string_view text() const override { return text_; }

  absl::Status Decode(const Tools& tools, RecordVisitor& visitor) const override {
    if (!frames_.empty()) return DecodeFrames(0, frames_, tools, visitor);
    ASSIGN_OR_RETURN(const size_t decoded, DecodeWellFormed(tools, visitor));
    std::vector<Frame> frames;
    Framer(tools.limits.max_record).Scan(text_.substr(decoded), /*last=*/true, frames);
    return DecodeFrames(decoded, frames, tools, visitor);
  }

 private:
  // The fast path: objects one after another. Returns the offset at which it met anything else.
  absl::StatusOr<size_t> DecodeWellFormed(const Tools& tools, RecordVisitor& visitor) const {
    // A parser keeps ten times its text's size, and every lane of every call has one.
    constexpr size_t kSliceBytes = 24 * kKiB;
    JsonParser& parser = tools.parser;
    for (size_t done = 0; done < text_.size();) {
      absl::string_view slice = text_.substr(done);
      if (slice.size() > kSliceBytes) slice = slice.substr(0, FindSeam(slice, kSliceBytes));
      if (slice.size() > tools.limits.MaxMessage() || !parser.Start(slice)) return done;
      while (parser.offset() < slice.size()) {
        const Arena::Scope scope(tools.arena);
        const size_t begin = parser.offset();
        const Value record = parser.Next(tools.arena);
        const size_t next = parser.offset();
        if (record.failed() || next - begin > tools.limits.max_record ||
            (next < slice.size() && slice[next] != '{')) {
          return done + begin;
        }
        RETURN_IF_ERROR(visitor.OnRecord(record));
      }
      done += slice.size();
    }
    return text_.size();
  }

  // The frames' offsets count from `base`.
  absl::Status DecodeFrames(size_t base, std::span<const Frame> frames, const Tools& tools,
                            RecordVisitor& visitor) const {
    Place place = place_;
    size_t placed = 0;
    for (const Frame& frame : frames) {
      const Arena::Scope scope(tools.arena);
      const absl::string_view text = text_.substr(base + frame.begin, frame.end - frame.begin);
      BadRecord bad;
      size_t offset = 0;
      if (const Value record = DecodeFrame(frame.type, text, tools, bad, offset);
          !record.failed()) {
        RETURN_IF_ERROR(visitor.OnRecord(record));
        continue;
      }
      offset += base + frame.begin;
      place.Advance(text_.substr(placed, offset - placed));
      placed = offset;
      bad.origin = origin_;
      bad.line = place.line();
      bad.column = place.column();
      RETURN_IF_ERROR(visitor.OnBadRecord(bad));
    }
    return absl::OkStatus();
  }

  static Value DecodeFrame(Frame::Type type, absl::string_view text, const Tools& tools,
                           BadRecord& bad, size_t& offset) {
    const auto fail = [&](std::string cause) {
      bad = {.cause = std::move(cause), .resumable = false};
      return Value::Error();
    };
    if (type == Frame::Type::kUnclosedArray) {
      return fail("the array of records is cut short: expected `,` or `]`");
    }
    if (type == Frame::Type::kBlock) {
      if (text == "]") return fail("JSON allows no trailing comma before `]`");
      if (absl::StartsWith(text, "\x1F\x8B"))
        return fail("the text is compressed; pass it through gunzip");
      if (LooksLikeUtf16(text)) {
        return fail("the text is not UTF-8, and may be UTF-16; save it as UTF-8");
      }
    }
    const Value record = ParseRecord(text, tools, bad, offset);
    // Well-formed JSON that is no object leaves no doubt about where the next record starts.
    if (record.failed() && type == Frame::Type::kBlock && tools.parser.failed())
      bad.resumable = false;
    return record;
  }

  std::shared_ptr<const std::string> owner_;
  absl::string_view text_;
  Place place_;
  std::string origin_;
  std::vector<Frame> frames_;
};

}  // namespace

void JsonReader::Read(std::string text, absl::string_view origin, bool last, Chunks& chunks) {
  if (origin != origin_ && !origin.empty()) {
    End(chunks);
    origin_ = std::string(origin);
    place_ = Place();
  }
  const auto owner = std::make_shared<const std::string>(std::move(text));
  absl::string_view rest = *owner;

  const bool at_record = pending_.empty() && framer_.at_top_level() && absl::StartsWith(rest, "{");
  if (const size_t first = at_record ? 0 : FindSeam(rest, 0); first != kNone) {
    Scan(rest.substr(0, first), /*last=*/true, chunks);
    rest.remove_prefix(first);
    if (const size_t end = last ? rest.size() : FindLastSeam(rest); end != kNone) {
      PassOn(owner, rest.substr(0, end), chunks);
      rest.remove_prefix(end);
    }
  }
  Scan(rest, last, chunks);
  if (last) place_.EndLine();
}

void JsonReader::End(Chunks& chunks) {
  Scan("", /*last=*/true, chunks);
  place_.EndLine();
}

void JsonReader::Scan(absl::string_view text, bool last, Chunks& chunks) {
  do {
    const absl::string_view part = text.substr(0, Chunk::kTargetBytes);
    text.remove_prefix(part.size());
    pending_.append(part.data(), part.size());
    std::vector<Frame> frames;
    framer_.Scan(pending_, last && text.empty(), frames);
    const size_t done = framer_.Discard();
    const Place begin = place_;
    place_.Advance(absl::string_view(pending_).substr(0, done));
    if (frames.empty()) {
      pending_.erase(0, done);
      continue;
    }
    auto owner = std::make_shared<const std::string>(std::move(pending_));
    pending_ = owner->substr(done);
    chunks.push_back(std::make_unique<JsonChunk>(owner, *owner, begin, origin_, std::move(frames)));
  } while (!text.empty());
}

void JsonReader::PassOn(const std::shared_ptr<const std::string>& owner, absl::string_view text,
                        Chunks& chunks) {
  while (!text.empty()) {
    const bool is_long = text.size() > Chunk::kTargetBytes * 3 / 2;
    const absl::string_view run =
        text.substr(0, is_long ? FindSeam(text, Chunk::kTargetBytes) : kNone);
    chunks.push_back(std::make_unique<JsonChunk>(owner, run, place_, origin_));
    place_.Advance(run);
    text.remove_prefix(run.size());
  }
}

Value ParseRecord(absl::string_view text, const Chunk::Tools& tools, BadRecord& bad,
                  size_t& offset) {
  offset = 0;
  std::optional<BadRecord> refusal = CheckLimits(text.size(), 0, tools.limits);
  if (!refusal) {
    const Value value = tools.parser.Parse(text, tools.arena);
    if (value.is_object()) return value;
    if (!value.failed()) {
      bad = {
          .cause = absl::StrCat("a record must be a JSON object, not ", KindPhrase(value.kind())),
          .text = text};
      return Value::Error();
    }
    const JsonError& error = tools.parser.error();
    offset = error.offset;
    if (error.too_deep) refusal = CheckLimits(0, tools.limits.max_depth + 1, tools.limits);
  }
  bad = refusal.value_or(BadRecord{.cause = tools.parser.error().cause, .text = text});
  return Value::Error();
}

std::optional<BadRecord> CheckLimits(size_t size, size_t depth, const Limits& limits) {
  if (size <= limits.max_record && depth <= limits.max_depth) return std::nullopt;
  const absl::Status refusal =
      (size > limits.max_record ? TooLarge : TooDeep)("the record", limits);
  return BadRecord{.cause = std::string(refusal.message()), .resumable = false, .past_limit = true};
}

}  // namespace sluice
