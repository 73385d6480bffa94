#include "engine/catalogue/table_loader.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/turns.h"
#include "base/wording.h"

namespace sluice {
namespace {

// Some chunks, and their rows up to the first bad one.
struct Portion {
  void Pack(const Limits& limits, bool keeps_sources) {
    FieldSet no_cells;
    no_cells.Open();
    JsonParser parser(limits.max_depth);
    Arena arena;
    Decoded decoded;
    decoded.Clear(keeps_sources ? &no_cells : nullptr);
    for (const auto& chunk : chunks)
      chunk->Decode(FieldSet::Whole(), {limits, parser, arena}, decoded);
    packed.Reserve(bytes + bytes / 4);
    ends.reserve(decoded.records.size());
    for (const Value row : decoded.records) {
      if (row.failed()) break;
      row.is_deferred() ? sluice::Pack(row, packed) : PackDecoded(row, packed);
      ends.push_back(packed.size());
    }
    if (!decoded.bad.empty()) bad = decoded.bad.front();
  }

  std::span<const std::unique_ptr<const Chunk>> chunks;
  size_t bytes = 0;
  Buffer packed;
  Vector<size_t> ends;
  std::optional<BadRecord> bad;
};

absl::Status FailureOnNextRow(const BadRecord& bad, const Table& table) {
  const auto describe = [&](const BadRecord& shown) {
    Problem problem = shown.Describe(0);
    problem.step.clear();
    problem.message = absl::StrCat("table ", Code(table.name()), ", row ", table.size() + 1, ": ",
                                   problem.message);
    return problem;
  };
  // The parser quotes the text only at the start of a cause, or after "found".
  BadRecord unquoted = bad;
  unquoted.cause = bad.cause.substr(0, bad.cause.find(", found "));
  if (unquoted.cause.starts_with('`'))
    unquoted.cause.replace(0, unquoted.cause.rfind("` is not") + 1, "this");
  return WithLoggable(Failure(describe(bad)), describe(unquoted).message);
}

absl::Status AddRows(const Portion& portion, Table& table) {
  RETURN_IF_ERROR(table.AddAll(portion.packed.view(), portion.ends));
  return portion.bad ? FailureOnNextRow(*portion.bad, table) : absl::OkStatus();
}

}  // namespace

absl::Status TableLoader::Add(const Batch& batch) {
  // The source of a row of cells needs its decoder, which the table outlives.
  if (CodecOf(batch.encoding).name_if_untyped != nullptr) keeps_sources_ = false;
  Chunks chunks;
  RETURN_IF_ERROR(decoder_->Read(batch, chunks));
  return Load(chunks);
}

absl::StatusOr<std::shared_ptr<const Table>> TableLoader::Finish() {
  Chunks chunks;
  decoder_->End(chunks);
  RETURN_IF_ERROR(Load(chunks));
  RETURN_IF_ERROR(table_->Seal());
  return table_;
}

absl::Status TableLoader::Load(const Chunks& chunks) {
  const Resources& resources = table_->resources();
  std::vector<Portion> portions;
  for (auto next = chunks.begin(); next != chunks.end();) {
    Portion& portion = portions.emplace_back();
    const auto first = next;
    while (next != chunks.end() && portion.bytes < Chunk::kTargetBytes / 2)
      portion.bytes += (*next++)->bytes();
    portion.chunks = {first, next};
  }
  // One thread adds its rows while the others decode theirs.
  Turns turns;
  absl::Status status;
  return resources.parallel.ForEach(portions.size(), [&](size_t i) {
    Portion portion = std::move(portions[i]);
    const absl::Status packed = CatchOutOfMemory([&] {
      portion.Pack(resources.limits, keeps_sources_);
      return resources.cancellation.Check();
    });
    return turns.Take(i, [&] {
      status.Update(packed);
      if (status.ok()) status = CatchOutOfMemory([&] { return AddRows(portion, *table_); });
      return status;
    });
  });
}

}  // namespace sluice
