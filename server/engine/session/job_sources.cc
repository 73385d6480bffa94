#include "engine/session/job_sources.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

// `naming` is what has the name, such as "a batch's `source`".
absl::StatusOr<size_t> FindNamed(const std::string& name, absl::string_view naming,
                                 const Sources& sources) {
  if (const std::optional<size_t> source = sources.Find(name)) return *source;
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (size_t source = 0; source < sources.size(); ++source) names.push_back(sources.name(source));
  return Failure(ProblemKind::kInput,
                 absl::StrCat(naming, " names ", Code(name),
                              ", which is not among the job's `sources`", DidYouMean(name, names)));
}

}  // namespace

absl::Status AddSources(const v1::Job& job, Sources& sources) {
  const auto refuse = [](const auto&... parts) {
    return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
  };
  if (static_cast<size_t>(job.sources_size()) > Sources::kMost)
    return refuse("a job may have at most ", Sources::kMost, " `sources`");
  if (!job.sources().empty() && job.has_shard())
    return refuse("a shard has one whole data set, so it takes no `sources`");
  for (const v1::Source& source : job.sources()) {
    if (source.name().empty() || source.name().size() > Sources::kLongestName) {
      return refuse("source ", sources.size() + 1, " of the job needs a `name` of 1 to ",
                    Sources::kLongestName, " bytes");
    }
    if (!source.table().empty()) {
      return refuse("the source ", Code(source.name()), " is for the table ", Code(source.table()),
                    ", but no step reads that as a stream");
    }
    if (!sources.Add(source.name()))
      return refuse("the job has two sources named ", Code(source.name()));
  }
  return absl::OkStatus();
}

absl::StatusOr<size_t> SourceOf(const Batch& batch, const Sources& sources) {
  if (!batch.name.empty() && !batch.source.empty()) {
    return Failure(ProblemKind::kInput,
                   absl::StrCat("a batch of the table ", Code(batch.name), " names the source ",
                                Code(batch.source), ", but that table has no sources"));
  }
  if (!batch.source.empty()) return FindNamed(batch.source, "a batch's `source`", sources);
  if (sources.empty() || !batch.name.empty() || (batch.content_size() == 0 && !batch.file))
    return 0;
  return Failure(ProblemKind::kInput,
                 "the job has `sources`, so each batch of the main input must name its `source`");
}

absl::Status MarkIdle(const v1::Checkpoint& checkpoint, Sources& sources) {
  for (const std::string& name : checkpoint.idle()) {
    ASSIGN_OR_RETURN(const size_t source, FindNamed(name, "a checkpoint's `idle`", sources));
    sources.MarkIdle(source);
  }
  return absl::OkStatus();
}

}  // namespace sluice
