#include "typing/expressions.h"

#include <algorithm>
#include <initializer_list>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/json_text.h"

namespace sluice::typing {
namespace {

using Kind = Shape::Kind;
using Type = Syntax::Type;

bool IsOneOf(absl::string_view name, std::initializer_list<absl::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// For a function that gives one kind whatever its arguments. One that isn't here gives unknown.
Kind KindOfResult(absl::string_view function) {
  if (IsOneOf(function, {"lower",         "upper",       "trim",          "substring", "replace",
                         "text",          "extract",     "regex_replace", "join",      "to_json",
                         "type",          "format_time", "phone",         "pad_start", "pad_end",
                         "format_number", "sha256",      "hmac_sha256",   "md5",       "to_base64",
                         "from_base64",   "url_encode",  "url_decode"})) {
    return Kind::kText;
  }
  if (IsOneOf(function, {"length", "index_of", "number", "round", "floor", "ceil", "abs", "sum",
                         "avg", "time", "time_floor", "time_add"})) {
    return Kind::kNumber;
  }
  if (IsOneOf(function, {"contains", "starts_with", "ends_with", "matches", "any", "all", "has",
                         "is_blank"})) {
    return Kind::kBool;
  }
  return Kind::kUnknown;
}

class Walker {
 public:
  Walker(const ExpressionContext& context, Reader& reader)
      : context_(context), reader_(reader), shapes_(reader.shapes()) {}

  Shape Of(const Syntax& node) {
    const Shape shape = Infer(node);
    EnumCodes& enums = reader_.findings().enums();
    if (shape.enumeration != nullptr) {
      enums.push_back({CodeOf(node), shape.enumeration});
    } else if (shape.is(Kind::kUnknown) || shape.literals != nullptr) {
      if (const EnumDescriptor* type = InInput(node).enumeration)
        enums.push_back({CodeOf(node), type, /*may_be_other_text=*/true});
    }
    return shape;
  }

  Shape OfLambda(const Syntax& lambda, const Shape& first, const Shape& second = {}) {
    locals_.push_back({lambda.text, first});
    locals_.push_back({lambda.second_name, second});
    const Shape result = Of(lambda.parts[0]);
    locals_.resize(locals_.size() - 2);
    return result;
  }

 private:
  // What the input had at the path that `node` is, if it is one.
  Shape InInput(const Syntax& node) {
    if (node.type == Type::kRecord) return reader_.input();
    if (node.type == Type::kName && std::ranges::count(locals_, node.text, &Member::name) == 0)
      return shapes_.Field(reader_.input(), node.text).value_or(Shape());
    if (node.type == Type::kIndex && node.parts[1].type == Type::kText)
      return shapes_.Field(InInput(node.parts[0]), node.parts[1].text).value_or(Shape());
    return {};
  }

  Shape Infer(const Syntax& node) {
    switch (node.type) {
      case Type::kKeyword:
        return node.text == "null" ? Shape() : Shape::Sure(Kind::kBool);
      case Type::kNumber:
        return Shape::Sure(Kind::kNumber);
      case Type::kText:
        return shapes_.TextOf({{node.text, SiteOf(node)}});
      case Type::kRecord:
        return context_.record;
      case Type::kParam:
        return node.text == "parent" && reader_.parent() != nullptr ? *reader_.parent() : Shape();
      case Type::kSpread:
        return Of(node.parts[0]).Element();
      case Type::kName:
        return Name(node);
      case Type::kIndex:
        return Index(node);
      case Type::kUnary:
        Of(node.parts[0]);
        return Shape::Sure(node.text == "!" ? Kind::kBool : Kind::kNumber);
      case Type::kBinary:
        return Binary(node);
      case Type::kConditional: {
        Of(node.parts[0]);
        const Shape first = Of(node.parts[1]);
        return shapes_.Either(first, Of(node.parts[2]));
      }
      case Type::kCall:
        return Call(node);
      case Type::kArray:
        return shapes_.ArrayOf(AnyOf(node.parts));
      case Type::kObject:
        return Object(node);
      default:
        return {};
    }
  }

  Site SiteOf(const Syntax& node) const { return reader_.SiteOf(&context_.source).At(node.begin); }

  absl::string_view CodeOf(const Syntax& node) const {
    return absl::string_view(context_.source).substr(node.begin, node.end - node.begin);
  }

  Shape AnyOf(const std::vector<Syntax>& nodes) {
    Shape any;
    for (const Syntax& node : nodes) {
      const Shape shape = Of(node);
      any = &node == nodes.data() ? shape : shapes_.Either(any, shape);
    }
    return any;
  }

  Shape Name(const Syntax& node) {
    const auto local = std::ranges::find(locals_.rbegin(), locals_.rend(),
                                         absl::string_view(node.text), &Member::name);
    if (local != locals_.rend()) return local->shape;
    return reader_.Field(context_.record, "", node.text, SiteOf(node));
  }

  Shape Index(const Syntax& node) {
    const Syntax& parent = node.parts[0];
    const Syntax& key = node.parts[1];
    Shape value = Of(parent);
    if (key.type == Type::kText) {
      while (context_.enters_arrays && value.is(Kind::kArray)) value = value.Element();
      return reader_.Field(value, parent.type == Type::kRecord ? "" : CodeOf(parent), key.text,
                           SiteOf(key));
    }
    Of(key);
    if (value.is(Kind::kArray)) return value.Element().Unsure();
    return shapes_.MembersOf(value).empty() ? OthersOf(value).value_or(Shape()) : Shape();
  }

  Shape Object(const Syntax& node) {
    std::vector<Member> members;
    for (size_t i = 0; i + 1 < node.parts.size(); i += 2) {
      const Syntax& name = node.parts[i];
      const Shape value = Of(node.parts[i + 1]);
      if (name.type == Type::kText) {
        members.push_back({shapes_.Keep(name.text), value, SiteOf(name)});
      } else if (name.type != Type::kSpread) {
        Of(name);
      }
    }
    // A spread or a computed name may add any field, or overwrite one.
    if (members.size() < node.parts.size() / 2) return shapes_.ObjectOf({}, Shape());
    return shapes_.ObjectOf(std::move(members));
  }

  Shape Binary(const Syntax& node) {
    if (node.text == "??") return AnyOf(node.parts);
    if (node.text == "&&" || node.text == "||") {
      AnyOf(node.parts);
      return Shape::Sure(Kind::kBool);
    }
    const Syntax& left = node.parts[0];
    const Syntax& right = node.parts[1];
    const Operand a{Of(left), CodeOf(left)};
    if (node.text == "in") {
      Among(a, right);
      return Shape::Sure(Kind::kBool);
    }
    const Operand b{Of(right), CodeOf(right)};
    if (node.text == "==" || node.text == "!=") {
      reader_.Equate(a, b, SiteOf(node));
      CheckEnumNumber(a, right);
      CheckEnumNumber(b, left);
    } else if (node.text[0] == '<' || node.text[0] == '>') {
      Order(a, b, node);
    } else if (node.text != "+" || a.shape.is(Kind::kNumber) || b.shape.is(Kind::kNumber)) {
      return Shape::Sure(Kind::kNumber);
    } else {
      const bool is_text = a.shape.is(Kind::kText) || b.shape.is(Kind::kText);
      return Shape::Sure(is_text ? Kind::kText : Kind::kUnknown);
    }
    return Shape::Sure(Kind::kBool);
  }

  // A number that the enum has a name for never occurs.
  void CheckEnumNumber(const Operand& value, const Syntax& other) {
    int number = 0;
    if (!value.shape.is(Kind::kEnum) || other.type != Type::kNumber ||
        !absl::SimpleAtoi(other.text, &number)) {
      return;
    }
    const auto* named = value.shape.enumeration->FindValueByNumber(number);
    if (named == nullptr) return;
    reader_.findings().Refuse(SiteOf(other), [&] {
      return absl::StrCat("this compares unlike types: ", Code(value.code), " is ",
                          value.shape.Phrase(), "; for ", number, ", write ",
                          Code(QuoteJson(named->name())));
    });
  }

  void Order(const Operand& a, const Operand& b, const Syntax& node) {
    if (AreUnlike(a.shape, b.shape)) return reader_.Equate(a, b, SiteOf(node));
    reader_.CheckTime(a, b, /*is_equality=*/false);
    reader_.CheckEnum(a.shape, b.shape);
  }

  void Among(const Operand& value, const Syntax& array) {
    if (array.type != Type::kArray) {
      const std::string element = absl::StrCat(CodeOf(array), "[0]");
      return reader_.Equate(value, {Of(array).Element(), element}, SiteOf(array));
    }
    std::vector<Operand> items;
    items.reserve(array.parts.size());
    for (const Syntax& item : array.parts) items.push_back({Of(item), CodeOf(item)});
    const auto is_unlike = [&](const Operand& item) { return AreUnlike(value.shape, item.shape); };
    if (!items.empty() && std::ranges::all_of(items, is_unlike))
      return reader_.Equate(value, items.front(), SiteOf(array.parts.front()));
    for (size_t i = 0; i < items.size(); ++i) {
      if (!is_unlike(items[i])) reader_.Equate(value, items[i], SiteOf(array.parts[i]));
      CheckEnumNumber(value, array.parts[i]);
    }
  }

  Shape Total(const Syntax& node, TotalCall::Type type) {
    using enum TotalCall::Type;
    const ExpressionContext inner{context_.source, *context_.group};
    std::vector<Shape> inputs;
    inputs.reserve(node.parts.size());
    for (const Syntax& part : node.parts) inputs.push_back(Walker(inner, reader_).Of(part));
    switch (type) {
      case kCount:
      case kCountDistinct:
      case kSum:
      case kRank:
        return Shape::Sure(Kind::kNumber);
      case kAvg:
      case kStddev:
      case kMedian:
      case kPercentile:
        return {.kind = Kind::kNumber};
      case kAny:
      case kAll:
        return Shape::Sure(Kind::kBool);
      case kJoin:
        return Shape::Sure(Kind::kText);
      case kList:
        return shapes_.ArrayOf(inputs.front());
      default:
        return inputs.front().Unsure();
    }
  }

  Shape Call(const Syntax& node) {
    const std::string& name = node.text;
    if (context_.group != nullptr && locals_.empty()) {
      if (const auto total = context_.total_scope->TypeOf(node)) return Total(node, *total);
    }
    std::vector<Shape> arguments;
    for (const Syntax& part : node.parts) {
      if (part.type != Type::kLambda) {
        arguments.push_back(Of(part));
        continue;
      }
      const bool takes_elements = arguments.size() == 1 &&
                                  IsOneOf(name, {"map", "filter", "any", "all", "sum", "avg", "min",
                                                 "max", "find", "sort_by", "min_by", "max_by"});
      const Shape element = arguments.empty() ? Shape() : arguments[0].Element();
      arguments.push_back(takes_elements
                              ? OfLambda(part, element, Shape::Sure(Kind::kNumber))
                              : OfLambda(part, {}, name == "reduce" ? element : Shape()));
    }
    if (arguments.empty()) return {};
    const Shape& first = arguments.front();
    if (name == "contains" && first.is(Kind::kArray)) {
      const std::string element = absl::StrCat(CodeOf(node.parts[0]), "[0]");
      reader_.Equate({first.Element(), element}, {arguments.back(), CodeOf(node.parts.back())},
                     SiteOf(node));
    }
    if (name == "map") return shapes_.ArrayOf(arguments.back()).SureOnlyIf(first.is_sure);
    if (IsOneOf(name, {"find", "min_by", "max_by"})) return Selected(first.Element()).Unsure();
    if (IsOneOf(name, {"filter", "distinct", "sort_by", "slice", "reverse"}) &&
        first.is(Kind::kArray))
      return shapes_.ArrayOf(Selected(first.Element())).SureOnlyIf(first.is_sure);
    if (name == "split" || name == "keys") return shapes_.ArrayOf({.kind = Kind::kText}).Unsure();
    if (IsOneOf(name, {"first", "last", "min", "max"}))
      return Selected(arguments.size() == 1 ? first.Element() : arguments.back()).Unsure();
    return {.kind = KindOfResult(name)};
  }

  // Some of the values of that shape. Those that the pipeline made may lack what it gave others.
  static Shape Selected(Shape shape) {
    shape.literals = nullptr;
    return shape.members == nullptr ? shape : Shape();
  }

  const ExpressionContext& context_;
  Reader& reader_;
  Shapes& shapes_;
  std::vector<Member> locals_;
};

}  // namespace

Shape ShapeOfExpression(const Syntax& syntax, const ExpressionContext& context, Reader& reader) {
  return Walker(context, reader).Of(syntax);
}

Shape ShapeOfLambda(const Syntax& lambda, const Shape& argument, const ExpressionContext& context,
                    Reader& reader) {
  return Walker(context, reader).OfLambda(lambda, argument);
}

}  // namespace sluice::typing
