#include "tests/messages/calls.h"

#include "absl/strings/escaping.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr v1::Encoding kJson = v1::ENCODING_DOCUMENTS;
// The field 99, with the number 7.
constexpr const char* kUnknown = "\x98\x06\x07";

class Orders : public MessageCalls {
 protected:
  Orders()
      : MessageCalls(R"(
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/field_mask.proto";
    import "google/protobuf/timestamp.proto";
    enum Status { NEW = 0; PAID = 1; }
    message Line { string sku = 1; int32 qty = 2; float weight = 3; }
    message Customer { int32 id = 1; string name = 2; }
    message Order {
      uint64 id = 1; Status status = 2; repeated Line lines = 3; int32 customer_id = 4;
      Customer customer = 5; optional double price = 6; oneof pay { string card = 7; string iban = 8; }
    }
    message Invoice { uint64 id = 1; string name = 2; int64 units = 3; repeated Line items = 9; }
    message Event {
      google.protobuf.Timestamp at = 1; google.protobuf.Duration took = 2;
      google.protobuf.Any detail = 3; google.protobuf.FieldMask mask = 4; bytes raw = 5;
      map<int32, string> notes = 6; float ratio = 7;
    }
    message Node { Node next = 1; }
  )") {}

  std::string Order(const std::string& text) { return Bytes("Order", text); }

  Answer RunOn(const Texts& orders, const std::string& steps, v1::Encoding encoding = {}) {
    Send(orders);
    return Run("types: {input: Order}\n" + steps, encoding);
  }

  // The message for a JSON record, or why there is none.
  std::string Written(const std::string& type, const std::string& json) {
    request_.add_inputs()->set_json(json);
    Answer answer = Run("types: {output: " + type + "}\nsteps: [none]", v1::ENCODING_MESSAGES);
    return answer.error.empty() ? Show(type, answer.main()).at(0) : answer.error;
  }
};

TEST_F(Orders, FieldsWithoutPresenceHaveTheirDefaults) {
  EXPECT_THAT(RunOn({"", Order("id: 18446744073709551615 status: 5 price: 0 lines {weight: 0.1}")},
                    "steps: [filter: customer_id == 0]", kJson)
                  .main(),
              ElementsAre(R"({"id":0,"status":"NEW","lines":[],"customer_id":0})",
                          R"({"id":18446744073709551615,"status":5,"lines":[{"sku":"","qty":0,)"
                          R"("weight":0.1}],"customer_id":0,"price":0})"));
}

TEST_F(Orders, AnUnchangedMessageComesBackByteForByte) {
  const std::string odd = Order("status: PAID") + kUnknown + Order("id: 1") + Order("id: 2");
  const std::string first = Order("id: 1 status: PAID");
  EXPECT_THAT(RunOn({odd, "", first}, "steps: [filter: status == 'PAID', sort: id]").main(),
              ElementsAre(first, odd));
}

TEST_F(Orders, ReshapesIntoAnotherTypeWithATable) {
  Send({Bytes("Customer", "id: 4 name: 'Ada'")}, "customers");
  Send({Order("id: 9 customer_id: 4 lines {sku: 'a' qty: 2} lines {qty: 3}"), Order("id: 1")});
  Answer answer = Run(R"y(
types: {input: Order, output: Invoice, tables: {customers: Customer}}
steps:
  - join: {table: customers, key: customer_id, table_key: id, into: customer, unmatched: rest}
  - map:
      set: {name: customer.name, units: "sum(lines, l => l.qty)"}
      rename: {lines: items}
      keep: "id, name, units, items")y");
  EXPECT_THAT(
      Show("Invoice", answer.main()),
      ElementsAre(R"(id: 9 name: "Ada" units: 5 items { sku: "a" qty: 2 } items { qty: 3 })"));
  EXPECT_THAT(answer.outputs["rest"],
              ElementsAre(R"({"id":1,"status":"NEW","lines":[],"customer_id":0})"));
}

TEST_F(Orders, ANamedOutputHasItsOwnType) {
  Send({Order("id: 1"), Order("id: 2")});
  Answer answer =
      Run("types: {input: Order, output: Invoice, outputs: {rest: Order}}\n"
          "steps: [filter: {where: id == 1, otherwise: rest}, map: {keep: id}]");
  EXPECT_THAT(Show("Invoice", answer.main()), ElementsAre("id: 1"));
  EXPECT_THAT(answer.outputs["rest"], ElementsAre(Order("id: 2")));
}

TEST_F(Orders, UnknownFieldsSurviveChangesJoinsSortsAndSpills) {
  limits_.call_memory = 256 * kKiB;
  threads_ = 2;
  Send({Bytes("Customer", "id: 4") + kUnknown}, "customers");
  const std::string card(200, 'c');
  Texts orders;
  for (int i = 1; i <= 3000; ++i)
    orders.push_back(Order(absl::StrCat("id: ", i, " customer_id: 4 card: '", card, "'")) +
                     kUnknown);
  Send(orders);
  Answer answer = Run(R"(
types: {input: Order, tables: {customers: Customer}}
steps:
  - join: {table: customers, key: customer_id, table_key: id, into: customer}
  - map: {set: {customer.name: "'Ada'"}, rename: {card: iban}, remove: customer_id}
  - sort: -id)");
  ASSERT_EQ(answer.main().size(), 3000) << answer.error;
  EXPECT_GT(answer.report.steps(2).spilled_bytes(), 0);
  EXPECT_EQ(Show("Order", answer.main()).front(),
            R"(id: 3000 customer { id: 4 name: "Ada" 99: 7 } iban: ")" + card + "\" 99: 7");
  EXPECT_EQ(answer.warnings(), "");
}

TEST_F(Orders, KeepDropsUnknownFieldsExceptInAMessageThatItKeepsWhole) {
  const Texts orders = {Order("id: 1") + kUnknown + "\x2A\x05\x08\x04" + kUnknown};
  Answer whole = RunOn(orders, "steps: [map: {keep: 'id, customer'}]");
  EXPECT_THAT(Show("Order", whole.main()), ElementsAre("id: 1 customer { id: 4 99: 7 }"));
  EXPECT_EQ(whole.warnings(), "");
  EXPECT_THAT(Show("Order", RunOn(orders, "steps: [map: {keep: customer.id}]").main()),
              ElementsAre("customer { id: 4 }"));
}

TEST_F(Orders, AWarningCountsUnknownFieldsThatCannotBeWritten) {
  const Texts orders = {"", Order("id: 1") + kUnknown + "\x2A\x03" + kUnknown, kUnknown};
  for (const char* steps : {"steps: [none]", "steps: [map: {set: {customer.id: '1'}}, sort: id]"}) {
    const Answer answer = RunOn(orders, steps, kJson);
    EXPECT_THAT(answer.warnings(), HasSubstr("3 fields that the descriptors don't know"));
    EXPECT_EQ(answer.report.warnings(0).position(), 2);
  }
  Send(orders);
  EXPECT_THAT(Run("types: {input: Order, output: Invoice}\n"
                  "steps: [map: {remove: 'status, lines, customer_id, customer'}]")
                  .warnings(),
              HasSubstr("2 fields that"));
  EXPECT_THAT(RunOn(orders, "steps: [flatten]", kJson).warnings(),
              HasSubstr("that were flattened"));
  EXPECT_THAT(RunOn(orders, "strict: true\nsteps: [none]", kJson).error, HasSubstr("3 fields"));
}

TEST_F(Orders, NanPassesThroughButCannotBeReadOrWrittenAsJson) {
  const Texts orders = {Order("price: nan lines {qty: 2 weight: -inf}")};
  EXPECT_THAT(Show("Order", RunOn(orders,
                                  "steps: [map: {set: {id: 'sum(lines, l => l.qty)', "
                                  "'lines[0].qty': '3'}}, sort: id]")
                                .main()),
              ElementsAre("id: 2 lines { qty: 3 weight: -inf } price: nan"));
  EXPECT_THAT(RunOn(orders, "steps: [filter: price > 0]").error, HasSubstr("`price` is NaN"));
  EXPECT_THAT(RunOn(orders, "steps: [none]", kJson).error,
              HasSubstr("`lines[0].weight` is -Infinity, which only a message can hold"));
  Answer answer = RunOn(orders, "on_error: reject\nsteps: [none]", kJson);
  EXPECT_THAT(answer.outputs["rejects"], ElementsAre(HasSubstr(R"(\"price\":\"NaN\")")));
}

TEST_F(Orders, AMalformedMessageIsABadRecordAtItsPosition) {
  const std::string cut = Order("id: 1 lines {sku: 'abc'}").substr(0, 6);
  Answer answer = RunOn({Order("id: 1"), cut, Order("id: 3")}, "on_error: reject\nsteps: [none]");
  EXPECT_THAT(answer.main(), ElementsAre(Order("id: 1"), Order("id: 3")));
  EXPECT_THAT(
      answer.outputs["rejects"],
      ElementsAre(absl::StrCat(R"({"step":"input","position":2,"error":"the message is not )",
                               "a valid `Order`: at byte 3, in `lines`, a field is cut short ",
                               R"(or malformed","text":")", absl::Base64Escape(cut), "\"}")));
  const auto error = [&](const std::string& bytes) {
    return RunOn({bytes}, "steps: [none]").error;
  };
  EXPECT_THAT(error("\x1A\x03\x0A\x01\xFF"), HasSubstr("in `lines.sku`, a string is not UTF-8"));
  EXPECT_THAT(error(std::string("\0\0\0\0\x09\0\x08\x01", 8)), HasSubstr("Schema Registry"));
  EXPECT_THAT(error(std::string("\0\0\0\0\x02\x08\x01", 7)), HasSubstr("a gRPC frame"));
  EXPECT_THAT(error(R"({"id": 1})"), HasSubstr("like JSON"));
}

TEST_F(Orders, RecursiveTypesObeyMaxDepth) {
  limits_.max_depth = 5;
  const auto run = [&](size_t depth, const std::string& steps) {
    Send({Bytes("Node", Repeat("next {", depth - 1) + Repeat("}", depth - 1))});
    return Run("types: {input: Node}\nsteps: " + steps).error;
  };
  EXPECT_EQ(run(5, "[none]"), "");
  EXPECT_THAT(run(6, "[none]"), HasSubstr("--max-depth"));
  EXPECT_THAT(run(5, "[map: {rename: {next: a.b.c}}]"), HasSubstr("--max-depth"));
}

TEST_F(Orders, WritingTakesWhatProtobufsJsonWould) {
  EXPECT_EQ(Written("Order", R"({"id":"18446744073709551615","customerId":4.0e1,"status":1,
                                 "customer":null,"card":null,"iban":"x","price":"1.5"})"),
            R"(id: 18446744073709551615 status: PAID customer_id: 40 price: 1.5 iban: "x")");
  EXPECT_EQ(
      Written("Event", R"({"at":"1970-01-01T01:00:01.5+01:00","took":"-1.5s","mask":"a,bC",
                                 "raw":"_w","notes":{"-1":"x"},"ratio":0.10000000001})"),
      "at { seconds: 1 nanos: 500000000 } took { seconds: -1 nanos: -500000000 } mask { paths: "
      R"("a" paths: "b_c" } raw: "\377" notes { key: -1 value: "x" } ratio: 0.1)");
  EXPECT_EQ(Written("Event", R"({"at":-0.25,"took":2})"),
            "at { seconds: -1 nanos: 750000000 } took { seconds: 2 }");
}

TEST_F(Orders, WritingNeverDropsOrCuts) {
  for (const auto& [type, json, error] : std::vector<std::array<std::string, 3>>{
           {"Order", R"({"custmer":{}})",
            "no field `custmer` in `Order`; did you mean `customer`?"},
           {"Order", R"({"lines":[{},{"qty":1.5}]})",
            "`lines[1].qty`, the number 1.5 is not a whole"},
           {"Order", R"({"customer_id":2147483648})", "outside the range of int32"},
           {"Order", R"({"id":-1})", "outside the range of uint64"},
           {"Order", R"({"id":1e99999999999999999999})", "outside the range of uint64"},
           {"Order", R"({"price":1e400})", "outside the range of double"},
           {"Order", R"({"status":"PAYD"})", "did you mean `PAID`?"},
           {"Order", R"({"card":"a","iban":"b"})", "`card` and `iban` are in one `oneof`"},
           {"Order", R"({"customer_id":1,"customerId":2})", "are the same field"},
           {"Order", R"({"lines":[null]})", "null is not an object"},
           {"Order", R"({"lines":{}})", "an object is not an array"},
           {"Order", R"({"card":5})", "the number 5 is no text"},
           {"Order", R"({"card":"\ud800"})", "half a surrogate pair"},
           {"Event", R"({"at":"2026-02-30T00:00:00Z"})", "is not a `Timestamp`"},
           {"Event", R"({"at":1.0000000001})", "is not a `Timestamp`"},
           {"Event", R"({"took":"1.5"})", "is not a `Duration`"},
           {"Event", R"({"raw":"!"})", "is not Base64"},
           {"Event", R"({"notes":{"1.0":"x"}})", "the key is not a whole number"},
           {"Event", R"({"detail":{"id":1}})", "`@type`"},
           {"Event", R"({"detail":{"@type":"x/Absent","id":1}})", "the unknown type `x/Absent`"},
       }) {
    EXPECT_THAT(Written(type, json), HasSubstr(error));
  }
  EXPECT_THAT(RunOn({Order("card: 'a'")}, "steps: [map: {constants: {iban: b}}]").error,
              HasSubstr("are in one `oneof`"));
}

TEST_F(Orders, MessagesNeedATypeThatIsKnown) {
  Send({""});
  EXPECT_THAT(Run("steps: [none]").error, HasSubstr("set `types.input`"));
  EXPECT_THAT(Run("steps: [none]", v1::ENCODING_MESSAGES).error, HasSubstr("set `types.output`"));
  EXPECT_THAT(Run("types: {input: Ordr}\nsteps: [none]").error, HasSubstr("did you mean `Order`?"));
  EXPECT_THAT(Run("types: {input: google.protobuf.Duration}\nsteps: [none]").error,
              HasSubstr("a single value"));
  request_.mutable_job()->mutable_types()->set_input("Line");
  EXPECT_THAT(Run("types: {input: Order}\nsteps: [none]").error,
              HasSubstr("both `Order` and `Line`"));
}

TEST_F(Orders, DecodingOnlySomeFieldsChangesNoOutcome) {
  const Texts orders = {Order("id: 2 status: PAID card: 'x' lines {qty: 1} customer {name: 'a'}"),
                        "", Order("id: 1 customer_id: 3 price: 2.5") + kUnknown};
  for (const char* errors : {"", "on_error: reject\n"}) {
    for (const char* steps :
         {"filter: id > 0", "map: {set: {id: id + 1}}", "map: {keep: 'card, customer.name'}",
          "map: {set: {id: id + 1}}, sort: id, map: {keep: 'id, lines'}",
          "map: {set: {id: id + 1}}, map: {set: {price: 1 / customer_id}, keep: price}",
          "map: {remove: card}, filter: {where: id > 1, otherwise: rest}, map: {keep: id}",
          "sort: -id, map: {remove: lines}", "map: {rename: {id: customer_id}, keep: card}",
          "limit: 1, redirect: lines", "aggregate: {by: status, totals: {id: sum(id)}}"}) {
      const auto run = [&](bool optimizes, v1::Encoding encoding) {
        limits_.optimizes = optimizes;
        const Answer answer = RunOn(orders, absl::StrCat(errors, "steps: [", steps, "]"), encoding);
        return std::tuple(answer.outputs, answer.error, answer.warnings());
      };
      EXPECT_EQ(run(true, kJson), run(false, kJson)) << steps;
      EXPECT_EQ(run(true, {}), run(false, {})) << steps;
    }
  }
}

class Proto2 : public MessageCalls {
 protected:
  Proto2()
      : MessageCalls(R"(
    syntax = "proto2";
    package p;
    enum Mode { WALK = 0; BUS = 1; RAIL = 2; }
    message Trip {
      required int32 id = 1; optional Mode mode = 2 [default = RAIL]; optional string note = 3;
      optional Trip next = 4; optional sint32 delay = 5 [default = -7]; map<int32, Mode> legs = 6;
      extensions 100 to 199;
    }
    extend Trip { optional int32 track = 100; }
  )") {}

  Answer RunOn(const std::string& trip, const std::string& steps, v1::Encoding encoding = {}) {
    Send({trip});
    return Run("types: {input: p.Trip}\nsteps: " + steps, encoding);
  }
  std::string Trip(const std::string& text) { return Bytes("p.Trip", text); }
};

TEST_F(Proto2, ADeclaredDefaultIsReadButNotWritten) {
  EXPECT_THAT(RunOn(Trip("id: 1 next {id: 2}"),
                    "[map: {set: {id: next.delay}}, sort: id, filter: mode == 'RAIL', "
                    "map: {keep: 'id, mode, delay'}]",
                    kJson)
                  .main(),
              ElementsAre(R"({"id":-7})"));
}

TEST_F(Proto2, AnExtensionIsNamedAsInJson) {
  EXPECT_THAT(
      Show("p.Trip",
           RunOn(Trip("id: 1 [p.track]: 4"), R"([map: {set: {id: '$["[p.track]"]'}}])").main()),
      ElementsAre("id: 4 [p.track]: 4"));
}

TEST_F(Proto2, AnUndeclaredEnumNumberIsAnUnknownField) {
  const std::string undeclared = "\x10\x09\x32\x04\x08\x01\x10\x09";
  EXPECT_THAT(RunOn(Trip("id: 1") + undeclared, "[none]", kJson).main(),
              ElementsAre(R"({"id":1,"legs":{}})"));
  EXPECT_THAT(RunOn(undeclared + Trip("id: 1"), "[map: {set: {id: '2'}}]").main(),
              ElementsAre(Trip("id: 2") + undeclared));
  EXPECT_THAT(RunOn(Trip("id: 1"), "[map: {set: {mode: '9'}}]").error,
              HasSubstr("no value of `p.Mode`"));
}

TEST_F(Proto2, ARequiredFieldIsRequiredInBothDirections) {
  EXPECT_THAT(RunOn(Trip("id: 1 next {}"), "[none]").error, HasSubstr("required field `next.id`"));
  EXPECT_EQ(RunOn(Trip("id: 1 next {}") + Trip("next {id: 2}"), "[none]").error, "");
  EXPECT_THAT(RunOn(Trip("id: 1"), "[map: {remove: id}]").error, HasSubstr("required field `id`"));
}

TEST_F(Proto2, AStringThatIsNotUtf8PassesThroughButCannotBeRead) {
  const std::string note = "\x1A\x01\xFF";
  EXPECT_THAT(RunOn(Trip("id: 1") + note, "[map: {set: {id: '2'}}]").main(),
              ElementsAre(Trip("id: 2") + note));
  EXPECT_THAT(RunOn(Trip("id: 1") + note, "[filter: note == 'a']").error,
              HasSubstr("`note` is a string that is not UTF-8"));
}

}  // namespace
}  // namespace sluice
