// Whether a flow's records fit a message type.

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "typing/flow.h"

namespace sluice::typing {
namespace {

class Fitter {
 public:
  Fitter(size_t last_choice, Reader& reader) : last_choice_(last_choice), reader_(reader) {}

  void FitMessage(const Shape& shape, const Descriptor& type, const Site& around, size_t depth) {
    constexpr size_t kMaxDepth = 32;
    if (!shape.is(Kind::kObject) || shape.message == &type || depth == kMaxDepth ||
        type.well_known_type() != Descriptor::WELLKNOWNTYPE_UNSPECIFIED) {
      return;
    }
    const std::span<const Member> members = reader_.shapes().MembersOf(shape);
    if (!fitted_.emplace(members.data(), &type).second) return;
    const std::vector<const FieldDescriptor*> fields = FieldsOf(type);
    absl::flat_hash_map<std::string, const FieldDescriptor*> by_name;
    for (const FieldDescriptor* field : fields) by_name.emplace(NameOf(*field), field);
    for (const FieldDescriptor* field : fields) {
      if (field->is_extension()) continue;
      by_name.emplace(field->json_name(), field);
      by_name.emplace(field->camelcase_name(), field);
    }
    for (const Member& member : members) {
      if (!member.shape.is_sure && !(member.site && Lasts(*member.site))) continue;
      const Site site = member.site.value_or(around);
      if (const auto found = by_name.find(member.name); found != by_name.end()) {
        FitField(member.shape, *found->second, site, depth + 1);
        continue;
      }
      reader_.findings().Refuse(site, [&] {
        std::vector<std::string> names;
        names.reserve(fields.size());
        for (const FieldDescriptor* field : fields) names.push_back(NameOf(*field));
        const std::string hint = DidYouMean(member.name, names);
        return absl::StrCat("the results have the field ", Code(member.name), ", which ",
                            Code(type.full_name()), " lacks",
                            hint.empty() ? "; leave it out with a map's `keep` or `remove`" : hint);
      });
    }
  }

 private:
  // Whether every record that was there is still among the results.
  bool Lasts(const Site& site) const { return site.step->turn > last_choice_; }

  void FitField(const Shape& shape, const FieldDescriptor& field, const Site& site, size_t depth) {
    if (!field.is_map())
      return FitOne(field.is_repeated() ? shape.Element() : shape, field, site, depth);
    const FieldDescriptor& value = *field.message_type()->map_value();
    if (const std::optional<Shape> others = OthersOf(shape)) FitOne(*others, value, site, depth);
    for (const Member& entry : reader_.shapes().MembersOf(shape))
      FitOne(entry.shape, value, entry.site.value_or(site), depth);
  }

  void FitOne(const Shape& shape, const FieldDescriptor& field, const Site& site, size_t depth) {
    if (field.message_type() != nullptr) FitMessage(shape, *field.message_type(), site, depth);
    if (field.enum_type() == nullptr || shape.literals == nullptr) return;
    for (const Literal& literal : *shape.literals) {
      if (shape.literals->size() == 1 || Lasts(literal.site))
        reader_.CheckName(literal, *field.enum_type());
    }
  }

  size_t last_choice_;
  Reader& reader_;
  absl::flat_hash_set<std::pair<const Member*, const Descriptor*>> fitted_;
};

}  // namespace

void Flow::CheckResults(const Descriptor& type, const Site& site, size_t last_choice) {
  Fitter(last_choice, *this).FitMessage(record_, type, site, 0);
}

}  // namespace sluice::typing
