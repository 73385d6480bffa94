#include "typing/shape.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"

namespace sluice::typing {
namespace {

// Members are searched one by one, so an object with more is left unknown.
constexpr int kMaxMembers = 2000;
constexpr size_t kMaxParts = 100'000;

}  // namespace

std::string Shape::Phrase() const {
  if (is_enum()) return absl::StrCat("the name of a ", Code(enumeration->full_name()));
  return is_known() ? std::string(KindPhrase(kind)) : "a value";
}

std::string NameOf(const FieldDescriptor& field) {
  return field.is_extension() ? absl::StrCat("[", field.PrintableNameForExtension(), "]")
                              : field.name();
}

std::vector<const FieldDescriptor*> FieldsOf(const Descriptor& message) {
  std::vector<const FieldDescriptor*> fields;
  fields.reserve(message.field_count());
  for (int i = 0; i < message.field_count(); ++i) fields.push_back(message.field(i));
  message.file()->pool()->FindAllExtensions(&message, &fields);
  return fields;
}

std::optional<Shape> OthersOf(const Shape& object) {
  if (!object.is_known()) return Shape();
  if (!object.is(Kind::kObject) || object.inner == nullptr) return std::nullopt;
  return object.inner->Unsure();
}

bool Shapes::Spend(size_t count) { return (spent_ += count + 1) <= kMaxParts; }

Shape Shapes::Of(const Descriptor& message) {
  switch (message.well_known_type()) {
    case Descriptor::WELLKNOWNTYPE_UNSPECIFIED:
      if (message.field_count() > kMaxMembers) return {};
      return {.kind = Kind::kObject, .is_sure = true, .message = &message};
    case Descriptor::WELLKNOWNTYPE_TIMESTAMP:
      return {.kind = Kind::kText, .is_sure = true, .message = &message};
    case Descriptor::WELLKNOWNTYPE_DURATION:
    case Descriptor::WELLKNOWNTYPE_DOUBLEVALUE:
    case Descriptor::WELLKNOWNTYPE_FLOATVALUE:
    case Descriptor::WELLKNOWNTYPE_INT64VALUE:
    case Descriptor::WELLKNOWNTYPE_UINT64VALUE:
    case Descriptor::WELLKNOWNTYPE_INT32VALUE:
    case Descriptor::WELLKNOWNTYPE_UINT32VALUE:
      return Shape::Sure(Kind::kNumber);
    case Descriptor::WELLKNOWNTYPE_STRINGVALUE:
    case Descriptor::WELLKNOWNTYPE_BYTESVALUE:
      return Shape::Sure(Kind::kText);
    case Descriptor::WELLKNOWNTYPE_BOOLVALUE:
      return Shape::Sure(Kind::kBool);
    case Descriptor::WELLKNOWNTYPE_STRUCT:
    case Descriptor::WELLKNOWNTYPE_ANY:
      return ObjectOf({}, Shape());
    case Descriptor::WELLKNOWNTYPE_LISTVALUE:
      return ArrayOf({});
    default:
      return {};
  }
}

Shape Shapes::OfOne(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Of(*field.message_type());
    case FieldDescriptor::CPPTYPE_ENUM:
      if (field.enum_type()->full_name() == "google.protobuf.NullValue") return {};
      return {.kind = Kind::kText, .is_sure = true, .enumeration = field.enum_type()};
    case FieldDescriptor::CPPTYPE_STRING:
      return Shape::Sure(Kind::kText);
    case FieldDescriptor::CPPTYPE_BOOL:
      return Shape::Sure(Kind::kBool);
    default:
      return Shape::Sure(Kind::kNumber);
  }
}

Shape Shapes::OfField(const FieldDescriptor& field) {
  if (field.is_map()) return ObjectOf({}, OfOne(*field.message_type()->map_value()));
  if (field.is_repeated()) return ArrayOf(OfOne(field)).SureOnlyIf(!field.is_extension());
  return OfOne(field).SureOnlyIf(field.is_required() || !field.has_presence());
}

Shape Shapes::ArrayOf(const Shape& element) {
  if (!Spend(1)) return {};
  return {.kind = Kind::kArray, .is_sure = true, .inner = &inners_.emplace_back(element)};
}

Shape Shapes::ObjectOf(std::vector<Member> members, const std::optional<Shape>& others) {
  if (!Spend(members.size()) || members.size() > kMaxMembers) return {};
  return {.kind = Kind::kObject,
          .is_sure = true,
          .inner = others ? &inners_.emplace_back(*others) : nullptr,
          .members = &members_.emplace_back(std::move(members))};
}

Shape Shapes::TextOf(std::vector<Literal> literals) {
  Shape text = Shape::Sure(Kind::kText);
  size_t parts = 0;
  for (const Literal& literal : literals) parts += 1 + literal.text.size() / sizeof(Member);
  if (Spend(parts)) text.literals = &literals_.emplace_back(std::move(literals));
  return text;
}

std::span<const Member> Shapes::MembersOf(const Shape& object) {
  if (!object.is(Kind::kObject)) return {};
  if (object.members != nullptr) return *object.members;
  const std::vector<Member>*& known = of_messages_[object.message];
  if (known == nullptr) {
    std::vector<Member>& members = members_.emplace_back();
    for (const FieldDescriptor* field : FieldsOf(*object.message))
      members.push_back({Keep(NameOf(*field)), OfField(*field)});
    known = &members;
  }
  return *known;
}

std::optional<Shape> Shapes::Field(const Shape& value, absl::string_view name) {
  for (const Member& member : MembersOf(value)) {
    if (member.name == name) return member.shape.SureOnlyIf(value.is_sure);
  }
  return OthersOf(value);
}

std::optional<Shape> Shapes::At(const Shape& value, Route route) {
  if (route.empty()) return value;
  const std::optional<std::string>& name = route.front();
  const std::optional<Shape> next = name ? Field(value, *name) : value.Element().Unsure();
  return next ? At(*next, route.subspan(1)) : std::nullopt;
}

Shape Shapes::Either(const Shape& a, const Shape& b) {
  const bool is_sure = a.is_sure && b.is_sure;
  if (a.enumeration != nullptr && b.enumeration != nullptr && a.enumeration != b.enumeration)
    return {.is_sure = is_sure};
  if (a.kind != b.kind || a.enumeration != b.enumeration)
    return {.is_sure = is_sure, .enumeration = a.enumeration ? a.enumeration : b.enumeration};
  if (a.message == b.message && a.inner == b.inner && a.members == b.members &&
      a.literals == b.literals) {
    return a.SureOnlyIf(is_sure);
  }
  if (a.is(Kind::kArray)) return ArrayOf({}).SureOnlyIf(is_sure);
  if (a.is(Kind::kObject)) return ObjectOf({}, Shape()).SureOnlyIf(is_sure);
  if (a.literals == nullptr || b.literals == nullptr)
    return {.kind = a.kind, .is_sure = is_sure, .enumeration = a.enumeration};
  std::vector<Literal> both = *a.literals;
  both.insert(both.end(), b.literals->begin(), b.literals->end());
  return TextOf(std::move(both)).SureOnlyIf(is_sure);
}

Shape Shapes::With(const Shape& whole, Route route, const Shape& value,
                   const std::optional<Site>& site) {
  if (route.empty()) return value;
  const std::optional<std::string>& name = route.front();
  if (!name || (whole.is_known() && !whole.is(Kind::kObject))) return {};
  std::vector<Member> members;
  // If the object wasn't there, it now has only the new field.
  for (const Member& member : MembersOf(whole))
    members.push_back({member.name, member.shape.SureOnlyIf(whole.is_sure), member.site});
  auto member = std::ranges::find(members, absl::string_view(*name), &Member::name);
  if (member == members.end())
    member = members.insert(member, {Keep(*name), OthersOf(whole).value_or(ObjectOf({}).Unsure())});
  member->shape = With(member->shape, route.subspan(1), value, site);
  member->site = site;
  return ObjectOf(std::move(members), OthersOf(whole)).SureOnlyIf(whole.is_sure || value.is_sure);
}

Shape Shapes::Without(const Shape& whole, Route route) {
  const std::optional<std::string>& name = route.front();
  if (whole.is(Kind::kArray)) {
    // Arrays inside arrays may nest deeper than the stack.
    const bool goes_on = name && !whole.Element().is(Kind::kArray);
    return ArrayOf(goes_on ? Without(whole.Element(), route) : Shape()).SureOnlyIf(whole.is_sure);
  }
  if (!whole.is(Kind::kObject)) return whole;
  if (!name) return {};
  const std::span<const Member> before = MembersOf(whole);
  std::vector<Member> members(before.begin(), before.end());
  std::optional<Shape> others = OthersOf(whole);
  const auto member = std::ranges::find(members, absl::string_view(*name), &Member::name);
  if (member == members.end()) {
    if (others && route.size() > 1) others = Shape();
  } else if (route.size() == 1) {
    members.erase(member);
  } else {
    member->shape = Without(member->shape, route.subspan(1));
  }
  return ObjectOf(std::move(members), others).SureOnlyIf(whole.is_sure);
}

}  // namespace sluice::typing
