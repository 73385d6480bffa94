#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "record/numbers/numeric_text.h"

namespace sluice {

// Something that is fine for some records but suspect if it holds for all, such as a field being
// missing. A plan lists its probes, and the report warns of those that never saw the usual.
struct Probe {
  // The warning is `before`, the number of `noun`s seen, `after`, and the observation's hint.
  std::string before;
  std::string noun;  // If it is empty, the number is left out.
  std::string after;
  // The pipeline allows for it, so it is suspect only with a hint.
  bool needs_hint = false;
  // The pipeline alone is cause enough, and `before` is the whole warning.
  bool always = false;
  // Where `before` doesn't suit a count of one: what goes before "the only" and the `noun`.
  std::string before_one;
};

// For the path `code` being missing from every `noun`.
Probe AbsenceProbe(absl::string_view code, absl::string_view noun, bool needs_hint);

// For the expression `code` giving only text that spells numbers, whose order is not theirs.
Probe NumericTextProbe(absl::string_view code);

// What a plan's probes saw in one lane.
class Observations {
 public:
  struct Entry {
    bool saw_usual = false;
    uint64_t count = 0;
    // Of the first.
    uint64_t morsel = 0;
    int64_t position = 0;
    std::string hint;
  };

  // While it lives, nothing is counted. For evaluating an expression on a record a second time.
  class Pause {
   public:
    explicit Pause(Observations& observations)
        : paused_(observations.paused_), before_(std::exchange(paused_, true)) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { paused_ = before_; }

   private:
    bool& paused_;
    bool before_;
  };

  Observations() = default;
  explicit Observations(size_t probes) : entries_(probes) {}

  // Where the record at hand stands.
  uint64_t morsel() const { return morsel_; }
  void set_morsel(uint64_t morsel) { morsel_ = morsel; }
  int64_t position() const { return position_; }
  void set_position(int64_t position) { position_ = own_position_ = position; }
  // The same, except inside an `each`, where this is the number of the element at hand.
  int64_t own_position() const { return own_position_; }
  void set_own_position(int64_t position) { own_position_ = position; }

  // During a rehearsal nothing is recorded. Whatever would have been *disturbs* it instead, and the
  // record must then be evaluated in earnest.
  bool is_rehearsal() const { return is_rehearsal_; }
  void set_rehearsal(bool is_on) { is_rehearsal_ = is_on; }
  void Disturb() { is_disturbed_ = true; }
  bool is_disturbed() const { return is_disturbed_; }
  void Calm() { is_disturbed_ = false; }

  // A probe that has seen the usual needs to see nothing more.
  bool is_retired(size_t probe) const { return entries_[probe].saw_usual; }

  // `make_hint` runs at most once.
  template <typename MakeHint>
  void See(size_t probe, bool is_usual, MakeHint make_hint) {
    Entry& entry = entries_[probe];
    if (entry.saw_usual) [[likely]]
      return;
    if (is_rehearsal_) return Disturb();
    entry.saw_usual = is_usual;
    if (is_usual || paused_ || entry.count++ > 0) return;
    entry.morsel = morsel_;
    entry.position = position_;
    entry.hint = make_hint();
  }
  void See(size_t probe, bool is_usual) {
    See(probe, is_usual, [] { return ""; });
  }

  // For a NumericTextProbe(): a text that is being put in order.
  void SeeOrdered(size_t probe, absl::string_view text) {
    if (!is_retired(probe)) is_rehearsal_ ? Disturb() : WatchOrder(probe, text);
  }

  // Some of those, which tell as much as all.
  std::vector<absl::string_view> OrderedTexts(size_t probe) const;

  // Adds what another lane saw.
  void Merge(const Observations& other);
  // Judges the texts that were put in order. Call it once, after the last Merge().
  void Conclude();

  const std::vector<Entry>& entries() const { return entries_; }
  std::vector<Entry>& entries() { return entries_; }

 private:
  void WatchOrder(size_t probe, absl::string_view text);

  std::vector<Entry> entries_;
  std::map<size_t, NumericTextWatch> watches_;
  uint64_t morsel_ = 0;
  int64_t position_ = 0;
  int64_t own_position_ = 0;
  bool paused_ = false;
  bool is_rehearsal_ = false;
  bool is_disturbed_ = false;
};

}  // namespace sluice
