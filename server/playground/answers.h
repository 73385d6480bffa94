// What the playground's page asks for. Each answer is JSON, whose shape is in page/types.d.ts.
#pragma once

#include <string>

#include "base/limits.h"
#include "sluice/client.h"

namespace sluice::playground {

// `body` is a Job as JSON. The answer has the `plan` and the pipeline's `outline`, or the
// `problem`.
std::string CheckAnswer(const std::string& body, const client::Client& client,
                        const Limits& limits);

// `body` is a TransformRequest as JSON. The answer has the `response` or the `problem`.
std::string RunAnswer(const std::string& body, const client::Client& client,
                      const client::CallOptions& options);

// `body` is a JSON object with the text of each .proto file. The answer has the `descriptors` or
// the `problem`.
std::string TypesAnswer(const std::string& body);

// Each function, with its family, signature, description and examples.
std::string FunctionsAnswer();

}  // namespace sluice::playground
