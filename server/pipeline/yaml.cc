#include "pipeline/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <sstream>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"

namespace sluice {
namespace {

constexpr absl::string_view kQuoteAdvice = "put the whole expression in 'single quotes'";

// yaml-cpp refuses the surrogate pairs that JSON writers emit, so their backslashes are hidden from
// it as this byte, which UTF-8 never has.
constexpr char kHidden = '\xFF';

std::string HideSurrogates(std::string text) {
  for (size_t at = text.find('\\'); at < text.size(); at = text.find('\\', at + 2)) {
    const absl::string_view rest = absl::string_view(text).substr(at + 1);
    if (rest.size() > 2 && rest[0] == 'u' && (rest[1] | 0x20) == 'd' && rest[2] >= '8')
      text[at] = kHidden;
  }
  return text;
}

std::string RestoreSurrogates(std::string text, bool has_escapes) {
  constexpr size_t kPairLength = 12;
  if (!has_escapes) std::replace(text.begin(), text.end(), kHidden, '\\');
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t length = 0;
    if (text[at] == kHidden) {
      std::string pair = text.substr(at, kPairLength);
      std::replace(pair.begin(), pair.end(), kHidden, '\\');
      length = ReadEscape(pair, result);
    }
    if (length == 0) result += text[at++];
    at += length;
  }
  return result;
}

// Stops yaml-cpp, which has no other way.
struct Refusal : std::exception {
  explicit Refusal(Problem problem) : problem(std::move(problem)) {}
  Problem problem;
};

// What some of a document stands for, with its aliases expanded.
struct Extent {
  size_t bytes = 0;
  // A scalar counts once for each part between its commas, as it may be a list.
  size_t nodes = 0;
};

class TreeBuilder final : public YAML::EventHandler {
 public:
  TreeBuilder(const Source& source, const Limits& limits, Charge& room)
      : source_(source), text_(source.text()), limits_(limits), room_(room) {}

  YamlPtr root() const { return root_ == nullptr ? std::make_shared<Yaml>() : root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    anchors_.clear();
    // yaml-cpp starts empty documents without end at a token that it can't place.
    if (std::exchange(document_offset_, mark.pos) == mark.pos) Refuse(mark.pos, "unexpected text");
  }
  void OnDocumentEnd() override {}

  // yaml-cpp also reads `~`, `Null` and `NULL` so, and keeps no text.
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const absl::string_view rest = At(mark.pos);
    const absl::string_view word = rest.substr(0, rest.find_first_of(" \t\n,:]}"));
    const bool is_key =
        !open_.empty() && open_.back().node->is_map() && open_.back().key == nullptr;
    const bool written = (word == "null" || word == "~" || word == "Null" || word == "NULL") &&
                         is_key == absl::StartsWith(rest.substr(word.size()), ":");
    Scalar(written ? mark.pos : last_offset_, written ? word : "", false, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) Refuse(mark.pos, "an alias can't stand inside what it names");
    Grow(mark.pos, found->second.size, found->second.depth);
    Add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    CheckTag(mark, tag);
    const bool quoted = tag == "!";
    const std::string text = RestoreSurrogates(value, absl::StartsWith(At(mark.pos), "\""));
    if (!IsValidUtf8(text)) Refuse(mark.pos, "this text has half a surrogate pair");
    const size_t next = text_.find_first_not_of(" \t", mark.pos + value.size());
    if (!quoted && next < text_.size() && text_[next] == ',' && text.size() > 1 &&
        std::ranges::count(text, '(') > std::ranges::count(text, ')')) {
      Refuse(next, absl::StrCat("YAML ends the expression at this comma; ", kQuoteAdvice));
    }
    Scalar(mark.pos, text, quoted, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Yaml::Type::kList, mark, tag, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Yaml::Type::kMap, mark, tag, anchor);
  }
  void OnMapEnd() override { Close(); }

 private:
  struct Done {
    YamlPtr node;
    Extent size;
    size_t depth;
  };

  struct Opened {
    std::shared_ptr<Yaml> node;
    YAML::anchor_t anchor;
    Extent size_before;
    size_t depth = 0;
    YamlPtr key;
    absl::flat_hash_set<absl::string_view> keys;
  };

  absl::string_view At(size_t offset) const { return text_.substr(std::min(offset, text_.size())); }

  [[noreturn]] void Refuse(size_t offset, absl::string_view message,
                           ProblemKind kind = ProblemKind::kPipeline) const {
    throw Refusal(source_.ProblemAt(offset, message, kind));
  }

  void CheckTag(const YAML::Mark& mark, const std::string& tag) const {
    if (absl::StartsWith(At(mark.pos), "!") || (tag != "?" && tag != "!")) {
      Refuse(mark.pos, absl::StrCat("YAML reads `!` as the start of a tag; ", kQuoteAdvice,
                                    ", or write `not`"));
    }
  }

  void Grow(size_t offset, Extent size, size_t depth) {
    // What a pipeline has around its data.
    constexpr size_t kOwnDepth = 8;
    size_ = {size_.bytes + size.bytes, size_.nodes + size.nodes};
    if (size_.bytes > limits_.max_pipeline) {
      Refuse(offset, absl::StrCat("with its aliases, ", PipelineTooLarge(limits_).message()),
             ProblemKind::kLimit);
    }
    if (open_.size() + depth > limits_.max_depth + kOwnDepth) {
      Refuse(offset, TooDeep("the pipeline", limits_).message(), ProblemKind::kLimit);
    }
    constexpr size_t kForNode = 340;
    room_.Reserve(std::max(room_.bytes(), kForNode * size_.nodes + 4 * size_.bytes));
  }

  void Scalar(size_t offset, absl::string_view text, bool quoted, YAML::anchor_t anchor) {
    last_offset_ = offset;
    const Extent size{text.size() + 1, 1 + static_cast<size_t>(std::ranges::count(text, ','))};
    Grow(offset, size, 0);
    Add({std::make_shared<Yaml>(Yaml{Yaml::Type::kScalar, offset, std::string(text), quoted}), size,
         0},
        anchor);
  }

  void Open(Yaml::Type type, const YAML::Mark& mark, const std::string& tag,
            YAML::anchor_t anchor) {
    CheckTag(mark, tag);
    last_offset_ = mark.pos;
    const Extent before = size_;
    Grow(mark.pos, {1, 1}, 1);
    open_.push_back({std::make_shared<Yaml>(Yaml{type, last_offset_}), anchor, before});
  }

  void Close() {
    const Opened closed = std::move(open_.back());
    open_.pop_back();
    const Extent size{size_.bytes - closed.size_before.bytes,
                      size_.nodes - closed.size_before.nodes};
    Add({closed.node, size, closed.depth + 1}, closed.anchor);
  }

  void Add(const Done& done, YAML::anchor_t anchor) {
    const YamlPtr node = done.node;
    if (open_.empty()) {
      if (node->is_null()) return;
      if (root_ != nullptr) {
        Refuse(node->offset, absl::StrCat("unexpected text after the end of the document; is this "
                                          "file a pipeline? If this is an expression, ",
                                          kQuoteAdvice));
      }
      root_ = node;
      return;
    }
    Opened& parent = open_.back();
    parent.depth = std::max(parent.depth, done.depth);
    if (parent.node->is_list()) {
      parent.node->items.push_back(node);
    } else if (parent.key != nullptr) {
      parent.node->entries.emplace_back(std::exchange(parent.key, nullptr), node);
    } else {
      if (!node->is_scalar())
        Refuse(node->offset,
               absl::StrCat("expected a name; if this is an expression, ", kQuoteAdvice));
      if (node->text == "<<" && !node->quoted)
        Refuse(node->offset, "YAML's `<<` is not supported; write the fields out");
      if (!parent.keys.insert(node->text).second)
        Refuse(node->offset, absl::StrCat(Code(node->text), " is repeated"));
      parent.key = node;
    }
    if (anchor != YAML::NullAnchor) anchors_.insert_or_assign(anchor, done);
  }

  const Source& source_;
  absl::string_view text_;
  const Limits& limits_;
  Charge& room_;
  std::vector<Opened> open_;
  absl::flat_hash_map<YAML::anchor_t, Done> anchors_;
  YamlPtr root_;
  Extent size_;
  size_t last_offset_ = 0;
  int document_offset_ = -1;
};

// Whether the `?` of `a ?? b` or `a ? b : c` stands at `offset`, or the bracket of `a[0]`.
bool IsInExpression(absl::string_view text, size_t offset) {
  if (offset == 0 || offset >= text.size()) return false;
  const char before = text[offset - 1];
  const bool follows_name = absl::ascii_isalnum(before) || absl::StrContains("_$)", before);
  return text[offset] == '?' || (text[offset] == '[' && follows_name);
}

std::string ExplainYamlError(const std::string& error, absl::string_view text, size_t offset) {
  const size_t begin = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const absl::string_view line = text.substr(begin, text.find('\n', begin) - begin);
  absl::string_view advice;
  if (absl::StrContains(line.substr(0, line.find_first_not_of(" \t")), '\t')) {
    advice = "; YAML is indented with spaces, not tabs";
  } else if (absl::StrContains(line, "\u00A0")) {
    advice = "; this line has a no-break space";
  } else if (absl::StrContains(error, "escape")) {
    advice = "; inside \"double quotes\" a backslash is written `\\\\`";
  } else if (absl::StrContains(line, "_js")) {
    advice = "; write the script on the next lines, after `|`";
  } else if (IsInExpression(text, offset)) {
    return absl::StrCat("inside { } or [ ], YAML ends the expression at this ",
                        Code(text.substr(offset, 1)), "; ", kQuoteAdvice);
  } else {
    advice =
        "; check the indentation and brackets, and put an expression in 'single quotes' if it "
        "starts with a quote or has `: `, or is inside { } or [ ] and has `,`, `?` or brackets";
  }
  return absl::StrCat("not valid YAML (", Printable(error), ")", advice);
}

}  // namespace

bool Yaml::is_text() const {
  return is_scalar() &&
         (quoted || !(is_null() || text == "true" || text == "false" || IsJsonNumber(text)));
}

YamlPtr Yaml::Find(absl::string_view key) const {
  const auto found =
      std::ranges::find_if(entries, [&](const auto& entry) { return entry.first->text == key; });
  return found == entries.end() ? nullptr : found->second;
}

std::string Yaml::ToJson(absl::string_view unwritten) const {
  if (is_null() && text.empty()) return std::string(unwritten);
  if (is_scalar()) return is_text() ? QuoteJson(text) : text;
  std::vector<std::string> parts;
  parts.reserve(items.size() + entries.size());
  for (const YamlPtr& item : items) parts.push_back(item->ToJson(unwritten));
  for (const auto& [key, value] : entries)
    parts.push_back(absl::StrCat(QuoteJson(key->text), ": ", value->ToJson(unwritten)));
  return absl::StrCat(is_list() ? "[" : "{", absl::StrJoin(parts, ", "), is_list() ? "]" : "}");
}

absl::StatusOr<YamlPtr> ParseYaml(const Source& source, const Limits& limits, Charge& room) {
  const std::string& text = source.text();
  if (text.size() > limits.max_pipeline) return PipelineTooLarge(limits);
  if (const size_t at = std::min(FindInvalidUtf8(text), text.find('\0')); at != std::string::npos) {
    return source.FailureAt(at, "the text is not UTF-8; save it as UTF-8");
  }
  // yaml-cpp reads all the tokens between brackets before it reports the first.
  constexpr size_t kForSign = 220;
  room.Reserve(kForSign *
               std::ranges::count_if(text, [](char c) { return absl::StrContains(",:[]{}", c); }));
  TreeBuilder builder(source, limits, room);
  std::istringstream stream(HideSurrogates(text));
  try {
    for (YAML::Parser parser(stream); parser.HandleNextDocument(builder);) {
    }
  } catch (const Refusal& refusal) {
    return Failure(refusal.problem);
  } catch (const YAML::Exception& error) {
    const size_t offset = std::min<size_t>(std::max(error.mark.pos, 0), text.size());
    return source.FailureAt(offset, ExplainYamlError(error.msg, text, offset));
  }
  return builder.root();
}

}  // namespace sluice
