#include "record/json/splice.h"

#include <algorithm>
#include <array>
#include <functional>

#include "absl/strings/match.h"
#include "base/masks/json_masks.h"
#include "base/prefetch.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

// Bytes of a source that give way to a value, or to nothing if that is missing.
struct Edit {
  absl::string_view bytes;
  Value value;
};

bool Fits(Value value, size_t more, const char* out, const char* end) {
  return !value.has_foreign() &&
         value.json_size() + more + kMinifySlack + 2 <= static_cast<size_t>(end - out);
}

// Where a decoded value stands in `source`. Empty if it doesn't tell, as null and booleans don't.
absl::string_view PlaceOf(Value value, absl::string_view source) {
  const bool is_view = value.is_plain_text() || value.is_number();
  const absl::string_view bytes = is_view ? value.text() : value.source().bytes;
  if (std::less_equal()(bytes.begin(), source.begin()) || std::less()(source.end(), bytes.end()))
    return {};
  return value.is_plain_text() ? absl::string_view(bytes.data() - 1, bytes.size() + 2) : bytes;
}

// The same with the field's name, unless that is spelled in another way.
absl::string_view WithName(absl::string_view place, absl::string_view json_prefix,
                           absl::string_view source) {
  const absl::string_view name = json_prefix.substr(1, json_prefix.size() - 2);
  absl::string_view before(source.data(), place.begin() - source.begin());
  while (before.back() != '"') before.remove_suffix(1);
  if (!absl::EndsWith(before, name)) return {};
  const char* const begin = before.end() - name.size();
  return {begin, static_cast<size_t>(place.end() - begin)};
}

// Writes the record's own fields, each after one byte that is a comma or stands for the brace.
[[gnu::noinline]] char* WriteEdited(RecordColumns records, Row row, char* out, const char* end) {
  const Value original = records.originals[row];
  const absl::string_view source = original.source().bytes;
  std::array<Edit, 8> edits;
  size_t count = 0;
  size_t added = 0;
  for (const WrittenField& field : records.fields) {
    if (field.before[row].is_missing()) continue;
    const Value value = field.values[row];
    absl::string_view place = PlaceOf(field.before[row], source);
    if (value.is_missing() && !place.empty()) place = WithName(place, field.json_prefix, source);
    added += value.json_size();
    if (place.empty() || field.is_rewritten || count == edits.size() || value.has_foreign())
      return nullptr;
    size_t at = count++;
    for (; at > 0 && edits[at - 1].bytes.data() > place.data(); --at) edits[at] = edits[at - 1];
    edits[at] = {place, value};
  }
  if (!Fits(original, added, out, end)) return nullptr;
  const char* next = source.begin();
  const auto copy_up_to = [&](const char* stop) {
    const absl::string_view piece(next, stop - next);
    out = source.size() == original.json_size() ? CopyBytes(piece, out) : MinifyJson(piece, out);
  };
  for (const Edit& edit : std::span(edits).first(count)) {
    copy_up_to(edit.bytes.begin());
    out = edit.value.is_missing() ? out - 1 : edit.value.WriteJson(out);
    next = edit.bytes.end();
  }
  copy_up_to(source.end());
  return out - 1;
}

// The same for all its fields.
[[gnu::always_inline]] inline char* WriteFields(RecordColumns records, Row row, char* out,
                                                const char* end) {
  bool is_edited = false;
  for (const WrittenField& field : records.fields) is_edited |= !field.before[row].is_missing();
  if (records.originals != nullptr) {
    const Value original = records.originals[row];
    if (original.start().format != nullptr || !Fits(original, 0, out, end)) return nullptr;
    if (is_edited) {
      out = WriteEdited(records, row, out, end);
      if (out == nullptr) return nullptr;
    } else if (original.json_size() > 2) {
      // An empty object leaves nothing, so that its first field finds no other before it.
      const absl::string_view source = original.source().bytes;
      out = (source.size() == original.json_size() ? CopyBytes(source, out)
                                                   : original.WriteJson(out)) -
            1;
    }
  } else if (is_edited) {
    return nullptr;
  }
  for (const WrittenField& field : records.fields) {
    const Value value = field.values[row];
    if (value.is_missing() || (is_edited && !field.before[row].is_missing())) continue;
    if (!Fits(value, field.json_prefix.size(), out, end)) return nullptr;
    out = value.WriteJson(CopyBytes(field.json_prefix, out));
  }
  return out;
}

// Copies at once the first records that are lines of one text, one after another. Returns how many.
size_t CopyAdjacentLines(const Value* records, Rows rows, char*& out, const char* end) {
  const char* const first = records[rows.front()].source().bytes.data();
  size_t size = 0;
  size_t count = 0;
  for (; count < rows.size(); ++count) {
    const Value record = records[rows[count]];
    const SourceBytes source = record.source();
    if (source.format != nullptr || source.bytes.size() != record.json_size() ||
        source.bytes.data() != first + size || (count > 0 && first[size - 1] != '\n') ||
        size + source.bytes.size() >= static_cast<size_t>(end - out))
      break;
    size += source.bytes.size() + 1;
  }
  if (count > 0) out = CopyBytes("\n", CopyBytes({first, size - 1}, out));
  return count;
}

}  // namespace

size_t SpliceJsonLines(const RecordColumns& records, Rows rows, Buffer& content) {
  const char* const end = content.data() + content.capacity();
  char* committed = content.data() + content.size();
  size_t count = 0;
  for (; count < rows.size(); ++count) {
    if (records.fields.empty() && records.originals != nullptr) {
      count += CopyAdjacentLines(records.originals, rows.subspan(count), committed, end);
      if (count == rows.size()) break;
    }
    PrefetchToWrite(committed, /*lines=*/2);
    char* const out = WriteFields(records, rows[count], committed, end);
    if (out == nullptr || end - out < 3) break;
    *committed = '{';
    committed = CopyBytes("}\n", std::max(out, committed + 1));
  }
  content.Commit(committed);
  return count;
}

Value WithMoreFields(Value object, std::span<const Field> more, Arena& arena) {
  size_t size = object.json_size() + kMinifySlack;
  size_t depth = object.depth();
  for (const Field& field : more) {
    size += field.name.json_size() + field.value.json_size() + 2;
    depth = std::max(depth, field.value.depth() + 1);
  }
  char* const begin = arena.Allocate(size);
  char* out = object.WriteJson(begin) - 1;
  for (const Field& field : more) {
    if (out > begin + 1) *out++ = ',';
    out = field.name.WriteJson(out);
    *out++ = ':';
    out = field.value.WriteJson(out);
  }
  *out++ = '}';
  const absl::string_view json(begin, out - begin);
  return Value::Deferred({Kind::kObject, {json}, json.size(), depth}, arena);
}

}  // namespace sluice
