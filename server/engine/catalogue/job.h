#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/catalogue/catalogue.h"
#include "engine/catalogue/engine.h"
#include "engine/catalogue/job_types.h"
#include "engine/plan/plan.h"
#include "expr/bindings.h"
#include "record/arena.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// A job as it stands in one snapshot of the catalogue: its plan, and that plan's parameters.
class BoundJob {
 public:
  // A job that is only examined need not give the required parameters.
  enum class Purpose : uint8_t { kRun, kCheck };

  // `job` must outlive this.
  BoundJob(Engine& engine, const v1::Job& job, Purpose purpose = Purpose::kRun);

  // If there are any, nothing else may be used.
  const std::vector<Problem>& problems() const { return problems_; }

  const Snapshot& snapshot() const { return *snapshot_; }
  // Lets the snapshot go between data sets, so that an idle stream keeps no old tables but its own.
  void ReleaseSnapshot() { snapshot_ = nullptr; }
  // Takes it up again. False if the catalogue has another by now.
  bool ReacquireSnapshot(const Catalogue& catalogue) {
    return (snapshot_ = catalogue.Current()) == bound_to_.lock();
  }
  const Plan& plan() const { return *plan_; }
  // Empty unless the job names its pipeline.
  const std::string& version() const { return version_; }
  const Bindings& bindings() const { return bindings_; }
  const JobTypes& types() const { return types_; }

 private:
  Compiled Compile(Engine& engine, const v1::Job& job);
  absl::Status Bind(const v1::Job& job, const Limits& limits, Purpose purpose);

  std::shared_ptr<const Snapshot> snapshot_;
  std::weak_ptr<const Snapshot> bound_to_ = snapshot_;
  std::shared_ptr<const Plan> plan_;
  std::string version_;
  std::vector<Problem> problems_;
  Arena arena_;
  Bindings bindings_;
  JobTypes types_;
};

// The answers to the RPCs of these names.
v1::CheckResponse Check(Engine& engine, const v1::CheckRequest& request);
v1::ListPipelinesResponse ListPipelines(Engine& engine);

}  // namespace sluice
