#include "codec/messages/declared_type.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/messages/types.h"
#include "record/fields.h"

namespace sluice {
namespace {

// The reading of one record. What it needn't change remembers its source.
class DeclaredReader {
 public:
  explicit DeclaredReader(Arena& arena) : arena_(arena) {}

  Value Message(const MessageType& declared, Value object) {
    const MessageType* type = &declared;
    if (type->form == MessageType::Form::kAny) type = type->FindByUrl(object.Find("@type").text());
    if (type == nullptr || !type->is_plain() || !object.is_object()) return object;
    FieldList fields(object.fields().begin(), object.fields().end());
    bool has_changed = false;
    bool has_renamed = false;
    for (Field& given : fields) {
      const FieldType* field = type->FindField(given.name.text());
      if (field == nullptr) continue;
      if (given.name.text() != field->name.text()) {
        given.name = field->name;
        has_renamed = true;
      }
      const Value read = OfField(*field, given.value);
      has_changed |= !read.Is(std::exchange(given.value, read));
    }
    if (const Field* repeated = has_renamed ? FindRepeatedName(fields) : nullptr)
      repeated_name_ = repeated->name;
    if (!repeated_name_.is_missing()) return object;
    return has_changed || has_renamed ? object.Changed(fields, arena_) : object;
  }

  // Missing, unless an object had that field under both its names.
  Value repeated_name() const { return repeated_name_; }

 private:
  Value OfField(const FieldType& field, Value value) {
    if (field.message == nullptr && field.enumeration == nullptr) return value;
    if (field.is_map ? !value.is_object() : !value.is_array()) return Element(field, value);
    const FieldType& of_parts = field.is_map ? field.message->fields[1] : field;
    bool has_changed = false;
    const Value read = WithEachPart(value, arena_, [&](Value part) {
      const Value element = Element(of_parts, part);
      has_changed |= !element.Is(part);
      return element;
    });
    return has_changed ? read : value;
  }

  Value Element(const FieldType& field, Value value) {
    if (field.message != nullptr) return Message(*field.message, value);
    if (field.enumeration == nullptr || field.is_null || !value.is_text()) return value;
    const Value named = field.enumeration->Find(value.text());
    return named.is_missing() ? value : named;
  }

  Arena& arena_;
  Value repeated_name_;
};

class DeclaredChunk final : public Chunk {
 public:
  DeclaredChunk(const MessageType& type, std::unique_ptr<const Chunk> inner)
      : type_(type), inner_(std::move(inner)) {}

  size_t bytes() const override { return inner_->bytes(); }

  // It decodes everything, so that a record's names don't depend on what the pipeline reads.
  void Decode(const FieldSet& /*reads*/, const CodecTools& tools, Decoded& out) const override {
    Decoded given;
    inner_->Decode(FieldSet::Whole(), tools, given);
    auto bad = given.bad.begin();
    for (const Value record : given.records) {
      if (record.failed()) {
        out.Add(std::move(*bad++));
      } else {
        Add(record, tools.arena, out);
      }
    }
  }

 private:
  void Add(Value record, Arena& arena, Decoded& out) const {
    DeclaredReader reader(arena);
    const Value read = reader.Message(type_, record);
    if (reader.repeated_name().is_missing()) return out.records.push_back(read);
    out.Add({.cause = absl::StrCat("the record is not a valid ", Code(type_.name), ": it has ",
                                   Code(reader.repeated_name().text()),
                                   " under both that name and its JSON name"),
             .text = record.Json(arena)});
  }

  const MessageType& type_;
  const std::unique_ptr<const Chunk> inner_;
};

}  // namespace

void ReadAsDeclared(const MessageType& type, Chunks& chunks, size_t first) {
  for (size_t i = first; i < chunks.size(); ++i)
    chunks[i] = std::make_unique<DeclaredChunk>(type, std::move(chunks[i]));
}

}  // namespace sluice
