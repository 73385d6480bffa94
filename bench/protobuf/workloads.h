// The records of the benchmark, and each job as a pipeline and as a caller's own loop.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "shop.pb.h"
#include "sluice/v1/record.pb.h"

namespace bench {

using Batches = std::vector<sluice::v1::Batch>;

// Serialized messages, as a service gets them from a queue.
struct Inputs {
  Batches orders;
  Batches customers;
};

// The same for every run. A small order has about 125 bytes, and a large one about 2,500.
Inputs MakeInputs(size_t orders, bool large);

struct Workload {
  std::string name;
  std::string pipeline;
  const google::protobuf::Message* result;
  bool joins;
  // Generated code on an arena. It gives serialized MessageLists.
  std::vector<std::string> (*peer)(const Inputs& inputs);
};

std::span<const Workload> Workloads();

}  // namespace bench
