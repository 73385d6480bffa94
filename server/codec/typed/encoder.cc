#include <google/protobuf/wire_format_lite.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "codec/list_decoder.h"
#include "codec/typed/dialects.h"
#include "codec/typed/typed.h"
#include "record/expand.h"
#include "record/numbers/doubles.h"

namespace sluice {
namespace {

// The writing of one record. Each method appends, and is false if it has found a fault.
template <typename Dialect>
class Writer {
 public:
  Writer(const CodecTools& tools, Buffer& out) : tools_(tools), out_(out) {}

  absl::Status Record(Value record) {
    if (record.depth() > kMaxTypedDepth) {
      return absl::InvalidArgumentError(
          absl::StrCat("the record nests more than ", kMaxTypedDepth,
                       " levels deep, which only the JSON encodings can hold"));
    }
    const Arena::Scope scope(tools_.arena);
    const size_t before = out_.size();
    if (Dialect::kIsStruct ? Nested(kElementTag, record) : List(kElementTag, record))
      return absl::OkStatus();
    out_.Truncate(before);
    return absl::InvalidArgumentError(fault_);
  }

 private:
  static bool IsOwn(SourceBytes source) {
    return source.format == &Dialect::format() && !source.bytes.empty();
  }

  Value Decoded(Value value) const {
    return value.is_deferred() ? Expand(value, FieldSet::Whole(), tools_.parser, tools_.arena)
                               : value;
  }

  void Bytes(uint32_t tag, absl::string_view bytes) {
    out_.Append(static_cast<char>(tag));
    out_.AppendPart(bytes);
  }

  bool Nested(uint32_t tag, Value value) {
    return AppendNested(tag, out_, [&] { return Message(value); });
  }

  bool Message(Value value) {
    if (value.is_container())
      return List(value.is_array() ? Dialect::kArray : Dialect::kObject, value);
    if (IsOwn(value.source())) {
      out_.Append(value.source().bytes);
      return true;
    }
    value = Decoded(value);
    if (value.is_text()) return Text(Dialect::kText, value);
    if (value.is_number()) return Number(value);
    out_.Append(value.is_bool() ? Dialect::kBool : Dialect::kNull);
    out_.Append(value.is_true() ? 1 : 0);
    return true;
  }

  bool List(uint32_t tag, Value container) {
    if (IsOwn(container.source())) {
      Bytes(tag, container.source().bytes);
      return true;
    }
    container = Decoded(container);
    return AppendNested(tag, out_, [&] {
      const size_t copied = IsOwn(container.start()) ? container.source_fields() : 0;
      if (copied > 0) out_.Append(container.start().bytes);
      return std::ranges::all_of(container.items(),
                                 [&](Value item) { return Nested(kElementTag, item); }) &&
             std::ranges::all_of(container.fields().subspan(copied), [&](const Field& field) {
               return AppendNested(kElementTag, out_, [&] { return Entry(field); });
             });
    });
  }

  // In the order of the fields' numbers, as protobuf writes them.
  bool Entry(const Field& field) {
    if (!CanHold(field.name)) return false;
    if (Dialect::kIsStruct) Bytes(Dialect::kName, field.name.text());
    if (!Nested(Dialect::kValue, field.value)) {
      fault_ = absl::StrCat("in ", Code(field.name.text()), ", ", fault_);
      return false;
    }
    if (!Dialect::kIsStruct) Bytes(Dialect::kName, field.name.text());
    return true;
  }

  bool CanHold(Value text) {
    if (text.is_plain_text() || IsValidUtf8(text.text())) return true;
    fault_ = absl::StrCat(Describe(text),
                          " has half a surrogate pair, which only the JSON encodings can hold");
    return false;
  }

  bool Text(uint32_t tag, Value text) {
    Bytes(tag, text.text());
    return CanHold(text);
  }

  bool Number(Value number) {
    if (const auto integer = Dialect::kIsStruct ? std::nullopt : ToInt64(number.text())) {
      out_.Append(static_cast<char>(Dialect::kInteger));
      out_.AppendVarint(google::protobuf::internal::WireFormatLite::ZigZagEncode64(*integer));
    } else if (const NearestDouble nearest(number.text(), tools_.arena);
               Dialect::kIsStruct ? nearest.is_equal : nearest.is_spelled_alike) {
      out_.Append(Dialect::kDouble);
      out_.Append(BytesOf(nearest.number));
    } else if (Dialect::kIsStruct) {
      fault_ = absl::StrCat(Describe(number),
                            " doesn't fit a double exactly; use another encoding than structs");
      return false;
    } else {
      Bytes(Dialect::kDecimal, number.text());
    }
    return true;
  }

  const CodecTools& tools_;
  Buffer& out_;
  std::string fault_;
};

}  // namespace

absl::Status EncodeRecord(Value record, const CodecTools& tools, Buffer& content) {
  return Writer<RecordDialect>(tools, content).Record(record);
}

absl::Status EncodeStruct(Value record, const CodecTools& tools, Buffer& content) {
  return Writer<StructDialect>(tools, content).Record(record);
}

}  // namespace sluice
