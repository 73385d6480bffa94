// Writing a Value as JSON.

#include "base/masks/json_masks.h"
#include "record/field_set.h"
#include "record/fields.h"
#include "record/json/json_text.h"
#include "record/value.h"

namespace sluice {

char* Value::WriteComposite(char* out) const {
  const Header& known = header();
  size_t written_fields = 0;
  if (known.source_size != 0 && known.format == nullptr) {
    const absl::string_view json(known.source, known.source_size);
    out = has(kIsSpaced) ? MinifyJson(json, out) : CopyBytes(json, out);
    if (known.source_fields == 0) return out;
    written_fields = known.source_fields;
    out[-1] = ',';
  } else if (is_text()) {
    return known.format == nullptr ? WriteQuoted(text(), out) : PlainText(text()).WriteJson(out);
  } else {
    *out++ = is_array() ? '[' : '{';
  }
  for (const Value& item : items()) {
    out = item.WriteJson(out);
    *out++ = ',';
  }
  for (const Field& field : fields().subspan(written_fields)) {
    out = field.name.WriteJson(out);
    *out++ = ':';
    out = field.value.WriteJson(out);
    *out++ = ',';
  }
  if (size() > 0) --out;
  *out++ = is_array() ? ']' : '}';
  return out;
}

Value Value::WithoutForeign(Arena& arena) const {
  if (!has(kHasForeign)) return *this;
  if (is_deferred()) return header().format->Expand(*this, FieldSet::Whole(), arena);
  return WithEachPart(*this, arena, [&](Value part) { return part.WithoutForeign(arena); });
}

void Value::AppendJson(Buffer& out) const {
  if (has(kHasForeign)) [[unlikely]] {
    Arena arena;
    return WithoutForeign(arena).AppendJson(out);
  }
  out.Commit(WriteJson(out.Reserve(json_size() + kMinifySlack)));
}

void Value::AppendJson(std::string& out) const {
  Arena arena;
  const absl::string_view json = Json(arena);
  out.append(json.data(), json.size());
}

std::string Value::ToJson() const {
  Arena arena;
  return std::string(Json(arena));
}

absl::string_view Value::Json(Arena& arena) const {
  if (!has(kHasHeader) && !is_text()) return text();
  if (const SourceBytes own = source();
      !own.bytes.empty() && own.format == nullptr && !has(kIsSpaced))
    return own.bytes;
  const Value exact = WithoutForeign(arena);
  char* json = arena.Allocate(exact.json_size() + kMinifySlack);
  exact.WriteJson(json);
  return {json, exact.json_size()};
}

}  // namespace sluice
