#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "codec/codec.h"
#include "state/state_writer.h"

namespace sluice {

// Follows "3 cells" in the warning about texts that were altered.
inline constexpr absl::string_view kWhyAltered =
    " got a `'` in front, or a spreadsheet would run the text as a formula; for the exact text, "
    "set `csv.output.formulas` to `keep`";

// Joins the pieces of one output into a file that is more than its records, as one with a header
// is.
class Assembler {
 public:
  // Gets whole records, and may move them away.
  using Sink = std::function<absl::Status(Buffer&)>;

  virtual ~Assembler() = default;

  // Says which top-level names the records can have, before the first piece. The first word counts.
  virtual void SetColumns(std::vector<std::string> columns) = 0;
  // Any thread may call it.
  virtual std::unique_ptr<PieceEncoder> NewEncoder() const = 0;
  // `encoder` is one of its own, and wrote the `content`.
  virtual absl::Status Add(const PieceEncoder& encoder, Buffer& content) = 0;
  // Ends the file. Any more pieces start another.
  virtual absl::Status Finish() = 0;
  virtual absl::Status Save(StateWriter& state) = 0;

  // As in PieceEncoder, for what it writes besides the pieces.
  virtual uint64_t altered() const = 0;
};

}  // namespace sluice
