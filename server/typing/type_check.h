// Checks a pipeline against the protobuf types of its records, before there is any record.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/problem.h"
#include "pipeline/source.h"
#include "sluice/v1/pipeline.pb.h"
#include "typing/findings.h"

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
  // comparison of unlike types, and a result's field that its type lacks.
  std::vector<Problem> problems;
  typing::EnumCodes enums;
};

// Follows the records' shape through the steps. Where that is unknown, it says nothing.
//
// `pipeline` must have compiled. `source` is what it was loaded from, or null.
TypeCheck CheckTypes(const v1::Pipeline& pipeline, const Source* source, const RecordTypes& types,
                     const Limits& limits);

}  // namespace sluice
