#include "codec/messages/type_set.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/budget.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "codec/messages/descriptor_files.h"
#include "codec/messages/type_tables.h"

namespace sluice {

namespace pb = google::protobuf;

struct TypeSet::Parts {
  pb::DescriptorPool pool;
  std::vector<const pb::Descriptor*> descriptors;
  std::optional<TypeTables> tables;
};

TypeSet::TypeSet() : parts_(std::make_unique<Parts>()) {}

TypeSet::~TypeSet() = default;

absl::StatusOr<std::unique_ptr<const TypeSet>> TypeSet::Build(absl::string_view descriptors) {
  if (descriptors.size() > kMaxBytes) {
    return Failure(ProblemKind::kLimit,
                   absl::StrCat("the descriptors are larger than ", FormatSize(kMaxBytes),
                                "; leave out source info, and files that the types don't need"));
  }
  std::unique_ptr<const TypeSet> set(new TypeSet);
  ASSIGN_OR_RETURN(set->parts_->descriptors, BuildFiles(descriptors, set->parts_->pool));
  // It outlives the call that builds it, and is counted as a whole.
  const Budget uncounted;
  const Budget::Scope scope(uncounted);
  set->parts_->tables.emplace(set->parts_->descriptors, *set);
  return set;
}

const pb::Descriptor* TypeSet::Find(absl::string_view name) const {
  return parts_->pool.FindMessageTypeByName(std::string(name));
}

const MessageType* TypeSet::FindType(absl::string_view name) const {
  return parts_->tables->Find(name);
}

const Enumeration* TypeSet::FindEnum(absl::string_view name) const {
  return parts_->tables->FindEnum(name);
}

std::vector<std::string> TypeSet::Names() const {
  std::vector<std::string> names;
  for (const pb::Descriptor* type : parts_->descriptors) {
    if (!type->options().map_entry() && type->file()->package() != "google.protobuf")
      names.push_back(type->full_name());
  }
  return names;
}

const pb::DescriptorPool& TypeSet::pool() const { return parts_->pool; }

}  // namespace sluice
