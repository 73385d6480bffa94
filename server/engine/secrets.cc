#include "engine/secrets.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "record/json_text.h"

namespace sluice {
namespace {

// A shorter text would turn up inside ordinary words, so it is hidden only between its quotes.
constexpr size_t kShortestBare = 4;
// Messages cut long texts, so this much of a secret's start is taken for it.
constexpr size_t kTellingBytes = 16;

}  // namespace

Secrets::Secrets(const KeySources& sources, std::span<const Value> params) {
  for (size_t i = 0; i < params.size(); ++i) {
    if (sources.HasParam(i)) Add(params[i]);
  }
  for (const std::string& text : sources.literals) Add(text);
  std::ranges::sort(spellings_, std::greater(), &std::string::size);
}

void Secrets::Add(Value value) {
  if (value.is_text() || value.is_number()) Add(value.text());
  for (const Value item : value.items()) Add(item);
  for (const Field& field : value.fields()) Add(field.value);
}

void Secrets::Add(absl::string_view text) {
  if (text.empty()) return;
  const std::string json = QuoteJson(text);
  if (text.size() < kShortestBare) {
    spellings_.insert(spellings_.end(), {json, absl::StrCat("'", text, "'")});
    return;
  }
  const std::string escaped = json.substr(1, json.size() - 2);
  for (const std::string& spelling :
       {std::string(text), escaped, Printable(text), Printable(escaped)}) {
    if (spelling == text && !spellings_.empty() && spellings_.back() == text) continue;
    spellings_.push_back(spelling);
  }
}

void Secrets::Hide(std::string& text) const {
  for (const std::string& secret : spellings_) {
    const std::string start = secret.substr(0, kTellingBytes);
    std::string hidden;
    size_t done = 0;
    for (size_t at = text.find(start); at != std::string::npos; at = text.find(start, done)) {
      absl::StrAppend(&hidden, absl::string_view(text).substr(done, at - done), kStandIn);
      done = std::mismatch(text.begin() + at, text.end(), secret.begin(), secret.end()).first -
             text.begin();
      while (done < text.size() && IsUtf8Continuation(text[done])) ++done;
    }
    if (done > 0) text.replace(0, done, hidden);
  }
}

void Secrets::Hide(Counts& counts) const {
  if (spellings_.empty()) return;
  for (StepCounts& step : counts.steps) Hide(step);
  for (Observations::Entry& entry : counts.observations.entries()) Hide(entry.hint);
}

void Secrets::Hide(StepCounts& counts) const {
  for (StepCounts::Traced& result : counts.trace) Hide(result.json);
  for (Findings::Log& log : counts.logs) Hide(log.text);
  Warnings hidden;
  for (std::pair<std::string, Warnings::Entry> warning : counts.warnings.entries()) {
    Hide(warning.first);
    Hide(warning.second.detail);
    hidden.Add(warning.first, warning.second);
  }
  counts.warnings = std::move(hidden);
  for (StepCounts& inner : counts.inner) Hide(inner);
}

}  // namespace sluice
