#include <algorithm>
#include <array>
#include <span>
#include <string>

#include "absl/strings/match.h"
#include "base/masks/json_masks.h"
#include "base/masks/text_masks.h"
#include "base/utf8.h"
#include "expr/call.h"
#include "expr/function.h"
#include "record/fields.h"
#include "record/key.h"
#include "record/unicode.h"

namespace sluice {
namespace {

constexpr size_t kNone = absl::string_view::npos;

// The byte offset of a character, counted from the end if negative.
size_t OffsetOf(absl::string_view text, int64_t index) {
  if (index < 0) index += static_cast<int64_t>(CountCodePoints(text));
  size_t at = 0;
  for (; at < text.size(); ++at) {
    if (!IsUtf8Continuation(text[at]) && index-- <= 0) break;
  }
  return at;
}

// The text for `characters`, which JSON needs escapes for only if it does for the first argument.
Value TextLikeFirst(const Call& call, absl::string_view characters) {
  return call[0].is_plain_text() ? Value::PlainText(characters)
                                 : Value::Text(characters, call.arena());
}

template <auto Map>
Value ChangeCase(Call& call) {
  return call.Checked(TextLikeFirst(call, Map(call.text(0), call.arena())));
}

Value Length(Call& call) {
  const size_t length = call[0].is_text() ? CountCodePoints(call.text(0))
                                          : call[0].items().size() + call[0].fields().size();
  return Value::Binary(static_cast<int64_t>(length));
}

Value Contains(Call& call) {
  if (call[0].is_array()) {
    for (const size_t i : {0, 1}) {
      if (call[i].has_unreadable() && call[1].is_container()) return call.Unreadable(i, call[i]);
    }
    for (Value item : call[0].items()) {
      Value sought = call[1];
      if (!call.ReadCells(item, sought)) return Value::Error();
      if (Equal(item, sought)) return Value::Bool(true);
    }
    return Value::Bool(false);
  }
  if (!call[1].is_text()) return call.Wrong(1, "text");
  return Value::Bool(FindText(call.text(0), call.text(1)) != kNone);
}

Value IndexOf(Call& call) {
  const size_t at = FindText(call.text(0), call.text(1));
  return Value::Binary(
      at == kNone ? -1 : static_cast<int64_t>(CountCodePoints(call.text(0).substr(0, at))));
}

Value Substring(Call& call) {
  const absl::string_view text = call.text(0);
  const size_t begin = OffsetOf(text, call.integer(1));
  const size_t end = call.has(2) ? OffsetOf(text, call.integer(2)) : text.size();
  return TextLikeFirst(call, text.substr(begin, std::max(begin, end) - begin));
}

// Split() for a separator of one byte, which can find many at once.
constexpr size_t kMostSplitAtOnce = 4 * kKiB;

// `separator` is one that JSON doesn't escape.
Value SplitAtByte(Call& call, char separator) {
  const absl::string_view text = call.text(0);
  std::array<uint16_t, kMostSplitAtOnce + 1> ends;
  const size_t count = FindEach(text, separator, ends.data()) + 1;
  ends[count - 1] = text.size();
  Value* const parts = Value::RoomForItems(count, call.arena());
  const auto part_at = [&](size_t i) {
    const size_t begin = i == 0 ? 0 : ends[i - 1] + 1;
    return absl::string_view(text.data() + begin, ends[i] - begin);
  };
  for (size_t i = 0; i < count; ++i) new (parts + i) Value(Value::PlainText(part_at(i)));
  size_t json_size = text.size() + 2 * count + 2;
  for (size_t at = 0, i = 0; !call[0].is_plain_text(); at = ends[i]) {
    at += FindEscapable(text.substr(at));
    if (at == text.size()) break;
    while (ends[i] < at) ++i;
    parts[i] = Value::Text(part_at(i), call.arena());
    json_size += parts[i].json_size() - part_at(i).size() - 2;
  }
  return call.Checked(Value::ArrayOfTexts({parts, count}, json_size));
}

Value Split(Call& call) {
  if (call.text(1).size() == 1 && call[1].is_plain_text() &&
      call.text(0).size() <= kMostSplitAtOnce)
    return SplitAtByte(call, call.text(1).front());
  absl::string_view text = call.text(0);
  const absl::string_view separator = call.text(1);
  ValueList parts;
  for (bool more = !separator.empty() || !text.empty(); more;) {
    const size_t end = separator.empty() ? OffsetOf(text, 1) : FindText(text, separator);
    parts.push_back(TextLikeFirst(call, text.substr(0, end)));
    if (!call.Fits(parts.size() * 3)) return Value::Error();
    more = end < text.size();
    if (more) text.remove_prefix(end + separator.size());
  }
  return call.Array(parts);
}

Value Replace(Call& call) {
  absl::string_view text = call.text(0);
  const absl::string_view part = call.text(1);
  if (part.empty()) return call[0];
  const Evaluator::Scratch result(call.evaluator());
  for (size_t at = FindText(text, part); at != kNone; at = FindText(text, part)) {
    result->Append(text.substr(0, at));
    result->Append(call.text(2));
    if (!call.Fits(result->size())) return Value::Error();
    text.remove_prefix(at + part.size());
  }
  result->Append(text);
  return call.Text(result->view());
}

template <bool AtStart>
Value Pad(Call& call) {
  const absl::string_view fill = call.has(2) ? call.text(2) : " ";
  const int64_t lacking = call.integer(1) - static_cast<int64_t>(CountCodePoints(call.text(0)));
  if (lacking <= 0 || fill.empty()) return call[0];
  const auto fill_length = static_cast<int64_t>(CountCodePoints(fill));
  if (!call.Fits(lacking)) return Value::Error();
  const size_t padding =
      lacking / fill_length * fill.size() + OffsetOf(fill, lacking % fill_length);
  const size_t size = padding + call.text(0).size();
  if (!call.Fits(size + 2)) return Value::Error();

  char* const begin = call.arena().Allocate(size);
  CopyBytes(call.text(0), AtStart ? begin + padding : begin);
  char* const pad = AtStart ? begin : begin + call.text(0).size();
  for (size_t i = 0; i < padding; ++i) pad[i] = i < fill.size() ? fill[i] : pad[i - fill.size()];
  const bool is_plain = call[0].is_plain_text() && (!call.has(2) || call[2].is_plain_text());
  return is_plain ? Value::PlainText({begin, size})
                  : call.Checked(Value::Text({begin, size}, call.arena()));
}

Value ToText(Call& call) {
  if (call[0].has_unreadable()) return call.Unreadable(0, call[0]);
  if (call[0].is_text()) return call[0].Bare();
  if (call[0].is_number()) return call.Checked(Value::PlainText(call.text(0)));
  return call.Checked(Value::Text(call[0].Json(call.arena()), call.arena()));
}

}  // namespace

FunctionFamily TextFunctions() {
  return {
      "Text",
      {
          {"lower(s: text) -> text",
           "`s` in lower case. It works for all of Unicode.",
           {{R"(lower("ÉMILE"))", R"("émile")"}},
           ChangeCase<ToLower>},
          {"upper(s: text) -> text",
           "`s` in upper case.",
           {{R"(upper("straße"))", R"("STRASSE")"}},
           ChangeCase<ToUpper>},
          {"trim(s: text) -> text",
           "`s` without the white space at its ends.",
           {{R"(trim(" a b\n"))", R"("a b")"}},
           [](Call& call) { return TextLikeFirst(call, Trim(call.text(0))); }},
          {.signature = "length(x: text|array|object) -> number",
           .description = "The number of code points, elements or fields.",
           .examples = {{R"(length("né"))", "2"}, {"length([4, 5, 6])", "3"}},
           .run = Length,
           .elements = Function::Elements::kCounts},
          {"contains(x: text|array, part: any) -> boolean",
           "Whether the string contains `part`, or the array has an element equal to it.",
           {{R"(contains("north", "or"))", "true"}, {R"(contains([7], "7"))", "false"}},
           Contains},
          {"starts_with(s: text, part: text) -> boolean",
           "Whether `s` starts with `part`.",
           {{R"(starts_with("AB-1", "AB"))", "true"}},
           [](Call& call) { return Value::Bool(absl::StartsWith(call.text(0), call.text(1))); }},
          {"ends_with(s: text, part: text) -> boolean",
           "Whether `s` ends with `part`.",
           {{R"(ends_with("a.json", ".csv"))", "false"}},
           [](Call& call) { return Value::Bool(absl::EndsWith(call.text(0), call.text(1))); }},
          {"index_of(s: text, part: text) -> number",
           "The index of the first `part` in `s`, from 0, or -1 if there is none.",
           {{R"(index_of("née@x", "@"))", "3"}},
           IndexOf},
          {"substring(s: text, start: integer, end?: integer) -> text",
           "The code points from `start` up to, but not including, `end`. A negative index counts "
           "from the end.",
           {{R"(substring("2026-03-09", 0, 7))", R"("2026-03")"},
            {R"(substring("abc", -2))", R"("bc")"}},
           Substring},
          {"split(s: text, separator: text) -> texts",
           "The parts between separators. An empty separator gives the code points.",
           {{R"(split("a,,b", ","))", R"(["a", "", "b"])"}},
           Split},
          {"replace(s: text, part: text, with: text) -> text",
           "`s` with every `part` replaced.",
           {{R"(replace("1 2 3", " ", ""))", R"("123")"}},
           Replace},
          {"pad_start(s: text, length: integer, fill?: text) -> text",
           "`s` padded at the start with `fill` (by default a space) to `length` code points. A "
           "longer string is not cut.",
           {{R"(pad_start("42", 5, "0"))", R"("00042")"}},
           Pad<true>},
          {"pad_end(s: text, length: integer, fill?: text) -> text",
           "Like `pad_start`, but pads at the end.",
           {{R"(pad_end("né", 4))", R"("né  ")"}},
           Pad<false>},
          {"text(x: value) -> text",
           "`x` as a string. A number keeps its digits as written, and an array or object becomes "
           "JSON.",
           {{"text(19.90)", R"("19.90")"}, {"text(null)", "null"}},
           ToText},
      }};
}

}  // namespace sluice
