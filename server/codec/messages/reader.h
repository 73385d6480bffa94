#pragma once

#include <forward_list>
#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "codec/messages/types.h"
#include "codec/messages/walker.h"
#include "record/arena.h"
#include "record/field_set.h"
#include "record/value.h"

namespace sluice {

// For the Expand() of a format that has a schema: one level, even of an array, with the parts
// deferred.
const FieldSet& OneLevel();

// A field of a message, and what is read of it.
struct FieldRead {
  const FieldType* field;
  const FieldSet* reads;
};

// Makes values of validated bytes, which they point into.
class MessageReader {
 public:
  explicit MessageReader(Arena& arena) : arena_(arena), walker_(arena) {}

  Value Message(const MessageType& type, absl::string_view bytes, const FieldSet& reads);
  Value Repeated(const FieldType& field, absl::string_view occurrences, const FieldSet& reads);

  // The `fields` of a plain message whose slots a deep walk has filled. They lie in room from
  // Value::RoomForFields().
  std::span<Field> Fields(std::span<const FieldRead> fields, const Slots& slots);

 private:
  // The fields of a type that a set reads.
  struct Wanted {
    const MessageType* type;
    const FieldSet* reads;
    std::vector<FieldRead> fields;
  };

  // Null unless the elements are messages, of which expressions read only some fields.
  const std::vector<FieldRead>* WantedFields(const FieldType& repeated, const FieldSet& each);
  Value PartialElement(const MessageType& type, absl::string_view bytes,
                       std::span<const FieldRead> fields);
  Value Object(const MessageType& type, absl::string_view bytes, const FieldSet& reads);
  Value OfField(const FieldType& field, const Slot& slot, const FieldSet& reads);
  Value Element(const FieldType& field, absl::string_view bytes, const FieldSet& reads);
  Value Map(const FieldType& field, absl::string_view occurrences, const FieldSet& reads);
  Value WellKnown(const MessageType& type, absl::string_view bytes, const Slots& slots,
                  const FieldSet& reads);
  Value Any(const MessageType& type, absl::string_view bytes);

  Arena& arena_;
  Walker walker_;
  std::forward_list<Wanted> wanted_;
};

}  // namespace sluice
