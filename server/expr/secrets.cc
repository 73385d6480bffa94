#include "expr/secrets.h"

#include <algorithm>
#include <functional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

// A shorter text would turn up inside ordinary words, so it is hidden only between its quotes.
constexpr size_t kShortestBare = 4;
// Messages cut long texts, so this much of a secret's start is taken for it.
constexpr size_t kTellingBytes = 16;

// Where the JSON string that opens at `begin` ends. One with the mark of a cut may have lost its
// closing quote, so it takes all the rest.
size_t EndOfQuoted(absl::string_view text, size_t begin) {
  size_t at = begin + 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2 : 1;
  const bool is_cut = at >= text.size() || absl::StrContains(text.substr(begin, at - begin), "…");
  return is_cut ? text.size() : at + 1;
}

// Keeps the names of fields, and code between backticks.
std::string WithoutQuotedValues(absl::string_view text) {
  std::string hidden;
  size_t done = 0;
  for (size_t at = 0; (at = text.find_first_of("\"`", at)) != absl::string_view::npos;) {
    if (text[at] == '`') {
      const size_t close = text.find('`', at + 1);
      at = (close == absl::string_view::npos ? at : close) + 1;
      continue;
    }
    const size_t end = EndOfQuoted(text, at);
    const bool is_name =
        at > 0 && (text[at - 1] == '{' || text[at - 1] == ',') && text.substr(end, 1) == ":";
    if (!is_name) {
      absl::StrAppend(&hidden, text.substr(done, at - done), "\"", Secrets::kStandIn, "\"");
      done = end;
    }
    at = end;
  }
  return absl::StrCat(hidden, text.substr(done));
}

}  // namespace

Secrets::Secrets(const KeySources& sources, std::span<const Value> params)
    : hides_all_texts_(sources.may_be_any_text) {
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
  texts_.emplace_back(text);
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

void Secrets::HideKnown(std::string& text) const {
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

void Secrets::Hide(std::string& text) const {
  if (hides_all_texts_) text = WithoutQuotedValues(text);
  HideKnown(text);
}

void Secrets::HideLog(std::string& text) const {
  if (hides_all_texts_) text = std::string(kStandIn);
  HideKnown(text);
}

bool Secrets::MayBeIn(absl::string_view text) const {
  return hides_all_texts_ || std::ranges::any_of(texts_, [&](const std::string& secret) {
           return secret.size() < kShortestBare ? text == secret : absl::StrContains(text, secret);
         });
}

}  // namespace sluice
