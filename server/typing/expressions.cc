// How a Reader follows an expression.

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/total_calls.h"
#include "record/json/json_text.h"
#include "typing/reader.h"

namespace sluice::typing {
namespace {

using Type = Syntax::Type;

struct ExpressionContext {
  const std::string& source;
  // What its names are fields of.
  Shape record;
  // If set, the expression is a total, whose outermost calls run over records of this shape.
  const Shape* group = nullptr;
  // A name that meets an array goes on in its elements.
  bool enters_arrays = false;
};

class Walker {
 public:
  Walker(const ExpressionContext& context, Reader& reader)
      : context_(context), reader_(reader), shapes_(reader.shapes()) {}

  Shape Of(const Syntax& node) {
    const Shape shape = Infer(node);
    EnumCodes& enums = reader_.findings().enums();
    if (shape.enumeration != nullptr) {
      enums.push_back({CodeOf(node), shape.enumeration});
    } else if (!shape.is_known() || shape.literals != nullptr) {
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
        return Shape::Sure(
            OfKind(node.text == "!" ? Kind::kBool : Kind::kNumber, node.parts[0], node));
      case Type::kBinary:
        return Binary(node);
      case Type::kConditional: {
        OfKind(Kind::kBool, node.parts[0], node);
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

  void Require(bool fits, const Syntax& user, absl::string_view wanted, const Syntax& operand,
               const Shape& shape) {
    reader_.Require(fits || tries_ > 0, CodeOf(user), wanted, {shape, CodeOf(operand)},
                    SiteOf(operand));
  }

  // Follows an operand that must be of that kind, and returns the kind.
  Kind OfKind(Kind kind, const Syntax& operand, const Syntax& user) {
    const Shape shape = Of(operand);
    Require(shape.is(kind), user, KindPhrase(kind), operand, shape);
    return kind;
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
      for (const Syntax& part : node.parts) OfKind(Kind::kBool, part, node);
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
    } else {
      return Arithmetic(a.shape, b.shape, node);
    }
    return Shape::Sure(Kind::kBool);
  }

  Shape Arithmetic(const Shape& a, const Shape& b, const Syntax& node) {
    const auto is_text = [](const Shape& side) { return side.is(Kind::kText) && !side.is_enum(); };
    const bool may_join = node.text == "+" && !a.is(Kind::kNumber) && !b.is(Kind::kNumber);
    const bool joins = may_join && (is_text(a) || is_text(b));
    const Kind kind = joins ? Kind::kText : Kind::kNumber;
    Require(a.is(kind), node, KindPhrase(kind), node.parts[0], a);
    Require(b.is(kind), node, KindPhrase(kind), node.parts[1], b);
    return Shape::Sure(may_join && !joins ? Kind::kMissing : kind);
  }

  // A number that the enum has a name for never occurs.
  void CheckEnumNumber(const Operand& value, const Syntax& other) {
    int number = 0;
    if (!value.shape.is_enum() || other.type != Type::kNumber ||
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

  Shape CallOfTotal(const Syntax& node, const Total& total) {
    const ExpressionContext inner{context_.source, *context_.group};
    std::vector<Shape> inputs;
    inputs.reserve(node.parts.size());
    for (const Syntax& part : node.parts) inputs.push_back(Walker(inner, reader_).Of(part));
    if (total.takes == Total::Takes::kNumbers)
      Require(inputs[0].is(Kind::kNumber), node, "a number", node.parts[0], inputs[0]);
    if (total.gives == Gives::kElements) return shapes_.ArrayOf(inputs[0]);
    Shape result = total.gives == Gives::kElement ? inputs[0] : Given(total.gives);
    result.is_sure = total.is_never_null;
    return result;
  }

  Shape Call(const Syntax& node) {
    if (const Total* total = reader_.trees().TotalAt(CodeOf(node)))
      return CallOfTotal(node, *total);
    const Signature& signature = *FindFunction(node.text);
    std::vector<Shape> arguments;
    arguments.reserve(node.parts.size());
    for (const Syntax& argument : node.parts)
      arguments.push_back(Argument(argument, node, signature, arguments));
    const Shape& first = arguments.front();
    if (node.text == "contains" && first.is(Kind::kArray)) {
      const std::string element = absl::StrCat(CodeOf(node.parts[0]), "[0]");
      reader_.Equate({first.Element(), element}, {arguments.back(), CodeOf(node.parts.back())},
                     SiteOf(node));
    }
    switch (signature.gives) {
      case Gives::kElement:
        return Selected(first.Element()).Unsure();
      case Gives::kElements:
        if (!first.is(Kind::kArray)) return {};
        return shapes_.ArrayOf(Selected(first.Element())).SureOnlyIf(first.is_sure);
      case Gives::kResult:
        return Selected(arguments.size() == 1 ? first.Element() : arguments.back()).Unsure();
      case Gives::kResults:
        return shapes_.ArrayOf(arguments.back()).SureOnlyIf(first.is_sure);
      default:
        return Given(signature.gives).Unsure();
    }
  }

  // Of the argument that follows the `earlier` ones.
  Shape Argument(const Syntax& argument, const Syntax& call, const Signature& signature,
                 const std::vector<Shape>& earlier) {
    if (argument.type == Type::kLambda) {
      // Straight after its array, it gets an element and its index. Otherwise the element is
      // second.
      const Shape element = earlier.front().Element();
      return earlier.size() == 1 ? OfLambda(argument, element, Shape::Sure(Kind::kNumber))
                                 : OfLambda(argument, {}, element);
    }
    const Signature::Parameter& parameter = signature.ParameterAt(earlier.size());
    const int tries = parameter.type == "expression" ? 1 : 0;
    tries_ += tries;
    const Shape shape = Of(argument);
    tries_ -= tries;
    Require(parameter.Accepts(shape.kind), call, TypePhrase(parameter.type), argument, shape);
    return shape;
  }

  // For a result that doesn't depend on the arguments.
  Shape Given(Gives gives) {
    switch (gives) {
      case Gives::kText:
        return {.kind = Kind::kText};
      case Gives::kNumber:
        return {.kind = Kind::kNumber};
      case Gives::kBoolean:
        return {.kind = Kind::kBool};
      case Gives::kArray:
        return shapes_.ArrayOf({});
      case Gives::kTexts:
        return shapes_.ArrayOf({.kind = Kind::kText});
      case Gives::kObject:
        return shapes_.ObjectOf({}, Shape());
      default:
        return {};
    }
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
  // How many calls of `try` are around, where an operand of the wrong type may be meant.
  int tries_ = 0;
};

}  // namespace

Shape Reader::Expression(const std::string& source, const Shape& record, const Shape* group) {
  const Syntax* const tree = trees_.Find(source);
  return tree == nullptr ? Shape() : Walker({source, record, group}, *this).Of(*tree);
}

Shape Reader::Lambda(const std::string& source, const Shape& argument, const Shape& record) {
  return Walker({source, record}, *this)
      .OfLambda(*trees_.Find(source, /*is_lambda=*/true), argument);
}

Shape Reader::ThroughArrays(const std::string& source, const Shape& record) {
  if (IsQuery(source)) return Query(source, record, /*enters_arrays=*/true);
  return Walker({source, record, nullptr, /*enters_arrays=*/true}, *this).Of(*trees_.Find(source));
}

}  // namespace sluice::typing
