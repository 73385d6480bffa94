#pragma once

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace sluice {

// What one thread changes for each record is aligned to this, so that no other's data shares it.
inline constexpr size_t kCacheLine = 64;

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;
inline constexpr size_t kGiB = 1024 * kMiB;

// Every limit on a call. Each is a flag of the same name, which its refusal names.
struct Limits {
  // The JSON size of a record or of any value that a step computes. At most 1 GiB.
  size_t max_record = 64 * kMiB;
  // How deep arrays and objects may nest in the same. Recursion follows it, so at most 1,024.
  size_t max_depth = 256;
  // A pipeline's text, with its YAML aliases expanded.
  size_t max_pipeline = 4 * kMiB;
  // A pipeline's steps, with those of derived tables.
  size_t max_steps = 256;
  // How deep an expression may nest.
  size_t max_expression_depth = 128;
  // The distinct names that a `spread` turns into fields.
  size_t max_spread_names = 10'000;
  // What one call holds between records before its steps spill to disk.
  size_t call_memory = 256 * kMiB;
  // What the whole server holds. The command line's default is 75% of what the container has.
  size_t memory = 4 * kGiB;
  // Where steps spill. Empty: the temporary folder.
  std::string spill_dir;
  // What all calls together have on disk.
  size_t spill_limit = 16 * kGiB;
  // Calls at once.
  size_t max_calls = 1024;
  // How long a result may wait for a remote caller to read it.
  absl::Duration stall_timeout = absl::Seconds(60);
  // A script's time for one record, its worker's memory, and the workers at once.
  absl::Duration script_timeout = absl::Seconds(5);
  size_t script_memory = 256 * kMiB;
  size_t script_workers = 32;
  bool no_scripts = false;
  // Jobs must name one of the server's pipelines.
  bool named_only = false;
  // No flag. Tests turn it off, to check the plan's passes against a plan without them.
  bool optimizes = true;
  // No flag. The most records that go through the steps as one batch. With 0, none do.
  size_t batch_rows = 1024;
  // No flag either. How much of a file a lane reads at a time; tests make it tiny.
  size_t file_window = 256 * kKiB;

  // The size of a gRPC message: a record of `max_record` with room for its envelope, and never less
  // than clients expect of any gRPC server.
  size_t MaxMessage() const;
};

// The refusals for `what`, such as "the record".
absl::Status TooLarge(absl::string_view what, const Limits& limits);
absl::Status TooDeep(absl::string_view what, const Limits& limits);
absl::Status PipelineTooLarge(const Limits& limits);

// `bytes` as flags spell it: "64MiB".
std::string FormatSize(size_t bytes);

}  // namespace sluice
