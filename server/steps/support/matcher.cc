#include "steps/support/matcher.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/key.h"
#include "record/unicode.h"

namespace sluice {
namespace {

std::string Listed(const ExprList& parts) { return Code(absl::StrJoin(CodesOf(parts), ", ")); }

}  // namespace

MatchSettings::MatchSettings(const std::string& table, const Strings& key, const Strings& table_key,
                             const std::string& agreed, StepBuilder& builder)
    : table(builder.Table(table)), key(builder.Expressions(key)) {
  builder.Require(!key.empty(), "key");
  if (!key.empty() && !table_key.empty() && table_key.size() != key.size()) {
    builder.Refuse(&table_key.Get(0), absl::StrCat("`key` has ", Counted(key.size(), "part"),
                                                   ", but `table_key` has ", table_key.size()));
  }
  // An index may have been built for an earlier call, so probes would not always see the rows.
  CompileContext context = builder.ContextOn("row");
  context.probes = nullptr;
  for (int i = 0; i < key.size() && table_key.empty(); ++i) {
    if (!this->key[i]->code().empty()) this->table_key.push_back(builder.Compile(key[i], context));
  }
  for (const std::string& source : table_key)
    this->table_key.push_back(builder.Compile(source, context));
  probe = builder.AddProbe({absl::StrCat("no row of the table ", Code(table), " has the key ",
                                         Listed(this->table_key))});
  index = {.table = table, .params = context.params};
  for (const ExprPtr& part : this->table_key) index.key.emplace_back(part->code());
  if (!agreed.empty()) index.agreed.push_back(agreed);
  builder.traits().index = index;
  builder.traits().key = PartsOf(this->key);
  builder.traits().table_key = PartsOf(this->table_key);
  builder.traits().blanks_differ = true;
}

absl::Status Matcher::Start(Output& out) {
  Evaluator& evaluator = out.evaluator();
  const ExprList& parts = settings_.table_key;
  const IndexSpec spec = settings_.index.Bind(evaluator.params());
  ASSIGN_OR_RETURN(index_, table_.Index(spec, cancellation_));
  ASSIGN_OR_RETURN(loose_, table_.Index({.key = spec.key, .is_loose = true}, cancellation_));

  if (!index_->empty()) out.observations().See(settings_.probe, true);
  if (table_.size() == 0 || !index_->empty()) return absl::OkStatus();
  const Arena::Scope scope(out.arena());
  const Value first = table_.Row(0, evaluator);
  std::string hint;
  for (const ExprPtr& part : parts) {
    if (hint.empty()) hint = part->HintForMissing(first, evaluator);
  }
  if (hint.empty())
    hint = absl::StrCat("; set `table_key`: its fields are ", CodeList(SomeNames(first)));
  out.observations().See(settings_.probe, false, [&] { return hint; });
  return evaluator.aborted();
}

bool Matcher::Match(Record input, Output& out, TableIndex::Rows& rows) const {
  const Evaluator::Scratch key(out.evaluator());
  if (AppendKeys(settings_.key, input.value, out.evaluator(), *key) == KeyState::kFailed)
    return false;
  // A blank key is in no index.
  index_->Find(key->view(), rows);
  return true;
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
  index_->Prefetch(hashes, table_.rows());
}

std::string Matcher::NearMiss(Record input, Output& out) const {
  Evaluator& evaluator = out.evaluator();
  const Evaluator::Scratch key(evaluator);
  const Observations::Pause pause(evaluator.observations());
  if (AppendLooseKeys(settings_.key, input.value, evaluator, *key) != KeyState::kFilled) return "";
  TableIndex::Rows rows;
  loose_->Find(key->view(), rows);
  if (rows.empty()) return "";
  const Value other = table_.Row(rows[0], evaluator);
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
  out.Warn(absl::StrCat(Listed(settings_.key), " would have matched a row of ", Code(table_.name()),
                        " but for ", difference),
           input.position);
}

std::string Matcher::ShowBothSides(Record input, Output& out) const {
  if (table_.size() == 0) return "; the table is empty";
  Evaluator& evaluator = out.evaluator();
  return absl::StrCat("; in the first, ", DescribeKey(settings_.key, input.value, evaluator),
                      ", and in the table's first row, ",
                      DescribeKey(settings_.table_key, table_.Row(0, evaluator), evaluator));
}

}  // namespace sluice
