#include "codec/json/text_chunk.h"

#include <algorithm>
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

// What is wrong with a frame that needs no parsing to tell, or "".
absl::string_view FaultOfFrame(Frame::Type type, absl::string_view text) {
  if (type == Frame::Type::kUnclosedArray)
    return "the array of records is cut short: expected `,` or `]`";
  if (type != Frame::Type::kBlock) return "";
  if (text == "]") return "JSON allows no trailing comma before `]`";
  if (absl::StartsWith(text, "\x1F\x8B")) return "the text is compressed; pass it through gunzip";
  return LooksLikeUtf16(text) ? "the text is not UTF-8, and may be UTF-16 without a byte order "
                                "mark; save it as UTF-8"
                              : "";
}

}  // namespace

void TextChunk::Decode(const FieldSet& reads, const CodecTools& tools, Decoded& out) const {
  if (layout_ == Layout::kFramed) return DecodeFrames(0, frames_, reads, tools, out);
  size_t decoded = 0;
  if (layout_ == Layout::kRecords && LineReader::IsWorthUsing(bytes()))
    decoded = DecodeLines(reads, tools, out);
  if (decoded < bytes()) decoded += DecodeWellFormed(text_.view.substr(decoded), reads, tools, out);
  if (decoded == text_.view.size()) return;
  Framer framer(tools.limits.max_record);
  if (layout_ == Layout::kElements) framer.RestartBeforeElement();
  Vector<Frame> frames;
  framer.Scan(text_.view.substr(decoded), /*last=*/layout_ == Layout::kRecords, frames);
  DecodeFrames(decoded, frames, reads, tools, out);
}

size_t TextChunk::DecodeLines(const FieldSet& reads, const CodecTools& tools, Decoded& out) const {
  LineReader& lines = tools.parser.lines();
  lines.Start(text_.view, tools.limits.max_record);
  for (bool more = true; more;) {
    Value* const cells = out.NextCells();
    more = cells == nullptr
               ? lines.Read(reads, nullptr, SIZE_MAX, out.records, tools.arena)
               : lines.Read(*out.wanted, cells, out.rows_with_cells - out.records.size(),
                            out.records, tools.arena);
  }
  return lines.offset();
}

size_t TextChunk::DecodeWellFormed(absl::string_view text, const FieldSet& reads,
                                   const CodecTools& tools, Decoded& out) const {
  const auto skip_space = [&](size_t at) {
    while (at < text.size() && IsJsonSpace(text[at])) ++at;
    return at;
  };
  JsonScanner& scanner = tools.parser.scanner();
  if (text.size() > tools.limits.MaxMessage() || !scanner.Start(text)) return 0;
  size_t begin = skip_space(0);
  // The framer must see whether a line that is no record is indented.
  if (begin < text.size() && text[begin] != '{') return 0;
  while (begin < text.size() && text[begin] == '{') {
    size_t end = begin;
    Value* const cells = out.NextCells();
    const Value record = cells == nullptr ? scanner.Next(end, reads, tools.arena)
                                          : scanner.NextShell(end, *out.wanted, cells, tools.arena);
    if (record.failed()) break;
    const bool is_line = end + 1 < text.size() && text[end] == '\n' && text[end + 1] == '{';
    end = is_line ? end + 1 : skip_space(end);
    if (end - begin > tools.limits.max_record) break;
    if (layout_ == Layout::kElements) {
      if (end == text.size() || text[end] != ',') break;
      end = skip_space(end + 1);
    } else if (!is_line && end < text.size() && text[end] != '{') {
      break;
    }
    out.records.push_back(record);
    begin = end;
    if (Value* const next = is_line && layout_ == Layout::kRecords ? out.NextCells() : nullptr) {
      scanner.NextShellLines(begin, *out.wanted, out.rows_with_cells - out.records.size(),
                             tools.limits.max_record, next, out.records, tools.arena);
    }
  }
  return begin;
}

void TextChunk::DecodeFrames(size_t base, std::span<const Frame> frames, const FieldSet& reads,
                             const CodecTools& tools, Decoded& out) const {
  Place place = place_;
  size_t placed = 0;
  for (const Frame& frame : frames) {
    const absl::string_view text = text_.view.substr(base + frame.begin, frame.end - frame.begin);
    size_t offset = base + frame.begin;
    if (const absl::string_view fault = FaultOfFrame(frame.type, text); !fault.empty()) {
      out.Add({.cause = std::string(fault), .resumable = false});
    } else {
      offset += ParseRecord(text, reads, tools, out);
      if (!out.records.back().failed()) continue;
      // Well-formed JSON that is no object leaves no doubt about where the next record starts.
      if (frame.type == Frame::Type::kBlock && tools.parser.failed())
        out.bad.back().resumable = false;
    }
    place.Advance(text_.view.substr(placed, offset - placed));
    placed = offset;
    BadRecord& bad = out.bad.back();
    bad.origin = origin_;
    bad.line = place.line();
    bad.column = place.column();
    if (out.has_ended()) return;
  }
}

size_t ParseRecord(absl::string_view text, const FieldSet& reads, const CodecTools& tools,
                   Decoded& out) {
  if (text.size() > tools.limits.max_record) {
    out.Add(*CheckLimits(text.size(), 0, tools.limits));
    return 0;
  }
  const Value value = tools.parser.Parse(text, tools.arena, reads);
  if (value.is_object()) {
    out.records.push_back(value);
    return 0;
  }
  if (value.is_null() || std::ranges::all_of(text, IsJsonSpace)) {
    out.Add({.cause = absl::StrCat("a record must be a JSON object, but this is ",
                                   value.is_null() ? "null" : "empty",
                                   ", as a Kafka tombstone is; leave those out, or send an object "
                                   "that tells of the deletion"),
             .text = text});
    return 0;
  }
  if (!value.failed()) {
    out.Add(
        {.cause = absl::StrCat("a record must be a JSON object, not ", KindPhrase(value.kind())),
         .text = text});
    return 0;
  }
  const JsonError& error = tools.parser.error();
  out.Add(error.too_deep ? *CheckLimits(0, tools.limits.max_depth + 1, tools.limits)
                         : BadRecord{.cause = error.cause, .text = text});
  return error.offset;
}

}  // namespace sluice
