// What a step is. Each has a file in this folder, with a class of one of the three kinds below and
// a factory, which step_table.cc names. The engine sees to threads, memory and disks.
//
// A step's object works on one data set. It is made from the step's settings, which calls share,
// and from a StepContext if it wants one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "record/fields.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "steps/output.h"
#include "steps/row_batch.h"
#include "steps/windows/event_time.h"
#include "store/groups/group.h"
#include "store/resources.h"
#include "store/tables/table.h"

namespace sluice {

namespace script {
class Pool;
}
class Clock;
class Sources;
class Totals;
struct WindowSettings;

// A step at work on one data set.
class Operator {
 public:
  virtual ~Operator() = default;

  // Before any record. If it matches a table's rows and keeps no state, also when that has changed.
  virtual absl::Status Start(Output& /*out*/) { return absl::OkStatus(); }
  // Lanes call these two at the same time, unless the step's traits say that it is ordered.
  virtual absl::Status Push(Record record, Output& out) = 0;
  // A hint that records with the keys of these will come soon, if its key is made of fixed paths.
  virtual void Prefetch(std::span<const Value> /*records*/, Output& /*out*/) {}
  // A step may have a kernel, which does for a batch what Push() does for each
  // of its records: see RowBatch. Its expressions must read the record only by names. The engine
  // counts the rows, and passes on those that are left unless the step gathers or is ordered. The
  // result may be null.
  virtual bool has_kernel() const { return false; }
  virtual RowBatch::Commit Rehearse(RowBatch& /*batch*/, Output& /*out*/) { return nullptr; }
  // After Start(): fields that its kernel will write, and that only its table could tell. The batch
  // has them as its late_columns().
  virtual std::span<const std::string> late_fields() const { return {}; }
  // Emits the records that were buffered to be processed as one batch.
  virtual absl::Status FlushPending(Output& /*out*/) { return absl::OkStatus(); }
  virtual absl::Status Finish(Output& /*out*/) { return absl::OkStatus(); }

  // After that, what it gathered is the next stage's input. Each of so many parts is a morsel, and
  // lanes emit them at the same time.
  virtual size_t parts() const { return 0; }
  virtual absl::Status EmitPart(size_t /*part*/, Output& /*out*/) const { return absl::OkStatus(); }
  // The results that it left out of those, because they were not wanted.
  virtual uint64_t omitted() const { return 0; }

  // These come at a checkpoint, while no lane runs.
  // If the step is ordered: moves its clock to at least that, and emits what is then due.
  virtual absl::Status Checkpoint(std::optional<Nanos> /*clock*/, Output& /*out*/) {
    return absl::OkStatus();
  }
  // Null if it has none.
  virtual const Clock* clock() const { return nullptr; }
  // If it has one and regroups: the start of the earliest window that it may still emit.
  virtual absl::StatusOr<Nanos> EarliestStart() { return kDawn; }
  // Adds to its findings the totals that it would give if the data set ended now, if that is cheap.
  virtual absl::Status PreviewTotals(const StateTools& /*tools*/, Output& /*out*/) {
    return absl::OkStatus();
  }
  // If its traits say that it keeps state. Restore() follows Start(), and makes it as the saved one
  // was. `out` is a QuietOutput.
  virtual absl::Status Save(StateWriter& /*state*/, Output& /*out*/) { return absl::OkStatus(); }
  virtual absl::Status Restore(StateReader& /*state*/, Output& /*out*/) { return absl::OkStatus(); }
  // How many of the inputs that were restored have a fate that is still open.
  virtual uint64_t restored_inputs() const { return 0; }

  // The rest is for inside an `each`.
  // Makes it as it was after Start(), for the next array. False if that takes a new operator.
  virtual bool Restart() { return false; }
  // If it outlasts arrays: says whether the records that it got in this lane since the last such
  // call count.
  virtual absl::Status Settle(bool /*they_count*/, Output& /*out*/) { return absl::OkStatus(); }
};

// A step that needs no other record. It runs on many threads at once.
class RecordStep : public Operator {};

// A step that gets the records one after another.
class OrderedStep : public Operator {};

// A record that a group has kept.
struct KeptRecord {
  using Visitor = absl::FunctionRef<absl::Status(const KeptRecord&)>;

  absl::string_view packed;
  uint64_t morsel;
  // 0 if the step has no use for it.
  int64_t position = 0;
};

// A step that keeps something for each key, and emits that at the end. A key's records may be
// added to several groups, on many threads at once, which are then merged.
class KeyedStep {
 public:
  // Visits the group's members in the order of their records. Call it once at most.
  using Members = absl::FunctionRef<absl::Status(Group::MemberVisitor)>;

  virtual ~KeyedStep() = default;

  virtual GroupShape shape() const = 0;

  // Works out what a record adds to its group. False if the evaluator failed; the record then
  // joins none. The parts of `key`, and the `inputs`, may be binary numbers.
  virtual bool Read(Record /*record*/, std::span<const Value> /*key*/, Output& /*out*/,
                    ValueList& /*inputs*/) const {
    return true;
  }
  // The group's size() counts this record already.
  virtual void Add(Group group, Record record, std::span<const Value> inputs,
                   Output& out) const = 0;
  // The kernels for those two, if it has them. The first gives the second, which gets each row's
  // group, and counts the row in that. By default they call the above for each row.
  using AddAll = std::function<void(Rows rows, const Group* groups)>;
  virtual bool has_kernel() const { return false; }
  virtual AddAll ReadAll(RowBatch& batch, std::span<const Column> key, Output& out) const;
  // The first record of `into` came before that of `other`. Their members are merged without it.
  virtual void Merge(Group into, Group other) const = 0;
  // `key` is as its first record had it, if the step's Grouping keeps that.
  virtual absl::Status Emit(Group group, std::span<const Value> key, Members members,
                            Output& out) const = 0;

  // The rest is for a GroupArchive. It saves a group as its totals(), or if those are null as the
  // records from which Read() and Add() make it again: all if it has members, or else one.
  virtual const Totals* totals() const { return nullptr; }
  virtual absl::Status VisitKept(Group /*group*/, Members /*members*/, Evaluator& /*evaluator*/,
                                 KeptRecord::Visitor /*visit*/) const {
    return absl::OkStatus();
  }
  // If so, what VisitKept() gives are no records, but any number of inputs, one for each Add().
  virtual bool keeps_inputs() const { return false; }
  // In place of Read(), for the key of saved totals.
  virtual bool Readmit(std::span<const Value> /*key*/, Output& /*out*/) const { return true; }
  // What it knows of a group besides, as a number below StateReader::kMaxCount.
  virtual uint64_t NoteOn(Group /*group*/) const { return 0; }
  virtual void AddNote(Group /*group*/, uint64_t /*note*/) const {}
  // For what it keeps outside its groups.
  virtual void SaveShared(StateWriter& /*state*/) const {}
  virtual void RestoreShared(StateReader& /*state*/, Output& /*out*/) const {}
};

// How records are put into a KeyedStep's groups.
struct Grouping {
  bool keeps_key = false;
  // A record with a blank key has a group of its own.
  bool blanks_differ = false;
  // Records are in one group if any part of their keys is equal and not blank, or others link them.
  bool matches_any_part = false;
  // The input is sorted by key, so a group is complete when the next begins.
  bool is_sorted = false;
  // There is a group even if there is no record.
  bool always_has_group = false;
  // Each record goes on once it is added, and the groups emit nothing.
  bool passes_records = false;
  // With that: a record joins its group only once Operator::Settle() says that it counts.
  bool is_provisional = false;
  // The step keeps nothing but its groups, so without those it is as new.
  bool keeps_only_groups = false;
  // If this is set, a key has a group in each window. The key that Emit() gets then starts with the
  // window's two bounds.
  std::shared_ptr<const WindowSettings> window;
};

// The steps inside a step, which take the elements of each record as a small data set. Lanes use it
// at the same time.
class InnerSteps {
 public:
  virtual ~InnerSteps() = default;

  virtual absl::Status Start(Output& out) = 0;
  // The array of their results, or a failure. `array` holds objects, and `code` names it in errors.
  virtual Value Run(Record parent, Value array, absl::string_view code, Output& out) = 0;
  // Follows each Run(). If the record has succeeded, what they set aside or tallied now counts.
  virtual absl::Status Settle(Record parent, bool has_succeeded, Output& out) = 0;
  virtual absl::Status Finish(Output& out) = 0;
};

using Tables = std::map<std::string, std::shared_ptr<const Table>, std::less<>>;

// What a step puts in the report when it finishes, besides its ledger.
struct Findings {
  static constexpr size_t kMaxLogs = 100;

  struct Log {
    int64_t position;
    std::string text;
  };

  std::vector<Log> logs;
  // Names and JSON.
  std::vector<std::pair<std::string, std::string>> totals;
};

// Gives a record's position in the whole data set, for a message. A shard's call numbers only its
// own records. Use it only once the step has had all its input, or in an ordered step. It
// gives 0 where there is no position to give.
struct Locator {
  int64_t InDataSet(int64_t position) const { return translate ? translate(position) : position; }

  std::function<int64_t(int64_t)> translate;
  // Set inside an `each`, for a step that sees one array: names the element to blame for an error.
  std::function<std::string(int64_t)> blame_element;
};

class LogTail;

// What a step may use while it lives.
struct StepContext {
  Resources resources;
  // Has each that StepBuilder::Table() was given.
  const Tables& tables;
  Findings& findings;
  script::Pool& scripts;
  // What later steps read of its results, for unpacking those that it has stored.
  const FieldSet& later_reads;
  // How many of its first results later steps want.
  uint64_t results_wanted;
  // How much of its input goes to earlier shards, if its scope is kCounted.
  uint64_t records_before;
  // Each Output::lane() is below this.
  size_t lanes;
  // Null unless its message has steps of its own.
  InnerSteps* inner = nullptr;
  Locator locator = {};
  // Where a script's log lines go besides `findings`, and the step's name there.
  LogTail* log_tail = nullptr;
  absl::string_view label;
  // Those that its records come from. Null if they are as of one.
  Sources* sources = nullptr;
};

}  // namespace sluice
