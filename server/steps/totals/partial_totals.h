#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "steps/totals/totals.h"

namespace sluice {

// A group's totals over some of its records, as a record that any server can add to the group:
//
//   {"records": 2, "k0": "a key's part", "t0": 19.99, "t1": …}
//
// Every value in it is exact. Immutable.
class PartialTotals {
 public:
  // `totals` must have no members, and outlive this.
  PartialTotals(const ExprList& key, const Totals& totals);

  // For each part of the key, what reads it from such a record.
  const ExprList& key() const { return key_; }

  Value Write(Group group, std::span<const Value> key, const Locator& locator,
              Evaluator& evaluator) const;
  // Appends what Add() takes. False if Write() can't have given `record`.
  bool Read(Value record, ValueList& inputs) const;
  // The group's size() counts the record as one already, and all its records came earlier.
  void Add(Group group, std::span<const Value> inputs, Output& out) const;

 private:
  const Totals& totals_;
  ExprList key_;
  std::vector<std::string> names_;
};

}  // namespace sluice
