// A report, for people.
#pragma once

#include <string>

#include "sluice/v1/problem.pb.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// Where the records went, step by step.
std::string FormatLedger(const v1::Report& report);

// The first results of each step.
std::string FormatTrace(const v1::Report& report);

// What scripts logged, the warnings and the count of rejects, a line each.
std::string FormatWarnings(const v1::Report& report);

// What a failed call had traced and logged.
std::string FormatLastLines(const v1::Problem& problem);

}  // namespace sluice
