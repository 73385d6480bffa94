#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

// Some parts of a value, as a tree of names: what a plan reads of a record, or writes.
//
// A set is *empty* if the value is only passed on, *open* if its fields are looked at by name, and
// *whole* if anything in it may be. An open set is whole for a value that is no object. A set may
// also say what is read of an array's elements. A record's set is *closed* if the fields that it
// doesn't name are not even passed on, other than with the record's source.
class FieldSet {
 public:
  static const FieldSet& Whole();
  static const FieldSet& Empty();

  bool is_empty() const { return !is_open_ && elements_.empty(); }
  bool is_whole() const { return is_whole_; }
  bool is_closed() const { return is_closed_; }
  // Whether nothing is read but the fields that it names.
  bool has_only_names() const { return !is_whole_ && elements_.empty(); }

  // The part of it in the field `name`.
  const FieldSet& Find(absl::string_view name) const {
    if (is_whole_ || (!is_open_ && elements_.empty())) return *this;
    const FieldSet* found = FindField(name);
    return found == nullptr ? Empty() : *found;
  }

  // The part of it in each element of an array.
  const FieldSet& OfElements() const {
    if (is_open_) return Whole();
    return elements_.empty() ? Empty() : elements_.front();
  }

  void Close() { is_closed_ = true; }
  void Open() { is_open_ = true; }
  // Opens it, and returns its part in the field `name`, to add to.
  FieldSet& Field(absl::string_view name);
  // Returns its part in each element, to add to. This is only for what expressions read, since a
  // decoder may leave out the elements' other fields, and give their numbers as binary.
  FieldSet& Elements() { return elements_.empty() ? elements_.emplace_back() : elements_.front(); }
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
  bool is_closed_ = false;
  std::vector<std::string> names_;
  std::vector<FieldSet> parts_;
  std::vector<FieldSet> elements_;  // One at most.
};

}  // namespace sluice
