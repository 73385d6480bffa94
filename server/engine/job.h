#pragma once

#include <memory>
#include <vector>

#include "engine/engine.h"
#include "engine/plan.h"
#include "record/arena.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// A job's plan, and the values of that plan's parameters.
class BoundJob {
 public:
  // `job` must outlive this.
  BoundJob(Engine& engine, const v1::Job& job);

  // If there are any, nothing else may be used.
  const std::vector<Problem>& problems() const { return problems_; }

  const Plan& plan() const { return *plan_; }
  const std::vector<Value>& params() const { return params_; }

 private:
  absl::Status Bind(const v1::Job& job, const Limits& limits);

  std::shared_ptr<const Plan> plan_;
  std::vector<Problem> problems_;
  Arena arena_;
  std::vector<Value> params_;
};

// The answer to the RPC of that name.
v1::CheckResponse Check(Engine& engine, const v1::CheckRequest& request);

}  // namespace sluice
