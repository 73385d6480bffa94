#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "expr/evaluator.h"

namespace sluice {

// How people write numbers somewhere. ICU supplies the signs and sizes once; its own formatter
// would take several times as long for each number, and its parser lets misplaced signs pass.
class NumberStyle final : public Prepared {
 public:
  // `-1234.5`, without groups.
  static const NumberStyle& Plain();
  // For a locale such as `de` or `en-IN`. An error is a FaultAt().
  static absl::StatusOr<std::unique_ptr<const NumberStyle>> For(absl::string_view locale);

  // `whole` and `fraction` are ASCII digits.
  void Write(bool is_negative, absl::string_view whole, absl::string_view fraction,
             Buffer& out) const;
  // Appends the number as Digits::Parse() takes it. False if `text` is none: it need not have
  // groups, but any that it has must be in their places, so that `1.5` is never fifteen.
  bool Read(absl::string_view text, Buffer& out) const;

 private:
  void WriteDigits(absl::string_view digits, Buffer& out) const;
  // These move past what they find.
  size_t ReadDigits(absl::string_view& text, Buffer& out) const;
  bool TakeGroupSign(absl::string_view& text) const;

  std::string minus_ = "-";
  std::string point_ = ".";
  std::string group_sign_;
  // The digits of the last group, and of each before it. Zero if there are no groups.
  size_t last_group_ = 0;
  size_t other_groups_ = 0;
  // Fewer whole digits than this are not grouped.
  size_t least_grouped_ = SIZE_MAX;
  // Unless they are ASCII's.
  std::optional<std::array<std::string, 10>> digits_;
};

}  // namespace sluice
