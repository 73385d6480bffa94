#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "absl/strings/str_split.h"
#include "record/json/json_parser.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"
#include "tests/engine/harness.h"

namespace sluice {

inline constexpr absl::string_view kFuzzRecord =
    R"({"a":1.5,"b":"é x","n":null,"t":"2026-01-02T03:04:05Z","l":[1,{"a":2},[3]],"o":{"a":true,"l":[]}})";

inline void Require(bool condition, const Outcome& outcome) {
  if (condition) return;
  std::cerr << outcome;
  std::abort();
}

// Whatever comes in, a failure is explained in UTF-8, and results are JSON.
inline Outcome RunChecked(const std::string& pipeline, absl::string_view input,
                          Conditions conditions = {}) {
  conditions.limits = {.max_record = 64 * kKiB,
                       .max_pipeline = 64 * kKiB,
                       .call_memory = conditions.limits.call_memory,
                       .no_scripts = true};
  Outcome outcome = RunPipeline(pipeline, input, conditions);
  Require(outcome.status.ok() || (ProblemOf(outcome.status).kind != ProblemKind::kNone &&
                                  IsValidUtf8(outcome.error())),
          outcome);
  if (conditions.output_encoding != v1::ENCODING_JSON) return outcome;
  JsonParser parser(1024);
  Arena arena;
  for (const auto& [name, lines] : outcome.outputs) {
    for (const absl::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty()))
      Require(parser.Parse(line, arena).is_object(), outcome);
  }
  return outcome;
}

inline absl::string_view TextOf(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace sluice
