#include "record/value.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/json_text.h"

namespace sluice {
namespace {

// Two brackets, and a comma between parts.
size_t PunctuationSize(size_t parts) { return parts == 0 ? 2 : parts + 1; }

}  // namespace

Value Value::Integer(int64_t value, Arena& arena) {
  constexpr size_t kMaxSize = 20;
  char* begin = arena.Allocate(kMaxSize);
  return Number(
      {begin, static_cast<size_t>(std::to_chars(begin, begin + kMaxSize, value).ptr - begin)});
}

Value Value::SpelledText(absl::string_view text, absl::string_view spelling, Arena& arena) {
  const Value value =
      WithHeader(Kind::kText, {spelling.data(), spelling.size()}, text.size(), text.size(), arena);
  CopyBytes(text, const_cast<char*>(value.data_));
  return value;
}

Value Value::Text(absl::string_view text, Arena& arena) {
  if (!NeedsEscapes(text)) return PlainText(text);
  std::string storage;
  text = JoinSurrogates(text, storage);
  return SpelledText(text, arena.Copy(QuoteJson(text)), arena);
}

Value Value::Array(std::span<const Value> items, Arena& arena, absl::string_view source) {
  size_t size = PunctuationSize(items.size());
  uint16_t depth = 0;
  for (const Value& item : items) {
    size += item.json_size();
    depth = std::max(depth, item.depth_);
  }
  Value array = WithHeader(Kind::kArray, {source.size() == size ? source.data() : nullptr, size},
                           items.size(), items.size_bytes(), arena);
  std::uninitialized_copy(items.begin(), items.end(), const_cast<Value*>(array.items().data()));
  array.depth_ = depth + 1;
  return array;
}

Value Value::Object(std::span<const Field> fields, Arena& arena, absl::string_view source) {
  size_t size = PunctuationSize(fields.size()) + fields.size();
  uint16_t depth = 0;
  for (const Field& field : fields) {
    size += field.name.json_size() + field.value.json_size();
    depth = std::max(depth, field.value.depth_);
  }
  const size_t indexed = fields.size() > kMaxUnindexed ? fields.size() : 0;
  Value object = WithHeader(Kind::kObject, {source.size() == size ? source.data() : nullptr, size},
                            fields.size(), fields.size_bytes() + indexed * sizeof(uint32_t), arena);
  Field* end = std::uninitialized_copy(fields.begin(), fields.end(),
                                       const_cast<Field*>(object.fields().data()));
  if (indexed > 0) {
    auto* index = reinterpret_cast<uint32_t*>(end);
    std::iota(index, index + indexed, 0);
    std::sort(index, index + indexed, [&](uint32_t a, uint32_t b) {
      return fields[a].name.text() < fields[b].name.text();
    });
  }
  object.depth_ = depth + 1;
  return object;
}

Value Value::Extended(std::span<const Field> more, Arena& arena) const {
  const std::span<const Field> own = fields();
  if (own.empty() || own.size() + more.size() > kMaxUnindexed) {
    std::vector<Field> all(own.begin(), own.end());
    all.insert(all.end(), more.begin(), more.end());
    return Object(all, arena);
  }
  Header longer = header();
  if (!source().empty())
    longer = {longer.json, longer.json_size, size_, static_cast<uint32_t>(longer.json_size - 1)};
  uint16_t depth = depth_;
  for (const Field& field : more) {
    longer.json_size += field.name.json_size() + field.value.json_size() + 2;
    depth = std::max<uint16_t>(depth, field.value.depth_ + 1);
  }
  Value object = WithHeader(Kind::kObject, longer, own.size() + more.size(),
                            own.size_bytes() + more.size_bytes(), arena);
  std::uninitialized_copy(
      more.begin(), more.end(),
      std::uninitialized_copy(own.begin(), own.end(), const_cast<Field*>(object.fields().data())));
  object.depth_ = depth;
  return object;
}

const Field* Value::FindIndexed(absl::string_view name) const {
  const std::span<const Field> all = fields();
  const std::span index(reinterpret_cast<const uint32_t*>(all.data() + all.size()), all.size());
  const auto found = std::partition_point(index.begin(), index.end(),
                                          [&](uint32_t i) { return all[i].name.text() < name; });
  return found != index.end() && all[*found].name.text() == name ? &all[*found] : nullptr;
}

Value Value::At(int64_t index) const {
  const auto size = static_cast<int64_t>(items().size());
  if (index < 0) index += size;
  return index >= 0 && index < size ? items()[index] : Value();
}

char* Value::WriteJson(char* out) const {
  if (!has_header_) {
    if (!is_text()) return CopyBytes(text(), out);
    *out++ = '"';
    out = CopyBytes(text(), out);
    *out++ = '"';
    return out;
  }
  const Header& known = header();
  if (known.json != nullptr && known.start_fields == 0)
    return CopyBytes({known.json, known.json_size}, out);

  if (known.start_fields == 0) {
    *out++ = is_array() ? '[' : '{';
  } else {
    out = CopyBytes({known.json, known.start_size}, out);
    *out++ = ',';
  }
  for (const Value& item : items()) {
    out = item.WriteJson(out);
    *out++ = ',';
  }
  for (const Field& field : fields().subspan(known.start_fields)) {
    out = field.name.WriteJson(out);
    *out++ = ':';
    out = field.value.WriteJson(out);
    *out++ = ',';
  }
  if (size_ > 0) --out;
  *out++ = is_array() ? ']' : '}';
  return out;
}

void Value::AppendJson(std::string& out) const {
  if (const absl::string_view json = source(); !json.empty()) {
    out.append(json.data(), json.size());
    return;
  }
  const size_t before = out.size();
  out.resize(before + json_size());
  WriteJson(out.data() + before);
}

std::string Value::ToJson() const {
  std::string json;
  AppendJson(json);
  return json;
}

absl::string_view Value::Json(Arena& arena) const {
  if (!has_header_ && !is_text()) return text();
  if (!source().empty()) return source();
  char* json = arena.Allocate(json_size());
  WriteJson(json);
  return {json, json_size()};
}

absl::string_view KindPhrase(Kind kind) {
  switch (kind) {
    case Kind::kMissing:
      return "missing";
    case Kind::kNull:
      return "null";
    case Kind::kBool:
      return "a boolean";
    case Kind::kNumber:
      return "a number";
    case Kind::kText:
      return "text";
    case Kind::kArray:
      return "an array";
    case Kind::kObject:
      return "an object";
    case Kind::kError:
      break;
  }
  return "an error";
}

std::string Excerpt(Value value) { return Printable(Shorten(value.OrNull().ToJson(), 60)); }

std::string Describe(Value value) {
  if (value.is_text()) return absl::StrCat("the text ", Excerpt(value));
  if (value.is_number()) return absl::StrCat("the number ", Excerpt(value));
  if (value.is_bool()) return absl::StrCat("the boolean ", value.text());
  return std::string(KindPhrase(value.kind()));
}

}  // namespace sluice
