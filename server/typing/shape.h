// What is known of a value before there is any record.
#pragma once

#include <google/protobuf/descriptor.h>

#include <cstddef>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "record/value.h"
#include "typing/findings.h"

namespace sluice::typing {

using google::protobuf::Descriptor;
using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;

struct Member;

// A text that the pipeline spells out.
struct Literal {
  std::string text;
  Site site;
};

// It allows at least all the values that can occur, and points into the Shapes that made it.
struct Shape {
  static Shape Sure(Kind kind) { return {.kind = kind, .is_sure = true}; }

  bool is(Kind other) const { return kind == other; }
  bool is_known() const { return !is(Kind::kMissing); }
  // That is text, but for a number that has no name.
  bool is_enum() const { return is_known() && enumeration != nullptr; }
  Shape SureOnlyIf(bool condition) const {
    Shape copy = *this;
    copy.is_sure = is_sure && condition;
    return copy;
  }
  Shape Unsure() const { return SureOnlyIf(false); }
  // Of an array.
  Shape Element() const { return is(Kind::kArray) ? *inner : Shape(); }
  // "a number"
  std::string Phrase() const;

  // kMissing if it is not known.
  Kind kind = Kind::kMissing;
  // It is never null or missing.
  bool is_sure = false;
  // The message that it was read from, if no step has changed it. For an object, that gives its
  // members.
  const Descriptor* message = nullptr;
  // If the kind is unknown, only some of its values are of this enum.
  const EnumDescriptor* enumeration = nullptr;
  // An array's elements, or an object's fields other than its members. Null if there are none.
  const Shape* inner = nullptr;
  const std::vector<Member>* members = nullptr;
  // If set, it is one of these.
  const std::vector<Literal>* literals = nullptr;
};

struct Member {
  absl::string_view name;
  Shape shape;
  // Where the pipeline asked for it, unless it only came along with its message.
  std::optional<Site> site;
};

// The names of a field, or nothing for an element's number or a computed key.
using Route = std::span<const std::optional<std::string>>;

// What a record calls the field: its name, or `[full.name]` for an extension.
std::string NameOf(const FieldDescriptor& field);
// Its fields, and then the extensions that its pool knows.
std::vector<const FieldDescriptor*> FieldsOf(const Descriptor& message);

// Makes and owns the shapes of one check. Its work is bounded: once a pipeline has had it make very
// many, every further array and object is unknown.
class Shapes {
 public:
  Shape Of(const Descriptor& message);
  Shape ArrayOf(const Shape& element);
  // `others` is the shape of any further fields.
  Shape ObjectOf(std::vector<Member> members, const std::optional<Shape>& others = std::nullopt);
  Shape TextOf(std::vector<Literal> literals);
  // A copy that lives as long as this.
  absl::string_view Keep(std::string name) { return names_.emplace_back(std::move(name)); }

  std::span<const Member> MembersOf(const Shape& object);
  // Nothing if the value can't have the field.
  std::optional<Shape> Field(const Shape& value, absl::string_view name);
  // What lies at `route`, or nothing if the value can't have that.
  std::optional<Shape> At(const Shape& value, Route route);

  // Allows the values of both.
  Shape Either(const Shape& a, const Shape& b);
  // `whole` with `value` at `route`.
  Shape With(const Shape& whole, Route route, const Shape& value, const std::optional<Site>& site);
  // `whole` without what is at `route`. A name that meets an array goes on in its elements.
  Shape Without(const Shape& whole, Route route);

 private:
  Shape OfField(const FieldDescriptor& field);
  Shape OfOne(const FieldDescriptor& field);
  bool Spend(size_t count);

  size_t spent_ = 0;
  std::deque<Shape> inners_;
  std::deque<std::vector<Member>> members_;
  std::deque<std::vector<Literal>> literals_;
  std::deque<std::string> names_;
  absl::flat_hash_map<const Descriptor*, const std::vector<Member>*> of_messages_;
};

// The shape of an object's fields other than its members, if it can have any.
std::optional<Shape> OthersOf(const Shape& object);

}  // namespace sluice::typing
