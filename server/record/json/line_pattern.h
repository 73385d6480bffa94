#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/strings/string_view.h"
#include "base/allocator.h"
#include "record/arena.h"
#include "record/field_set.h"
#include "record/json/json_scanner.h"
#include "record/value.h"

namespace sluice {

// What JsonScanner makes of every line that has one skeleton (see SplitLines), as a list of
// the places where such lines differ. Immutable.
class LinePattern {
 public:
  // Lines that have been split, and are valid. `offsets` are those of the next one.
  struct Lines {
    const char* text;
    const uint16_t* offsets;
    // Null if there are none.
    const uint64_t* backslashes;
  };

  // `skeleton` is that of one line. With `gives_shells` it follows JsonScanner::NextShell(), and
  // else Next(). Null unless the scanner takes the line for an object. It lies in `arena`, and so
  // do the names in its records.
  static const LinePattern* Learn(absl::string_view skeleton, const FieldSet& reads,
                                  bool gives_shells, JsonScanner& scanner, Arena& arena);

  absl::string_view skeleton() const { return skeleton_; }

  // Decodes the next `count` lines, which must have its skeleton, and moves past them and their
  // `cells`.
  void Decode(size_t count, Lines& lines, Value*& cells, Vector<Value>& records,
              Arena& arena) const;

 private:
  class Learner;

  // A place in a line, as so many bytes before one of its offsets.
  struct Spot {
    size_t In(const uint16_t* offsets) const {
      return static_cast<uint16_t>(offsets[number] - distance);
    }

    uint32_t number;
    uint32_t distance;
  };

  // Each goes to a `slot`, which counts the values in the record's cells or in its image.
  struct Scalar {
    // It starts at the offset before.
    Spot end;
    uint32_t slot;
    bool is_read;
  };
  struct Container {
    Value like;
    Spot begin;
    Spot end;
    uint32_t spaces;
    // The slot of its first part.
    uint32_t parts;
    uint32_t slot;
    bool is_cell;
  };

  void DecodeEach(auto count, Lines lines, Value* cells, Vector<Value>& records,
                  Arena& arena) const;

  absl::string_view skeleton_;
  size_t offsets_ = 0;
  size_t width_ = 0;
  // All that a record takes of the arena, with what is the same for each filled in.
  std::span<const Value> image_;
  bool has_constants_ = false;
  std::span<const uint32_t> missing_cells_;
  std::span<const Scalar> scalar_cells_;
  std::span<const Scalar> scalar_parts_;
  std::span<const Container> containers_;
  Container record_{};
};

}  // namespace sluice
