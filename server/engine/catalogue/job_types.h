#pragma once

#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "codec/messages/type_set.h"
#include "engine/catalogue/catalogue.h"
#include "engine/catalogue/type_cache.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// The protobuf types that a job and its pipeline name. A copy keeps them alive.
class JobTypes {
 public:
  using Type = const google::protobuf::Descriptor*;

  // Joins the job's `types` to the plan's, and looks them up: in the job's descriptors, and then
  // in the snapshot.
  absl::Status Resolve(const v1::Job& job, const Plan& plan, const Snapshot& snapshot,
                       TypeCache& cache);

  // Each is null unless it is named.
  Type input() const { return input_; }
  Type output() const { return output_; }
  // What the main output is written as, if it comes as messages.
  Type output_or_input() const { return output_ == nullptr ? input_ : output_; }
  const std::map<std::string, Type>& tables() const { return tables_; }
  const std::map<std::string, Type>& outputs() const { return outputs_; }
  // The sets that they lie in. Either may be null.
  const std::shared_ptr<const TypeSet>& sent() const { return sent_; }
  const std::shared_ptr<const TypeSet>& servers() const { return servers_; }

  // One of the above as the codec knows it. Null for null.
  const MessageType* ForCodec(Type type) const;
  // The same by the name of a batch, which is empty for the main one.
  const MessageType* OfInput(const std::string& name) const;
  const MessageType* OfOutput(const std::string& name) const;
  // Any type of the two sets, by its full name. Null if neither has it.
  const MessageType* Find(absl::string_view name) const;
  const Enumeration* FindEnum(absl::string_view name) const;

 private:
  // `what` is the setting, such as "types.input".
  absl::Status Add(absl::string_view what, const std::string& name, Type& type) const;
  absl::Status Add(const v1::Types& types, const Plan& plan);

  std::shared_ptr<const TypeSet> sent_;
  std::shared_ptr<const TypeSet> servers_;
  Type input_ = nullptr;
  Type output_ = nullptr;
  std::map<std::string, Type> tables_;
  std::map<std::string, Type> outputs_;
};

}  // namespace sluice
