// Follows what is known of the records through a plan's steps, before there is any record.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/problem.h"
#include "engine/plan/plan.h"
#include "pipeline/source.h"
#include "typing/findings.h"
#include "typing/flow.h"

namespace sluice {

// The types to check against. What is null or absent has none.
struct RecordTypes {
  using Type = const google::protobuf::Descriptor*;

  Type input = nullptr;
  Type output = nullptr;
  std::map<std::string, Type> tables;
  std::map<std::string, Type> outputs;

  bool operator==(const RecordTypes&) const = default;
};

struct TypeCheck {
  // What can't be right: a field that the records lack, text that is no value of its enum, a
  // comparison of unlike types, an operand of the wrong type, and a result's field that its type
  // lacks.
  std::vector<Problem> problems;
  typing::EnumCodes enums;
};

// Where the records' shape is unknown, it says nothing. `source` is what the plan was loaded from,
// or null.
TypeCheck CheckTypes(const Plan& plan, const Source* source, const RecordTypes& types);

// The top-level names that the plan's results can have, in order, if that can be told. `input` has
// those of its records, if they are known.
typing::Flow::Columns KnownColumns(const Plan& plan, typing::Flow::Columns input = std::nullopt);

}  // namespace sluice
