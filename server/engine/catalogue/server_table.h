#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/cancellation.h"
#include "codec/codec.h"
#include "store/record_store.h"
#include "store/tables/table.h"

namespace sluice {

class Engine;
class TableLoader;
struct Plan;

// One of the server's own tables. It is read once, unless its format takes options. Then it is kept
// as it came, and read once for each set of options that pipelines give it. Thread-safe once it is
// sealed.
class ServerTable {
 public:
  // `path` tells the format, and is what messages call the file.
  ServerTable(std::string name, std::string path, Engine& engine);
  ~ServerTable();

  // Takes the file's text, piece by piece.
  absl::Status Add(std::string piece);
  absl::Status Seal();

  const std::string& name() const { return name_; }
  const Codec& codec() const { return codec_; }
  // The result must not outlive this.
  absl::StatusOr<std::shared_ptr<const Table>> Read(const ReadOptions& options) const;
  bool was_read() const;
  // The number of rows as it was last read, or 0.
  size_t size() const;

 private:
  absl::StatusOr<std::shared_ptr<const Table>> ReadAnew(const ReadOptions& options) const;
  // With a budget of its own.
  Resources NewResources() const;

  const std::string name_;
  const std::string path_;
  Engine& engine_;
  const Codec& codec_;
  const bool takes_options_ = codec_.name_if_untyped != nullptr;
  // A call's table gets its cancellation from its call.
  const Cancellation never_;
  const Resources resources_;
  std::unique_ptr<TableLoader> loader_;
  // Each piece, as a part.
  RecordStore text_;

  mutable std::mutex mutex_;
  // The last one used comes first.
  mutable std::list<std::pair<ReadOptions, std::shared_ptr<const Table>>> readings_;
};

// Its rows as `plan` reads them. They keep it alive.
absl::StatusOr<std::shared_ptr<const Table>> RowsOf(const std::shared_ptr<const ServerTable>& table,
                                                    const Plan& plan);

}  // namespace sluice
