// Compares the codec with protobuf's own parser on one input, for the property test and the fuzzer.
#pragma once

#include <string>

#include "codec/codec.h"
#include "codec/list_decoder.h"
#include "codec/messages/messages.h"
#include "record/expand.h"
#include "record/fields.h"
#include "record/numbers/digits.h"
#include "record/packed.h"
#include "tests/messages/oracle.h"

namespace sluice {

class Agreement {
 public:
  enum class Verdict : uint8_t { kInvalid, kUndecided, kUnreadable, kReadable };

  // `bytes` are meant as a t.M0.
  Agreement(Schema& schema, const std::string& bytes) : schema_(schema) {
    verdict = Compare(bytes);
  }

  // Empty if they agree.
  std::string differences;
  Verdict verdict;

 private:
  Verdict Compare(const std::string& bytes) {
    Buffer list;
    list.Append(kElementTag);
    list.AppendPart(bytes);
    const std::unique_ptr<Decoder> decoder = NewDecoder(limits_, {tools_.type});
    Chunks chunks;
    decoder->Read({.encoding = v1::ENCODING_MESSAGES, .content = {list.Share()}}, chunks)
        .IgnoreError();
    FieldSet open;
    open.Open();
    Decoded decoded;
    chunks.at(0)->Decode(FieldSet::Whole(), tools_, decoded);
    if (decoded.has_ended()) return Verdict::kUndecided;
    chunks.at(0)->Decode(open, tools_, decoded);
    const Value whole = decoded.records.at(0);
    const Value deferred = decoded.records.at(1);

    const std::unique_ptr<pb::Message> parsed = schema_.Parse("t.M0", bytes);
    if (parsed != nullptr && Oracle(schema_, *parsed).is_disputed) return Verdict::kUndecided;
    Expect("validity", whole.failed() ? decoded.bad[0].cause : "valid",
           parsed == nullptr ? (whole.failed() ? decoded.bad[0].cause : "invalid") : "valid");
    Expect("validity if deferred", absl::StrCat(deferred.failed()), absl::StrCat(whole.failed()));
    if (parsed == nullptr || !differences.empty()) return Verdict::kInvalid;
    const Oracle oracle(schema_, *parsed);

    const std::string with_unknown = Oracle(schema_, *parsed, true).json;
    Expect("unchanged", Write(deferred), bytes);
    for (const Value record : {whole, deferred}) {
      const Value changed = Changed(record);
      for (const Value form : {record, changed, Stored(record), Stored(changed)}) {
        Expect("written", Describe(Write(form), true), with_unknown);
        const absl::StatusOr<Value> read = ForOtherEncoding(form, tools_);
        Expect("readability", absl::StrCat(read.ok()), absl::StrCat(!oracle.is_unreadable));
        if (read.ok() && !oracle.is_unreadable)
          Expect("read", Plain(read->ToJson()), Plain(oracle.json));
      }
    }
    if (oracle.is_unreadable) return Verdict::kUnreadable;
    Expect("from JSON", Describe(Write(parser_.Parse(oracle.json, arena_)), false), oracle.json);
    return Verdict::kReadable;
  }

  void Expect(absl::string_view what, const std::string& got, const std::string& wanted) {
    if (got == wanted || !differences.empty()) return;
    differences = absl::StrCat(what, ":\n   got ", got, "\nwanted ", wanted, "\n");
  }

  // The same, but no array or object in it can be copied as it came.
  Value Changed(Value value) {
    if (value.is_deferred() || !value.is_container()) return value;
    return WithEachPart(value, arena_, [&](Value part) { return Changed(part); });
  }

  Value Stored(Value value) {
    Buffer packed;
    (value.has_deferred() ? Pack : PackDecoded)(value, packed);
    const char* at = arena_.Copy(packed.view()).data();
    return Unpack(at, FieldSet::Empty(), parser_, arena_);
  }

  std::string Write(Value record) {
    Buffer list;
    Expect("writing", std::string(EncodeMessage(record, tools_, list).message()), "");
    absl::string_view rest = list.view();
    absl::string_view bytes;
    TakeTagged(rest, kElementTag, bytes);
    return std::string(bytes);
  }

  std::string Describe(const std::string& bytes, bool shows_unknown) {
    const std::unique_ptr<pb::Message> parsed = schema_.Parse("t.M0", bytes);
    return parsed == nullptr ? "invalid" : Oracle(schema_, *parsed, shows_unknown).json;
  }

  // With one spelling for each number.
  std::string Plain(const std::string& json) { return Plain(parser_.Parse(json, arena_)).ToJson(); }
  Value Plain(Value value) {
    if (value.is_number()) return Digits::Parse(value.text()).ToValue(arena_);
    if (!value.is_container()) return value;
    return WithEachPart(value, arena_, [&](Value part) { return Plain(part); });
  }

  Schema& schema_;
  // Protobuf's parser stops at 100 messages, and a level can take three.
  const Limits limits_{.max_depth = 30};
  JsonParser parser_{limits_.max_depth};
  Arena arena_;
  const CodecTools tools_{limits_, parser_, arena_, schema_.types->FindType("t.M0")};
};

}  // namespace sluice
