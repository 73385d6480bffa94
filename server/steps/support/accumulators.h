#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "expr/compiler.h"
#include "steps/step.h"

namespace sluice {

// Computes one call over a group, such as `sum(total)`, in its share of the group's state, cells
// and members. Immutable.
//
// A fault that depends on other records, such as an overflow, shows only in Result(). So it comes
// at the same moment however the group was split.
class Accumulator {
 public:
  // What it keeps while it reads a group's members.
  class Reader {
   public:
    virtual ~Reader() = default;

    virtual absl::Status Add(absl::string_view member) = 0;
    virtual Value Result() = 0;
  };

  // Takes its share from the end of `shape`. `number` tells its members from those of other calls.
  // `call` must outlive the result.
  static std::unique_ptr<const Accumulator> For(const TotalCall& call, size_t number,
                                                GroupShape& shape);

  virtual ~Accumulator() = default;

  // `input` may be binary. For `sum` and `avg` it is a number, null or missing.
  virtual void Add(Group group, Value input, Output& out) const = 0;
  // As in KeyedStep.
  virtual void Merge(Group into, Group other) const = 0;
  // If this is not null, it gives the result. It gets the members, less their number.
  virtual std::unique_ptr<Reader> NewReader(Group /*group*/, const Resources& /*resources*/,
                                            Evaluator& /*evaluator*/) const {
    return nullptr;
  }
  virtual Value Result(Group group, Evaluator& evaluator) const = 0;

  // Unless it has members, what it keeps can go to another server as a *partial* of so many values.
  virtual size_t partial_size() const { return 0; }
  // Appends them. They may be binary.
  virtual void WritePartial(Group /*group*/, Evaluator& /*evaluator*/,
                            ValueList& /*partial*/) const {}
  // Whether AddPartial() can take these, which may be any values.
  virtual bool IsPartial(const Value* /*partial*/) const { return true; }
  // As Add() for all its records, which the group's size() counts as one.
  virtual void AddPartial(Group /*group*/, const Value* /*partial*/, Output& /*out*/) const {}
};

// Nothing unless `value` is a number of records.
std::optional<uint64_t> ToCount(Value value);

}  // namespace sluice
