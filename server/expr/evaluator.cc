#include "expr/evaluator.h"

#include "absl/strings/str_cat.h"
#include "base/wording.h"

namespace sluice {

const Bindings& Evaluator::NoBindings() {
  static const auto* const kNone = new Bindings;
  return *kNone;
}

[[gnu::noinline]] Value Evaluator::SearchForField(Value object, absl::string_view name,
                                                  uint16_t& place) {
  const Field* found = object.FindField(name);
  if (found == nullptr) return {};
  place = found - object.fields().data();
  return found->value;
}

Value Evaluator::Fail(std::string cause, std::vector<std::string> reasons) {
  error_ = {std::move(cause), std::move(reasons)};
  return Value::Error();
}

Value Evaluator::Abort(absl::Status status) {
  aborted_.Update(std::move(status));
  return Value::Error();
}

void Evaluator::AbortTooLarge(absl::string_view code) {
  Abort(TooLarge(absl::StrCat("what ", Code(code), " computes"), limits_));
}

Value Evaluator::AbortTooDeep(absl::string_view code) {
  return Abort(TooDeep(absl::StrCat("what ", Code(code), " computes"), limits_));
}

std::shared_ptr<const Prepared> Evaluator::Prepare(Preparer preparer, absl::string_view text) {
  constexpr size_t kMaxKept = 32;
  // The key for short texts is used again, so that finding one allocates nothing.
  thread_local std::pair<uintptr_t, std::string> short_key;
  std::pair<uintptr_t, std::string> long_key;
  auto& key = text.size() <= kKiB ? short_key : long_key;
  key.first = reinterpret_cast<uintptr_t>(preparer);
  key.second.assign(text.data(), text.size());
  if (const auto found = prepared_.find(key); found != prepared_.end()) return found->second;
  absl::StatusOr<std::unique_ptr<const Prepared>> prepared = preparer(text, limits_);
  if (!prepared.ok()) {
    Fail(std::string(prepared.status().message()));
    return nullptr;
  }
  if (prepared_.size() == kMaxKept || prepared_bytes_ > 8 * kMiB) {
    prepared_.clear();
    prepared_bytes_ = 0;
  }
  prepared_bytes_ += text.size() + (*prepared)->bytes();
  return prepared_.emplace(key, *std::move(prepared)).first->second;
}

}  // namespace sluice
