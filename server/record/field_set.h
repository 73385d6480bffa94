#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

// Some parts of a value, as a tree of names: what a plan reads of a record, or writes.
//
// A set is *empty* if the value is only passed on, *open* if its fields are looked at by name, and
// *whole* if anything in it may be. An open set is whole for a value that is no object.
class FieldSet {
 public:
  static const FieldSet& Whole();
  static const FieldSet& Empty();

  bool is_empty() const { return !is_open_; }
  bool is_whole() const { return is_whole_; }

  // The part of it in the field `name`.
  const FieldSet& Find(absl::string_view name) const {
    if (is_whole_) return *this;
    const FieldSet* found = FindField(name);
    return found == nullptr ? Empty() : *found;
  }

  void Open() { is_open_ = true; }
  // Opens it, and returns its part in the field `name`, to add to.
  FieldSet& Field(absl::string_view name);
  void AddAll();
  void Add(const FieldSet& other);

  // Whether any of the two's top-level names are the same.
  bool Overlaps(const FieldSet& other) const;

  // The names that it has parts in, in order.
  const std::vector<std::string>& names() const { return names_; }

 private:
  const FieldSet* FindField(absl::string_view name) const;

  bool is_open_ = false;
  bool is_whole_ = false;
  std::vector<std::string> names_;
  std::vector<FieldSet> parts_;
};

}  // namespace sluice
