// Ways to look at values, for tests that compare two paths to one value.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "record/field_set.h"
#include "record/value.h"

namespace sluice {

// The set of some paths such as "a.b", each whole.
inline FieldSet Reads(std::initializer_list<absl::string_view> paths) {
  FieldSet reads;
  for (const absl::string_view path : paths) {
    FieldSet* part = &reads;
    for (const absl::string_view name : absl::StrSplit(path, '.')) part = &part->Field(name);
    part->AddAll();
  }
  return reads;
}

// From nothing to everything.
inline const std::vector<FieldSet>& SomeReads() {
  static const auto* const kSets =
      new std::vector<FieldSet>{FieldSet::Empty(), Reads({"absent"}), Reads({"a"}),
                                Reads({"a.b", "c.a.a"}), FieldSet::Whole()};
  return *kSets;
}

// All that a step which `reads` so much can learn of a value.
inline std::string Seen(Value value, const FieldSet& reads = FieldSet::Whole()) {
  std::string seen = absl::StrCat(KindPhrase(value.kind()), "/", value.depth());
  if (reads.is_empty()) return seen;
  if (!value.is_container()) return absl::StrCat(seen, " <", value.text(), ">");
  seen += " (";
  for (const Value item : value.items()) absl::StrAppend(&seen, Seen(item), ",");
  for (const Field& field : value.fields()) {
    const absl::string_view name = field.name.text();
    absl::StrAppend(&seen, name, ":", Seen(value.Find(name), reads.Find(name)), ",");
  }
  return seen + ")";
}

}  // namespace sluice
