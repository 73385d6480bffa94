// The keys by which records are grouped, sorted, and matched with a table's rows.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "base/buffer.h"
#include "expr/enums.h"
#include "expr/expr.h"
#include "expr/path.h"
#include "expr/unreadable.h"
#include "record/key.h"
#include "store/hash_set.h"

namespace sluice {

// Appends the `value` that `part` gave to `key`, and returns that, which may have failed.
inline Value AppendComputedPart(const Expr& part, Value value, Evaluator& evaluator, Buffer& key,
                                const KeyOrder& order) {
  value = ReadInFull(value, part.code(), evaluator);
  if (order.numbers_enums) value = Ordinal(Orderable(value, part.code(), evaluator));
  if (value.failed()) return value;
  AppendKey(value, key, order);
  return evaluator.Fits(key.size() / 2, part.code()) ? value : Value::Error();
}

// The same for what it gives for `record`.
inline Value AppendKeyPart(const Expr& part, Value record, Evaluator& evaluator, Buffer& key,
                           const KeyOrder& order = {}) {
  return AppendComputedPart(part, part.Compute(record, evaluator), evaluator, key, order);
}

// What AppendKeys() found.
enum class KeyState : uint8_t { kFilled, kBlank, kFailed };

// Appends the key that `parts` give for `record`. It is kBlank if any part is.
KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key);
// What the parts of some keys were, with a bit for each of the first 64.
struct KeyKinds {
  void Add(const KeyKinds& more) {
    numbers |= more.numbers;
    cells |= more.cells;
    others |= more.others;
  }

  uint64_t numbers = 0;
  uint64_t cells = 0;
  uint64_t others = 0;
};

// The same for one side of a match. In the `numeric_parts`, a cell that spells a number counts as
// that. It adds to `kinds` what is not blank.
KeyState AppendKeysToMatch(const ExprList& parts, uint64_t numeric_parts, Value record,
                           Evaluator& evaluator, Buffer& key, KeyKinds& kinds);
// AppendKeys() without regard to type, case and surrounding space.
KeyState AppendLooseKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key);

// Has a hash table fetch what it has for the records' keys, whose `parts` are fixed paths.
void PrefetchKeys(const auto& parts, std::span<const Value> records, Evaluator& evaluator,
                  const auto& table) {
  const Evaluator::Scratch key(evaluator);
  absl::InlinedVector<size_t, 64> hashes;
  for (const Value record : records) {
    key->Clear();
    for (const auto& part : parts) AppendKey(part->path()->Read(record, evaluator), *key);
    table.PrefetchSlot(hashes.emplace_back(HashOfKey(key->view())));
  }
  for (const size_t hash : hashes) table.PrefetchGroup(hash);
}

// The key, for a message.
std::string DescribeKey(const ExprList& parts, Value record, Evaluator& evaluator);

}  // namespace sluice
