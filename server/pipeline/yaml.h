// YAML, and so JSON, as a tree that keeps what yaml-cpp's own forgets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/budget.h"
#include "base/limits.h"
#include "pipeline/source.h"

namespace sluice {

struct Yaml;
using YamlPtr = std::shared_ptr<const Yaml>;

struct Yaml {
  enum class Type : uint8_t { kScalar, kList, kMap };

  bool is_scalar() const { return type == Type::kScalar; }
  bool is_list() const { return type == Type::kList; }
  bool is_map() const { return type == Type::kMap; }
  // Nothing was written, or `null`.
  bool is_null() const { return is_scalar() && !quoted && (text.empty() || text == "null"); }
  // A scalar is text unless it is bare and JSON reads it as a number, a boolean or null.
  bool is_text() const;

  // The value under `key`, or null.
  YamlPtr Find(absl::string_view key) const;

  // `unwritten` stands where no value was written. If it is empty, the result is only YAML.
  std::string ToJson(absl::string_view unwritten = "null") const;

  Type type = Type::kScalar;
  size_t offset = 0;  // In the source.
  std::string text;
  bool quoted = false;
  std::vector<YamlPtr> items;
  // Keys are scalars, and differ.
  std::vector<std::pair<YamlPtr, YamlPtr>> entries;
};

// Reads one document. Tags are refused, and so is a size past `max_pipeline`, counting aliases as
// what they stand for. It reserves `room` for the tree and for messages that are made of that, and
// throws as that does.
absl::StatusOr<YamlPtr> ParseYaml(const Source& source, const Limits& limits, Charge& room);

}  // namespace sluice
