#include "engine/table_loader.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/results.h"

namespace sluice {

absl::Status TableLoader::Add(v1::Batch batch) {
  Chunks chunks;
  RETURN_IF_ERROR(reader_.Read(std::move(batch), chunks));
  return Decode(chunks);
}

absl::StatusOr<std::shared_ptr<const Table>> TableLoader::Finish() {
  Chunks chunks;
  reader_.End(chunks);
  RETURN_IF_ERROR(Decode(chunks));
  RETURN_IF_ERROR(table_->Seal());
  return table_;
}

absl::Status TableLoader::Decode(const Chunks& chunks) {
  for (const auto& chunk : chunks)
    RETURN_IF_ERROR(chunk->Decode({limits_, parser_, arena_}, *this));
  return absl::OkStatus();
}

absl::Status TableLoader::OnBadRecord(const BadRecord& bad) {
  const auto describe = [&](const BadRecord& shown) {
    Problem problem = DescribeBadRecord(shown, 0);
    problem.step.clear();
    problem.message = absl::StrCat("table ", Code(table_->name()), ", row ", table_->size() + 1,
                                   ": ", problem.message);
    return problem;
  };
  // The parser quotes the text only at the start of a cause, or after "found".
  BadRecord unquoted = bad;
  unquoted.cause = bad.cause.substr(0, bad.cause.find(", found "));
  if (unquoted.cause.starts_with('`'))
    unquoted.cause.replace(0, unquoted.cause.rfind("` is not") + 1, "this");
  return WithLoggable(Failure(describe(bad)), describe(unquoted).message);
}

}  // namespace sluice
