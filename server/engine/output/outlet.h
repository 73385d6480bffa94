#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/chunk.h"
#include "record/column.h"
#include "steps/output.h"

namespace sluice {

// Takes the records that leave a lane's steps. What it is given lives until it returns, except the
// label of a `step`, which is the plan's. Used by one thread at a time.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // OutputId::kNone is the main output.
  virtual absl::Status Add(OutputId output, Record record, Evaluator& evaluator) = 0;

  // A short cut for the main output: adds as many of the first `rows` as it can, which may be none,
  // and returns how many.
  virtual size_t AddRows(const RecordColumns& /*records*/, Rows /*rows*/) { return 0; }
  // Whether Add() takes a shell, which it can only store or write.
  virtual bool takes_shells() const { return false; }
  // These set a record aside, or return the failure that it is.
  virtual absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                              Evaluator& evaluator) = 0;
  virtual absl::Status RejectInput(const BadRecord& bad, int64_t position,
                                   Evaluator& evaluator) = 0;
};

}  // namespace sluice
