#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/catalogue/engine.h"

namespace sluice {

// Keeps an engine's catalogue in step with the files in a folder's pipelines/, tables/ and
// types/. The files of types/ count as one.
class ConfigFolder {
 public:
  struct Change {
    std::string path;
    // Empty if the file is gone or wrong.
    std::string version;
    // Its message quotes nothing from a table.
    absl::Status status;
  };

  ConfigFolder(std::filesystem::path folder, Engine& engine)
      : folder_(std::move(folder)), engine_(engine) {}

  // Loads the files that have changed, and publishes them together, with the indexes that the
  // pipelines need. A file that is wrong leaves its last good version in place. Except at first, a
  // file must look as it did at the previous call, so that one that is being written is left alone.
  std::vector<Change> Refresh();
  // The first Refresh(), which gives kInvalidArgument if any file is wrong.
  absl::Status Load();

 private:
  // A file's inode, size and time of change.
  using Stamp = std::tuple<uint64_t, int64_t, int64_t, int64_t>;
  using Listing = std::map<std::filesystem::path, Stamp>;

  static Stamp StampOf(const std::filesystem::path& path);
  static Stamp StampOfTypes(const std::filesystem::path& folder);
  absl::StatusOr<Listing> List() const;
  // Returns the version.
  absl::StatusOr<std::string> Load(const std::filesystem::path& path, const Listing& listing,
                                   Snapshot& snapshot) const;
  // Builds the snapshot's indexes. Where one fails, it takes back the change of the table, or else
  // of the pipeline. Where a pipeline doesn't fit the types, it takes back its change, or else
  // theirs.
  void WithdrawMisfits(Snapshot& snapshot, std::vector<Change>& changes);

  std::filesystem::path folder_;
  Engine& engine_;
  static constexpr int kRetries = 10;
  int retries_ = 0;
  bool first_ = true;
  bool readable_ = true;
  Listing previous_;
  // What was last loaded, or found to be wrong.
  Listing tried_;
  std::vector<std::filesystem::path> misfits_;
};

}  // namespace sluice
