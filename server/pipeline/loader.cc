#include "pipeline/loader.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "pipeline/names.h"
#include "pipeline/octomesh.h"
#include "pipeline/yaml.h"
#include "re2/re2.h"
#include "record/unicode.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;
using FieldType = pb::FieldDescriptor;

// A node, or one of the comma-separated parts of a scalar.
struct Piece {
  // NOLINTNEXTLINE(google-explicit-constructor): a whole node is the usual piece.
  Piece(YamlPtr whole) : node(std::move(whole)), text(node->text) {}
  Piece(YamlPtr scalar, absl::string_view part) : node(std::move(scalar)), text(part) {}

  const Yaml* operator->() const { return node.get(); }

  YamlPtr node;
  absl::string_view text;
};

// Splits at the commas that are outside brackets and quotes.
std::vector<Piece> SplitAtCommas(const Piece& scalar) {
  const absl::string_view text = scalar.text;
  std::vector<Piece> parts;
  size_t begin = 0;
  int depth = 0;
  char quote = '\0';
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : '\0';
    if (at == text.size() || (c == ',' && quote == '\0' && depth == 0)) {
      const absl::string_view part = absl::StripAsciiWhitespace(text.substr(begin, at - begin));
      if (!part.empty()) parts.emplace_back(scalar.node, part);
      begin = at + 1;
    } else if (quote != '\0') {
      if (c == '\\' && at + 1 < text.size()) ++at;
      if (c == quote) quote = '\0';
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else {
      depth += static_cast<int>(c == '(' || c == '[' || c == '{') -
               static_cast<int>(c == ')' || c == ']' || c == '}');
    }
  }
  return parts;
}

// Whether `mapping` is protobuf's own JSON for `type`, where it could also be data or names.
bool IsCanonical(const Yaml& mapping, const pb::Descriptor& type) {
  const auto field_of = [&](const auto& entry) { return FindField(type, entry.first->text); };
  if (!mapping.is_map() || !std::ranges::all_of(mapping.entries, field_of)) return false;
  if (type.oneof_decl_count() > 0) return mapping.entries.size() == 1;
  // A shape has an expression, or else a list of other shapes.
  const bool is_shape = &type == v1::NamedShape::descriptor();
  return std::ranges::any_of(mapping.entries, [&](const auto& entry) {
    return field_of(entry) == type.field(0) ||
           (is_shape && field_of(entry)->is_repeated() && entry.second->is_list());
  });
}

// Whether the mapping after a step that takes users' own names is protobuf's JSON after all: the
// step's one field, with a list of messages.
bool IsCanonicalList(const Yaml& mapping, const pb::Descriptor& type) {
  if (mapping.entries.size() != 1 || FindField(type, mapping.entries[0].first->text) == nullptr)
    return false;
  const std::vector<YamlPtr>& items = mapping.entries[0].second->items;
  return !items.empty() && std::ranges::all_of(items, [&](const YamlPtr& item) {
    return IsCanonical(*item, *type.field(0)->message_type());
  });
}

// Cuts a `desc` or `asc`, and a `nulls first` or `nulls last`, from the end of a sort's key.
absl::string_view TakeDirection(absl::string_view key, v1::SortKey& message) {
  // The word is a field if it follows an operator.
  static const LazyRE2 kDirected = {
      R"((?is)(.*?[^\s\-+*/%<>=!&|?:.,(\[{])(?:\s+(?:asc|ascending|(desc|descending)))?)"
      R"((?:\s+nulls\s+(?:last|(first)))?\s*)"};
  static const LazyRE2 kEndsInOperator = {R"((?:^|\s)(?:and|or|not|in)$)"};
  std::string expression;
  std::string descending;
  std::string nulls_first;
  if (!RE2::FullMatch(std::string(key), *kDirected, &expression, &descending, &nulls_first) ||
      RE2::PartialMatch(expression, *kEndsInOperator))
    return key;
  if (!descending.empty()) message.set_descending(true);
  if (!nulls_first.empty()) message.set_nulls_first(true);
  return key.substr(0, expression.size());
}

class Loader {
 public:
  explicit Loader(Source& source) : source_(source) {}

  absl::Status Message(const Piece& piece, pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    source_.Remember(&message, {piece->offset});
    const bool is_value = &type == v1::Value::descriptor();
    if ((is_value || &type == v1::Record::descriptor()) &&
        (in_data_ || !IsCanonical(*piece.node, type))) {
      RETURN_IF_ERROR(RefuseUnwritten(piece.node));
      if (is_value) {
        Data(*piece.node, static_cast<v1::Value&>(message));
      } else if (piece->is_map()) {
        Data(*piece.node, static_cast<v1::Record&>(message));
      } else {
        return Refuse(piece,
                      "a table's row must be an object, such as `{sku: A7, price: 4}`; a file is "
                      "sent with the call, or by --table");
      }
      return absl::OkStatus();
    }
    if (piece->is_null() || (piece->is_map() && piece->entries.empty()))
      RETURN_IF_ERROR(RefuseIfMistaken(piece, type));
    if (piece->is_map() && TakesOwnNames(type) && !IsCanonicalList(*piece.node, type))
      return Field(piece, message, *type.field(0));
    if (piece->is_map()) return Fields(*piece.node, message);
    if (piece->is_null()) return absl::OkStatus();
    if (&type == v1::Step::descriptor()) return OperationAlone(piece, message);
    if (type.field_count() == 0) return Refuse(piece, "this takes no settings");
    if (&type == v1::FlattenStep::descriptor() &&
        (piece->is_list() || HasLetterOrDigit(piece.text))) {
      return Refuse(piece,
                    "`flatten` works on the whole record, and a value after it is the separator; "
                    "write `- flatten`, `flatten: {fields: …}` or `flatten: {separator: …}`");
    }
    return Field(piece, message, *type.field(0));
  }

 private:
  absl::Status Refuse(const Piece& piece, absl::string_view message) const {
    return source_.FailureAt(piece->offset,
                             absl::StrCat(step_, step_.empty() ? "" : ": ", message));
  }

  // For a step without settings, whose name may have misled its writer.
  absl::Status RefuseIfMistaken(const Piece& piece, const pb::Descriptor& type) const {
    const std::string advice = AdviseOnOtherMeaning(type);
    if (advice.empty()) return absl::OkStatus();
    return Refuse(piece, absl::StrCat(Code(type.field(0)->name()), " is required", advice));
  }

  // YAML reads `{price: 1,50}` as two fields, and `color: #fff` as a comment.
  absl::Status RefuseUnwritten(const YamlPtr& node) const {
    if (node->is_null() && node->text.empty()) {
      return Refuse(node, "a value is missing; write `null`, or quote a text that has `,` or `#`");
    }
    for (const YamlPtr& item : node->items) RETURN_IF_ERROR(RefuseUnwritten(item));
    for (const auto& [key, value] : node->entries) RETURN_IF_ERROR(RefuseUnwritten(value));
    return absl::OkStatus();
  }

  static void Data(const Yaml& node, v1::Record& record) {
    for (const auto& [key, value] : node.entries) {
      v1::NamedValue& field = *record.add_fields();
      field.set_name(key->text);
      Data(*value, *field.mutable_value());
    }
  }

  static void Data(const Yaml& node, v1::Value& value) {
    if (node.is_map()) {
      Data(node, *value.mutable_record_value());
    } else if (node.is_list()) {
      v1::ValueList& list = *value.mutable_list_value();
      for (const YamlPtr& item : node.items) Data(*item, *list.add_values());
    } else if (node.is_text()) {
      value.set_string_value(node.text);
    } else if (node.is_null()) {
      value.set_null_value(pb::NULL_VALUE);
    } else if (node.text == "true" || node.text == "false") {
      value.set_bool_value(node.text == "true");
    } else {
      value.set_decimal_value(node.text);
    }
  }

  absl::Status OperationAlone(const Piece& piece, pb::Message& step) {
    if (!piece->is_scalar()) return Refuse(piece, "a step can't be a list");
    const FieldType* field = FindField(*step.GetDescriptor(), piece.text);
    if (field == nullptr || field->message_type() == nullptr) {
      return Refuse(piece, ExplainUnknownField(*step.GetDescriptor(), piece.text, nullptr));
    }
    source_.Remember(step.GetReflection()->MutableMessage(&step, field), {piece->offset});
    return RefuseIfMistaken(piece, *field->message_type());
  }

  absl::Status Fields(const Yaml& mapping, pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    absl::flat_hash_set<const FieldType*> seen;
    for (const auto& [key, value] : mapping.entries) {
      const FieldType* field = FindField(type, key->text);
      if (field == nullptr) return Refuse(key, ExplainUnknownField(type, key->text, &mapping));
      if (!seen.insert(field).second)
        return Refuse(key, absl::StrCat(Code(field->name()), " is repeated"));
      const pb::OneofDescriptor* oneof = field->real_containing_oneof();
      if (oneof != nullptr && message.GetReflection()->HasOneof(message, oneof)) {
        return Refuse(key, absl::StrCat("a step has one operation; start a new step with `- ",
                                        field->name(), ":`"));
      }
      // The default might not be what was meant.
      const bool is_setting = field->is_repeated() || field->message_type() == nullptr;
      if (is_setting && value->is_null() && value->text.empty() &&
          &type != v1::Pipeline::descriptor()) {
        return Refuse(
            key, absl::StrCat(Code(field->name()), " has no value; give it one, or leave it out"));
      }
      // Null leaves a field out, as in protobuf's JSON, but a message is then there with its
      // defaults.
      if (is_setting && value->is_null() && oneof == nullptr) continue;
      RETURN_IF_ERROR(Field(value, message, *field));
      if (field->full_name() == "sluice.v1.MapStep.keep" &&
          message.GetReflection()->FieldSize(message, field) == 0) {
        return Refuse(key,
                      "`keep` lists no field; list those to keep, or leave it out to keep all");
      }
      if (oneof != nullptr && field->message_type() != nullptr) {
        source_.Remember(&message.GetReflection()->GetMessage(message, field), {key->offset});
      }
    }
    return absl::OkStatus();
  }

  absl::Status Field(const Piece& piece, pb::Message& message, const FieldType& field) {
    if (TakesListAsArray(field)) return ArrayExpression(piece, message, field);
    if (!field.is_repeated()) return Item(piece, message, field);
    if (piece->is_map()) return Element(piece, message, field, /*in_list=*/false);
    for (const YamlPtr& item : piece->items)
      RETURN_IF_ERROR(Element(item, message, field, /*in_list=*/true));
    for (const Piece& part : SplitAtCommas(piece))
      RETURN_IF_ERROR(Element(part, message, field, /*in_list=*/true));
    return absl::OkStatus();
  }

  // Sets a field that holds one expression. A list of several becomes `[a, b]`.
  absl::Status ArrayExpression(const Piece& piece, pb::Message& message, const FieldType& field) {
    std::vector<Piece> parts = SplitAtCommas(piece);
    parts.insert(parts.end(), piece->items.begin(), piece->items.end());
    for (const Piece& part : parts) {
      if (parts.size() == 1 || !part->is_scalar()) return Item(part, message, field);
    }
    if (parts.empty()) return Item(piece, message, field);
    const auto array = std::make_shared<Yaml>(Yaml{.offset = piece->offset, .quoted = true});
    for (const Piece& part : parts)
      absl::StrAppend(&array->text, array->text.empty() ? "[" : ", ", part.text);
    array->text += ']';
    return Item(YamlPtr(array), message, field);
  }

  absl::Status Element(const Piece& piece, pb::Message& message, const FieldType& field,
                       bool in_list) {
    const pb::Descriptor* type = field.message_type();
    if (type == v1::Step::descriptor()) {
      const auto is_operation = [&](const auto& entry) {
        const FieldType* operation = FindField(*type, entry.first->text);
        return operation != nullptr && operation->message_type() != nullptr;
      };
      const auto operation = std::ranges::find_if(piece->entries, is_operation);
      const std::string outer_number = number_;
      absl::StrAppend(&number_, number_.empty() ? "" : ".",
                      message.GetReflection()->FieldSize(message, &field) + 1);
      const std::string outer_step = std::exchange(
          step_,
          StepPhrase(number_, operation == piece->entries.end() ? "" : operation->first->text));
      RETURN_IF_ERROR(Item(piece, message, field));
      number_ = outer_number;
      step_ = outer_step;
      return absl::OkStatus();
    }
    if (type == nullptr || !IsNamed(*type) || !piece->is_map() ||
        (in_list && IsCanonical(*piece.node, *type))) {
      return Item(piece, message, field);
    }
    if (in_list && piece->entries.size() > 1 && type != v1::NamedShape::descriptor() &&
        TakesOwnNames(*message.GetDescriptor())) {
      return Refuse(piece, "each entry is a name and its condition, as in `large: total > 100`");
    }
    const bool was_in_data = std::exchange(in_data_, true);
    for (const auto& [key, value] : piece->entries) {
      pb::Message& named = *message.GetReflection()->AddMessage(&message, &field);
      source_.Remember(&named, {key->offset});
      RETURN_IF_ERROR(Item(key, named, *type->FindFieldByName("name")));
      if (type == v1::NamedShape::descriptor()) {
        // `{id, name}` is short for `{id: id, name: name}`.
        const bool is_alone = value->is_null() && value->text.empty();
        RETURN_IF_ERROR(Shape(is_alone ? key : value, static_cast<v1::NamedShape&>(named)));
      } else if (value->is_map() && field.full_name() == "sluice.v1.MapStep.set") {
        return Refuse(value, absl::StrCat(Code(key->text),
                                          " takes an expression, not a mapping; "
                                          "write a nested shape with the step `select`, set ",
                                          Code(key->text + ".NAME"),
                                          ", or put the `{…}` in 'single quotes'"));
      } else {
        RETURN_IF_ERROR(Item(value, named, *type->field(0), key->text));
      }
    }
    in_data_ = was_in_data;
    return absl::OkStatus();
  }

  absl::Status Shape(const YamlPtr& node, v1::NamedShape& shape) {
    const pb::Descriptor& type = *v1::NamedShape::descriptor();
    if (node->is_scalar()) return Item(node, shape, *type.field(0));
    if (node->entries.empty() && node->items.empty())
      shape.set_expression(node->is_map() ? "{}" : "[]");
    for (const YamlPtr& item : node->items) {
      v1::NamedShape& element = *shape.add_items();
      source_.Remember(&element, {item->offset});
      RETURN_IF_ERROR(Shape(item, element));
    }
    if (!node->is_map()) return absl::OkStatus();
    return Element(node, shape, *type.FindFieldByName("fields"), /*in_list=*/false);
  }

  // Sets a singular field, or adds to a repeated one. `name` is what the file calls it, if that is
  // not the field's own.
  absl::Status Item(const Piece& piece, pb::Message& message, const FieldType& field,
                    absl::string_view name = "") {
    const pb::Reflection& reflection = *message.GetReflection();
    if (field.message_type() != nullptr) {
      return Message(piece, *(field.is_repeated() ? reflection.AddMessage(&message, &field)
                                                  : reflection.MutableMessage(&message, &field)));
    }
    if (!piece->is_scalar()) {
      return Refuse(
          piece,
          absl::StrCat(
              Code(name.empty() ? field.name() : name), " takes one value, not a ",
              piece->is_list() ? "list" : "mapping",
              "; put an expression that starts with a bracket or has `: ` in 'single quotes'"));
    }
    if (field.cpp_type() != FieldType::CPPTYPE_STRING) return Scalar(piece, message, field);
    const std::string* stored = nullptr;
    if (field.is_repeated()) {
      reflection.AddString(&message, &field, std::string(piece.text));
      stored = &reflection.GetRepeatedStringReference(
          message, &field, reflection.FieldSize(message, &field) - 1, nullptr);
    } else {
      const bool is_sort_key = &field == v1::SortKey::descriptor()->field(0);
      reflection.SetString(
          &message, &field,
          std::string(is_sort_key ? TakeDirection(piece.text, static_cast<v1::SortKey&>(message))
                                  : piece.text));
      stored = &reflection.GetStringReference(message, &field, nullptr);
    }
    source_.Remember(stored, {piece->offset,
                              {piece.node, &piece->text},
                              static_cast<size_t>(piece.text.data() - piece->text.data())});
    return absl::OkStatus();
  }

  absl::Status Scalar(const Piece& piece, pb::Message& message, const FieldType& field) const {
    const pb::Reflection& reflection = *message.GetReflection();
    const std::string word = absl::AsciiStrToLower(piece.text);
    const auto wrong = [&](absl::string_view wanted) {
      return Refuse(
          piece, absl::StrCat(Code(field.name()), " must be ", wanted, ", not ", Code(piece.text)));
    };
    if (field.cpp_type() == FieldType::CPPTYPE_BOOL) {
      if (word != "true" && word != "false") return wrong("true or false");
      reflection.SetBool(&message, &field, word == "true");
    } else if (field.cpp_type() == FieldType::CPPTYPE_ENUM) {
      const pb::EnumValueDescriptor* value =
          piece->is_null() ? field.enum_type()->value(0) : FindEnumValue(*field.enum_type(), word);
      if (value == nullptr) return Refuse(piece, ExplainUnknownValue(field, piece.text));
      reflection.SetEnum(&message, &field, value);
    } else if (uint64_t count = 0; field.cpp_type() == FieldType::CPPTYPE_UINT64) {
      if (!absl::SimpleAtoi(word, &count)) return wrong("a whole number, 0 or more");
      reflection.SetUInt64(&message, &field, count);
    } else if (int64_t whole = 0; field.cpp_type() == FieldType::CPPTYPE_INT64) {
      if (!absl::SimpleAtoi(word, &whole)) return wrong("a whole number");
      reflection.SetInt64(&message, &field, whole);
    } else {
      double number = 0;
      if (!absl::SimpleAtod(word, &number)) return wrong("a number");
      reflection.SetDouble(&message, &field, number);
    }
    return absl::OkStatus();
  }

  Source& source_;
  // Of the step that is being read.
  std::string number_;
  std::string step_;
  // Under a name in a mapping, where protobuf's own JSON never stands.
  bool in_data_ = false;
};

void AddScalars(const YamlPtr& node, std::vector<Source::Origin>& scalars) {
  if (node->is_scalar() && !node->is_null()) scalars.push_back({node->offset, {node, &node->text}});
  for (const YamlPtr& item : node->items) AddScalars(item, scalars);
  for (const auto& [key, value] : node->entries) AddScalars(value, scalars);
}

std::vector<Source::Origin> DefaultsOfParams(const Yaml& root) {
  std::vector<Source::Origin> scalars;
  if (const YamlPtr params = root.Find("params")) AddScalars(params, scalars);
  return scalars;
}

}  // namespace

absl::Status LoadPipeline(Source& source, const Limits& limits, v1::Pipeline& pipeline) {
  // Which parameters are an HMAC's key shows only once the pipeline has compiled.
  const std::string& text = source.text();
  const bool may_have_secrets = absl::StrContains(text, "hmac");
  if (const size_t params = text.find("params"); may_have_secrets && params != std::string::npos)
    source.HideLines(params, text.find("\nsteps:", text.rfind("params:")));
  Charge room;
  ASSIGN_OR_RETURN(YamlPtr root, ParseYaml(source, limits, room));
  if (may_have_secrets) source.HideOnly(DefaultsOfParams(*root));
  ASSIGN_OR_RETURN(root, TranslateOctoMesh(root, source));
  return Loader(source).Message(root, pipeline);
}

absl::Status RefuseUnknownFields(const pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  const auto refuse = [&](absl::string_view what) {
    return Failure(ProblemKind::kPipeline,
                   absl::StrCat("the pipeline's ", Code(message.GetDescriptor()->name()), " has ",
                                what, ", which this version of Sluice doesn't know"));
  };
  if (const pb::UnknownFieldSet& unknown = reflection.GetUnknownFields(message); !unknown.empty()) {
    return refuse(absl::StrCat("field number ", unknown.field(0).number()));
  }
  std::vector<const FieldType*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldType* field : fields) {
    if (field->enum_type() != nullptr) {
      const int number = reflection.GetEnumValue(message, field);
      if (field->enum_type()->FindValueByNumber(number) == nullptr)
        return refuse(absl::StrCat(Code(field->name()), " = ", number));
    }
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated())
      RETURN_IF_ERROR(RefuseUnknownFields(reflection.GetMessage(message, field)));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      RETURN_IF_ERROR(RefuseUnknownFields(reflection.GetRepeatedMessage(message, field, i)));
    }
  }
  return absl::OkStatus();
}

std::string StepPhrase(absl::string_view number, absl::string_view name) {
  return absl::StrCat("step ", number,
                      name.empty() ? "" : absl::StrCat(" (", Printable(Shorten(name, 60)), ")"));
}

std::pair<std::string, std::string> NameStep(const v1::Step& step, absl::string_view number,
                                             absl::string_view table) {
  const auto* operation = v1::Step::descriptor()->FindFieldByNumber(step.operation_case());
  const std::string& name =
      !step.name().empty() || operation == nullptr ? step.name() : operation->name();
  return {Shorten(absl::StrCat(table, table.empty() ? "" : "/", number, ":", name), 100),
          absl::StrCat(table.empty() ? "" : absl::StrCat("table ", Code(table), ", "),
                       StepPhrase(number, name))};
}

}  // namespace sluice
