#include "engine/catalogue/server_table.h"

#include <algorithm>

#include "base/status_macros.h"
#include "engine/catalogue/engine.h"
#include "engine/catalogue/table_loader.h"
#include "engine/plan/plan.h"
#include "files/formats.h"

namespace sluice {

ServerTable::ServerTable(std::string name, std::string path, Engine& engine)
    : name_(std::move(name)),
      path_(std::move(path)),
      engine_(engine),
      codec_(CodecOf(EncodingOf(FormatOfInput(path_, v1::FILE_FORMAT_UNSPECIFIED)))),
      resources_(NewResources()),
      text_(resources_) {
  const Budget::Scope scope(resources_.budget);
  if (!takes_options_)
    loader_ = std::make_unique<TableLoader>(name_, resources_, /*is_shared=*/true);
}

ServerTable::~ServerTable() = default;

Resources ServerTable::NewResources() const {
  return {engine_.limits(), never_, Budget(engine_.memory(), engine_.limits().call_memory),
          engine_.disk()};
}

absl::Status ServerTable::Add(std::string piece) {
  const Budget::Scope scope(resources_.budget);
  if (takes_options_) {
    Buffer part;
    part.AppendPart(piece);
    return text_.Add(part.view());
  }
  return loader_->Add({.encoding = codec_.encoding,
                       .content = {SharedBytes::Of(std::move(piece))},
                       .continues = true,
                       .origin = path_});
}

absl::Status ServerTable::Seal() {
  if (takes_options_) return text_.Seal();
  const Budget::Scope scope(resources_.budget);
  ASSIGN_OR_RETURN(readings_.emplace_front().second, std::exchange(loader_, {})->Finish());
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Table>> ServerTable::Read(const ReadOptions& options) const {
  constexpr size_t kMaxKept = 4;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      readings_, [&](const auto& reading) { return !takes_options_ || reading.first == options; });
  if (found != readings_.end()) {
    readings_.splice(readings_.begin(), readings_, found);
    return found->second;
  }
  ASSIGN_OR_RETURN(std::shared_ptr<const Table> table,
                   CatchOutOfMemory([&] { return ReadAnew(options); }));
  // Callers may send any options, so few are kept that neither a call nor a snapshot holds.
  size_t idle = 0;
  readings_.remove_if(
      [&](const auto& reading) { return reading.second.use_count() == 1 && ++idle >= kMaxKept; });
  return readings_.emplace_front(options, std::move(table)).second;
}

absl::StatusOr<std::shared_ptr<const Table>> ServerTable::ReadAnew(
    const ReadOptions& options) const {
  const Resources resources = NewResources();
  const Budget::Scope scope(resources.budget);
  TableLoader loader(name_, resources, /*is_shared=*/true, {.options = options});
  for (size_t i = 0; i < text_.size(); ++i) {
    Arena arena;
    ASSIGN_OR_RETURN(const char* part, text_.Read(i, arena));
    // The loader is done with a batch when it returns.
    RETURN_IF_ERROR(loader.Add({.encoding = codec_.encoding,
                                .content = {{nullptr, ReadPart(part)}},
                                .continues = true,
                                .origin = path_}));
  }
  return loader.Finish();
}

bool ServerTable::was_read() const {
  const std::lock_guard lock(mutex_);
  return !readings_.empty();
}

size_t ServerTable::size() const {
  const std::lock_guard lock(mutex_);
  return readings_.empty() ? 0 : readings_.front().second->size();
}

absl::StatusOr<std::shared_ptr<const Table>> RowsOf(const std::shared_ptr<const ServerTable>& table,
                                                    const Plan& plan) {
  const ReadOptions options = ReadOptions::Of(plan.pipeline, table->name());
  ASSIGN_OR_RETURN(const std::shared_ptr<const Table> rows, table->Read(options));
  struct Both {
    std::shared_ptr<const ServerTable> table;
    std::shared_ptr<const Table> rows;
  };
  return std::shared_ptr<const Table>(std::make_shared<Both>(Both{table, rows}), rows.get());
}

}  // namespace sluice
