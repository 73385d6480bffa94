#include "steps/support/matcher.h"

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/key.h"
#include "record/unicode.h"
#include "steps/support/key_columns.h"

namespace sluice {
namespace {

std::string Listed(const ExprList& parts) { return Code(absl::StrJoin(CodesOf(parts), ", ")); }

std::string DescribeSide(const ExprList& key, const Expr* time, Value side, Evaluator& evaluator) {
  std::string text = DescribeKey(key, side, evaluator);
  if (time == nullptr) return text;
  const Observations::Pause pause(evaluator.observations());
  return absl::StrCat(text, key.empty() ? "" : " and ", time->Is(time->Eval(side, evaluator)));
}

}  // namespace

MatchSettings::MatchSettings(const MatchFields& fields, StepBuilder& builder)
    : table(builder.Table(fields.table)), key(builder.Expressions(fields.key)) {
  builder.Require(!key.empty() || fields.as_of != nullptr, "key");
  const bool has_table_key = fields.table_key != nullptr && !fields.table_key->empty();
  if (has_table_key && fields.table_key->size() != fields.key.size() &&
      (!key.empty() || fields.as_of != nullptr)) {
    builder.Refuse(&fields.table_key->Get(0),
                   absl::StrCat("`key` has ", Counted(key.size(), "part"), ", but `table_key` has ",
                                fields.table_key->size()));
  }
  // An index may have been built for an earlier call, so probes would not always see the rows.
  CompileContext context = builder.ContextOn("row");
  context.probes = nullptr;
  for (int i = 0; i < (has_table_key ? *fields.table_key : fields.key).size(); ++i) {
    // A mistake in `key` was reported already.
    if (has_table_key || !key[i]->code().empty())
      table_key.push_back(
          builder.Compile((has_table_key ? *fields.table_key : fields.key)[i], context));
  }
  index = {.table = table, .params = context.params};
  for (const ExprPtr& part : table_key) index.key.emplace_back(part->code());
  std::string wanted = absl::StrCat("the key ", Listed(table_key));
  if (fields.as_of != nullptr) {
    const v1::AsOf& as_of = *fields.as_of;
    time = builder.Expression(as_of.time(), "as_of.time");
    if (!time->code().empty()) {
      table_time =
          builder.Compile(as_of.table_time().empty() ? as_of.time() : as_of.table_time(), context);
      index.time.emplace_back(table_time->code());
      wanted = absl::StrCat(key.empty() ? "" : wanted + " and ", "the time ", Code(index.time[0]));
    }
  } else if (!fields.agreed.empty()) {
    index.agreed.push_back(fields.agreed);
  }
  lack = absl::StrCat("no row of the table ", Code(table), " has ", wanted);
  probe = builder.AddProbe({lack});
  StepTraits& traits = builder.traits();
  traits.index = index;
  traits.key = PartsOf(key);
  traits.table_key = PartsOf(table_key);
  traits.blanks_differ = true;
  // Without a key, the table can't be split.
  if (key.empty()) traits.scope = StepTraits::Scope::kGlobal;
}

Shape FollowMatch(const MatchFields& fields, Flow& flow) {
  const Shape row = flow.Table(fields.table);
  const Strings& key = fields.key;
  const Strings& theirs =
      fields.table_key == nullptr || fields.table_key->empty() ? key : *fields.table_key;
  for (int i = 0; i < key.size(); ++i) {
    const typing::Operand mine{flow.Read(key[i]), key[i]};
    flow.Equate(mine, {flow.Expression(theirs[i], row), theirs[i]}, flow.SiteOf(&key[i]));
  }
  if (const v1::AsOf* as_of = fields.as_of) {
    flow.Read(as_of->time());
    flow.Expression(as_of->table_time().empty() ? as_of->time() : as_of->table_time(), row);
  }
  return row;
}

absl::Status Matcher::Start(Output& out) {
  Evaluator& evaluator = out.evaluator();
  const ExprList& parts = settings_.table_key;
  const IndexSpec spec = settings_.index.Bind(evaluator.params());
  // An index must not outlive its table.
  index_ = loose_ = nullptr;
  last_numeric_ = nullptr;
  numeric_.clear();
  hint_for_table_.clear();
  table_ = latest_;
  ASSIGN_OR_RETURN(index_, table_->Index(spec, cancellation_));
  ASSIGN_OR_RETURN(loose_, table_->Index({.key = spec.key, .is_loose = true}, cancellation_));

  if (!index_->empty()) out.observations().See(settings_.probe, true);
  if (table_->size() == 0 || !index_->empty()) return absl::OkStatus();
  const Arena::Scope scope(out.arena());
  const Value first = table_->Row(0, evaluator);
  std::string hint;
  for (const ExprPtr& part : parts) {
    if (hint.empty()) hint = part->HintForMissing(first, evaluator);
  }
  const Expr* const time = settings_.table_time.get();
  const bool lacks_time = time != nullptr && IsBlank(time->Eval(first, evaluator));
  if (hint.empty() && lacks_time) hint = time->HintForMissing(first, evaluator);
  if (hint.empty()) {
    hint = absl::StrCat("; set ", lacks_time ? "`table_time`" : "`table_key`", ": its fields are ",
                        CodeList(SomeNames(first)));
  }
  out.observations().See(settings_.probe, false, [&] { return hint; });
  hint_for_table_ = std::move(hint);
  return evaluator.aborted();
}

absl::Status Matcher::RequireOneRowForEachKey(Output& out) const {
  if (index_->keys() == table_->size()) return absl::OkStatus();
  Evaluator& evaluator = out.evaluator();
  Table::Cursor cursor(*table_);
  for (size_t number = 0; number < table_->size() && evaluator.Proceed(); ++number) {
    const Arena::Scope scope(out.arena());
    const Evaluator::Scratch key(evaluator);
    const Value row = cursor.Row(number, evaluator);
    if (row.failed() || AppendKeys(settings_.table_key, row, evaluator, *key) == KeyState::kFailed)
      return table_->FailureOnRow(number, evaluator);
    TableIndex::Rows rows;
    index_->Find(key->view(), rows);
    if (rows.size() == 1) continue;
    evaluator.Fail(absl::StrCat(DescribeKey(settings_.table_key, row, evaluator),
                                rows.empty() ? "" : absl::StrCat(", as in row ", rows[0] + 1),
                                ", but each row needs a key of its own"));
    return table_->FailureOnRow(rows.empty() ? number : rows[1], evaluator);
  }
  return evaluator.aborted();
}

KeyState Matcher::ReadKey(Record input, Evaluator& evaluator, Buffer& key,
                          const TableIndex*& index) const {
  const KeyKinds& theirs = index_->kinds();
  const uint64_t only_numbers = theirs.numbers & ~theirs.cells & ~theirs.others;
  KeyKinds own;
  const KeyState state =
      AppendKeysToMatch(settings_.key, only_numbers, input.value, evaluator, key, own);
  const uint64_t meet_cells = own.numbers & theirs.cells;
  index = meet_cells == 0 || state != KeyState::kFilled ? index_.get()
                                                        : NumericIndex(meet_cells, evaluator);
  return index == nullptr ? KeyState::kFailed : state;
}

const TableIndex* Matcher::NumericIndex(uint64_t parts, Evaluator& evaluator) const {
  if (const auto* last = last_numeric_.load(); last != nullptr && last->first == parts)
    return last->second.get();
  IndexSpec spec = settings_.index.Bind(evaluator.params());
  spec.numeric_parts = parts;
  absl::StatusOr<std::shared_ptr<const TableIndex>> index = table_->Index(spec, cancellation_);
  if (!index.ok()) {
    evaluator.Abort(index.status());
    return nullptr;
  }
  const std::lock_guard lock(mutex_);
  const auto& kept = *numeric_.try_emplace(parts, *std::move(index)).first;
  last_numeric_ = &kept;
  return kept.second.get();
}

bool Matcher::Match(Record input, Output& out, TableIndex::Rows& rows) const {
  const Evaluator::Scratch key(out.evaluator());
  const TableIndex* index = nullptr;
  if (ReadKey(input, out.evaluator(), *key, index) == KeyState::kFailed) return false;
  // A blank key is in no index.
  if (settings_.time == nullptr) {
    index->Find(key->view(), rows);
    return true;
  }
  TimeKey time;
  const KeyState state = ReadTimeKey(*settings_.time, input.value, out.evaluator(), time);
  if (state != KeyState::kFilled) return state == KeyState::kBlank;
  if (index->FindAsOf(key->view(), time, rows)) return true;
  out.evaluator().Fail(
      absl::StrCat("`as_of` compares an ISO 8601 time with a number that is too large to be "
                   "seconds, between the "
                   "table's ",
                   Code(settings_.table_time->code()), " and this record, where ",
                   DescribeRecord(input, out), "; ", TimeForms::kAdvice));
  return false;
}

Column Matcher::MatchAll(RowBatch& batch, Output& out) const {
  constexpr size_t kRowsAtOnce = 32;
  const KeyColumns keys(PartsOf(settings_.key), {}, batch);
  // Unless a cell meets a number, those are the keys that Match() would look for.
  const KeyKinds& theirs = index_->kinds();
  bool are_plain = settings_.time == nullptr && theirs.cells == 0;
  for (const Column part : theirs.numbers == 0 ? std::span<Column>() : keys.parts()) {
    for (const Row row : batch.rows()) are_plain &= !part[row].is_cell();
  }
  const Rows rows = batch.rows();
  size_t done = 0;
  std::array<KeyMap::Key, kRowsAtOnce> hashed;
  size_t hashed_end = 0;
  const Column numbers = batch.ForEach([&](Row row) {
    while (rows[done] < row) ++done;
    if (done >= hashed_end) {
      std::array<uint32_t, kRowsAtOnce> hashes;
      const size_t count = std::min(kRowsAtOnce, rows.size() - done);
      for (size_t i = 0; i < count; ++i) {
        const size_t at = done + i;
        hashes[i] = (hashed[at % kRowsAtOnce] = KeyMap::Key(keys[rows[at]])).short_hash();
      }
      hashed_end = done + count;
      if (index_->is_large()) index_->Prefetch({hashes.data(), count}, table_->rows());
    }
    TableIndex::Rows matches;
    if (are_plain) index_->Find(hashed[done % kRowsAtOnce], matches);
    if ((!are_plain && !Match({}, out, matches)) || matches.size() > 1) return Value::Error();
    if (matches.empty()) WarnOfNearMiss({}, out);
    if (matches.empty()) return Value();
    table_->rows().PrefetchAddress(matches.front());
    return Value::Binary(matches.front());
  });
  for (const Row row : batch.rows()) table_->rows().PrefetchString(numbers[row].coefficient());
  return numbers;
}

bool Matcher::HasKeyOf(Record input, Output& out) const {
  const Observations::Pause pause(out.observations());
  const Evaluator::Scratch key(out.evaluator());
  const TableIndex* index = nullptr;
  return ReadKey(input, out.evaluator(), *key, index) == KeyState::kFilled &&
         index->Has(key->view());
}

void Matcher::Prefetch(std::span<const Value> records, Output& out) const {
  if (!index_->is_large()) return;
  const Evaluator::Scratch key(out.evaluator());
  absl::InlinedVector<uint32_t, 64> hashes;
  for (const Value record : records) {
    key->Clear();
    for (const ExprPtr& part : settings_.key)
      AppendKey(part->path()->Read(record, out.evaluator()), *key);
    hashes.push_back(KeyMap::Key(key->view()).short_hash());
  }
  index_->Prefetch(hashes, table_->rows());
}

std::string Matcher::NearMiss(Record input, Output& out) const {
  if (settings_.time != nullptr && HasKeyOf(input, out)) return "";
  Evaluator& evaluator = out.evaluator();
  const Evaluator::Scratch key(evaluator);
  const Observations::Pause pause(evaluator.observations());
  if (AppendLooseKeys(settings_.key, input.value, evaluator, *key) != KeyState::kFilled) return "";
  TableIndex::Rows rows;
  loose_->Find(key->view(), rows);
  if (rows.empty()) return "";
  const Value other = table_->Row(rows[0], evaluator);
  for (size_t i = 0; i < settings_.key.size(); ++i) {
    const Value mine = settings_.key[i]->Eval(input.value, evaluator);
    const Value theirs = settings_.table_key[i]->Eval(other, evaluator);
    if (mine.kind() != theirs.kind()) {
      return absl::StrCat("type (", KindPhrase(mine.kind()), " here, ", KindPhrase(theirs.kind()),
                          " there); use `text(…)` or `number(…)` on one side");
    }
    if (Equal(mine, theirs)) continue;
    if (Trim(mine.text()) == Trim(theirs.text()))
      return "surrounding space; use `trim(…)` on both sides";
    if (ToLower(mine.text(), out.arena()) == ToLower(theirs.text(), out.arena()))
      return "case; use `lower(…)` on both sides";
    return "case and surrounding space; use `lower(trim(…))` on both sides";
  }
  return "";
}

void Matcher::WarnOfNearMiss(Record input, Output& out) const {
  const std::string difference = NearMiss(input, out);
  if (difference.empty()) return;
  out.Warn(absl::StrCat(Listed(settings_.key), " would have matched a row of ",
                        Code(table_->name()), " but for ", difference),
           input.position);
}

std::string Matcher::ShowBothSides(Record input, Output& out) const {
  if (table_->size() == 0) return "; the table is empty";
  Evaluator& evaluator = out.evaluator();
  return absl::StrCat("; in the first, ", DescribeRecord(input, out),
                      ", and in the table's first row, ",
                      DescribeSide(settings_.table_key, settings_.table_time.get(),
                                   table_->Row(0, evaluator), evaluator));
}

std::string Matcher::DescribeRecord(Record input, Output& out) const {
  return DescribeSide(settings_.key, settings_.time.get(), input.value, out.evaluator());
}

}  // namespace sluice
