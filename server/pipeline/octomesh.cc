#include "pipeline/octomesh.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

// The fields of Map@1, and those of `pivot`. The defaults are the same.
constexpr auto kFields = std::to_array<std::pair<absl::string_view, absl::string_view>>({
    {"selectPaths", "select_paths"},
    {"path", "path"},
    {"targetPath", "target_path"},
    {"targetValueWriteMode", "write_mode"},
    {"targetValueKind", "value_kind"},
    {"type", ""},
    {"description", ""},
});

YamlPtr Name(absl::string_view text, size_t offset) {
  return std::make_shared<Yaml>(Yaml{Yaml::Type::kScalar, offset, std::string(text)});
}

YamlPtr Single(absl::string_view key, YamlPtr value) {
  const size_t offset = value->offset;
  return std::make_shared<Yaml>(Yaml{.type = Yaml::Type::kMap,
                                     .offset = offset,
                                     .entries = {{Name(key, offset), std::move(value)}}});
}

absl::StatusOr<YamlPtr> TranslateNode(const Yaml& node, const Source& source) {
  const YamlPtr type = node.Find("type");
  if (type == nullptr)
    return source.FailureAt(node.offset, "each of the `transformations` needs a `type`");
  if (type->text != "Map@1") {
    return source.FailureAt(type->offset, absl::StrCat("the OctoMesh node ", Code(type->text),
                                                       " is not supported; only `Map@1` is"));
  }
  const auto pivot = std::make_shared<Yaml>(Yaml{Yaml::Type::kMap, node.offset});
  for (const auto& [key, value] : node.entries) {
    const auto* field =
        std::ranges::find(kFields, key->text, [](const auto& pair) { return pair.first; });
    if (field == kFields.end()) {
      std::vector<std::string> names;
      names.reserve(kFields.size());
      for (const auto& [name, ours] : kFields) names.emplace_back(name);
      return source.FailureAt(key->offset, absl::StrCat("`Map@1` has no field ", Code(key->text),
                                                        Alternatives(key->text, names)));
    }
    if (field->second == "write_mode" && absl::EqualsIgnoreCase(value->text, "Merge")) {
      return source.FailureAt(
          value->offset,
          "`Merge` has no meaning for a list of rows; use `Overwrite`, `Append` or `Prepend`");
    }
    if (!field->second.empty())
      pivot->entries.emplace_back(Name(field->second, key->offset), value);
  }
  return Single("pivot", pivot);
}

}  // namespace

absl::StatusOr<YamlPtr> TranslateOctoMesh(const YamlPtr& root, const Source& source) {
  const YamlPtr nodes = root->Find("transformations");
  if (nodes == nullptr) return root;
  for (const auto& [key, value] : root->entries) {
    if (value != nodes) {
      return source.FailureAt(
          key->offset,
          absl::StrCat(Code(key->text), " is not supported beside OctoMesh's `transformations`"));
    }
  }
  if (!nodes->is_list()) return source.FailureAt(nodes->offset, "`transformations` must be a list");
  const auto steps = std::make_shared<Yaml>(Yaml{Yaml::Type::kList, nodes->offset});
  for (const YamlPtr& node : nodes->items) {
    ASSIGN_OR_RETURN(steps->items.emplace_back(), TranslateNode(*node, source));
  }
  return Single("steps", steps);
}

}  // namespace sluice
