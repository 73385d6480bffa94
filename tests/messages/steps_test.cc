// What steps do with the parts of a message that JSON has no place for.

#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tests/messages/calls.h"
#include "tests/random.h"

namespace sluice {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// The field 99, with the number 7 or 8.
constexpr const char* kSeven = "\x98\x06\x07";
constexpr const char* kEight = "\x98\x06\x08";

class Parcels : public MessageCalls {
 protected:
  Parcels()
      : MessageCalls(R"(
    syntax = "proto2";
    message Box { optional int32 n = 1; optional double weight = 2; optional string label = 3; }
    message Parcel {
      optional int32 id = 1; optional string name = 2; optional Box box = 3; repeated Box boxes = 4;
      optional double price = 5;
    }
  )") {}

  std::string Parcel(const std::string& text) { return Bytes("Parcel", text); }

  // The field of a parcel with that `number`, which holds a box.
  std::string Box(int number, const std::string& text, const std::string& more) {
    const std::string box = Bytes("Box", text) + more;
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(box.size())} + box;
  }

  Answer RunOn(const Texts& parcels, const std::string& step, const Texts& rows = {},
               const std::string& settings = "") {
    if (!rows.empty()) Send(rows, "t");
    Send(parcels);
    return Run(absl::StrCat(settings, "types: {input: Parcel",
                            rows.empty() ? "" : ", tables: {t: Parcel}", "}\nsteps:\n  - ", step));
  }

  Texts Shown(Answer& answer) {
    EXPECT_EQ(answer.error, "");
    return Show("Parcel", answer.main());
  }
};

TEST_F(Parcels, OverwritingFromATableKeepsUnknownFields) {
  Answer answer = RunOn({Parcel("id: 1 name: 'a'") + kSeven},
                        "join: {table: t, key: id, on_clash: table}", {Parcel("id: 1 name: 'b'")});
  EXPECT_THAT(Shown(answer), ElementsAre(R"(id: 1 name: "b" 99: 7)"));
  EXPECT_EQ(answer.warnings(), "");
}

TEST_F(Parcels, ARowKeepsItsUnknownFieldsOnlyIfItStandsAlone) {
  for (const char* step : {"join: {table: t, key: id, kind: full}", "stack: {table: t}"}) {
    Answer answer =
        RunOn({Parcel("id: 1") + kSeven}, step,
              {Parcel("id: 1") + kEight + Box(3, "", kEight), Parcel("id: 2") + kEight});
    EXPECT_THAT(Shown(answer), ElementsAre("id: 1 box { 99: 8 } 99: 7", "id: 2 99: 8")) << step;
    EXPECT_THAT(answer.warnings(), HasSubstr("the rows of `t` that were merged without `into`"));
  }
}

TEST_F(Parcels, MergingKeepsTheFirstUnknownFieldsAndWarnsOfTheRest) {
  const std::string step = "dedupe: {by: id, merge: true}";
  Texts parcels = {Parcel("id: 1") + kSeven + Box(3, "n: 1", ""),
                   Parcel("id: 1 name: 'a'") + Box(3, "", kEight)};
  const auto merged = ElementsAre(R"(id: 1 name: "a" box { n: 1 99: 8 } 99: 7)");
  Answer answer = RunOn(parcels, step);
  EXPECT_THAT(Shown(answer), merged);
  EXPECT_EQ(answer.warnings(), "");
  parcels.push_back(Parcel("id: 1") + kEight);
  answer = RunOn(parcels, step);
  EXPECT_THAT(Shown(answer), merged);
  EXPECT_THAT(answer.warnings(), HasSubstr("the duplicates that were merged"));
}

TEST_F(Parcels, AnnotatingKeepsUnknownFields) {
  for (const char* over : {"all", "so_far"}) {
    Answer answer = RunOn({Parcel("id: 1 name: 'a'") + kSeven + Box(3, "n: 2", kEight)},
                          absl::StrCat("annotate: {over: ", over, ", set: {price: sum(box.n)}}"));
    EXPECT_THAT(Shown(answer), ElementsAre(R"(id: 1 name: "a" box { n: 2 99: 8 } price: 2 99: 7)"));
  }
}

TEST_F(Parcels, AMessageThatAScriptLeavesAloneComesBackByteForByte) {
  const std::string odd = kSeven + Box(4, "n: 1", kEight) + Parcel("id: 2");
  EXPECT_THAT(RunOn({Parcel("id: 1") + kEight, odd}, "filter_js: p => p.id > 1").main(),
              ElementsAre(odd));
  EXPECT_THAT(RunOn({odd}, "foreach_js: p => p").main(), ElementsAre(odd));
}

TEST_F(Parcels, AScriptNeverGivesUnknownFieldsToAnotherMessage) {
  const Texts parcels = {Parcel("id: 1") + kSeven + Box(4, "n: 1", kSeven) +
                         Box(4, "n: 2", kEight)};
  Answer answer = RunOn(parcels, "foreach_js: 'p => ({...p, id: 2})'");
  EXPECT_THAT(Shown(answer), ElementsAre("id: 2 boxes { n: 1 99: 7 } boxes { n: 2 99: 8 } 99: 7"));
  EXPECT_EQ(answer.warnings(), "");
  answer = RunOn(parcels, "foreach_js: 'p => ({...p, boxes: p.boxes.reverse()})'");
  EXPECT_THAT(Shown(answer), ElementsAre("id: 1 boxes { n: 2 } boxes { n: 1 } 99: 7"));
  EXPECT_THAT(answer.warnings(), HasSubstr("that the script changed or moved"));
}

TEST_F(Parcels, ATallyWarnsOfUnknownFieldsInItsTotals) {
  EXPECT_THAT(RunOn({Box(3, "", kSeven)}, "tally: {totals: {b: first(box)}}").warnings(),
              HasSubstr("the messages in the totals"));
}

TEST_F(Parcels, WhateverReadsAnUnreadableValueFails) {
  const Texts parcels = {Parcel("id: 1 price: nan box {weight: nan} boxes {weight: nan}")};
  const auto refusal = AllOf(HasSubstr("NaN"), HasSubstr("but not read"));
  for (const char* code :
       {"to_json(box)", "text(box)", "values(box)", "box == box", "box < box", "box in boxes",
        "contains(boxes, box)", "distinct(boxes)", "join(boxes, '')", "max(boxes)",
        "query(box, '$.weight')", "query(boxes, '$[?@.weight > 1]')",
        "query(boxes, '$[?length(@.weight) == 3]')"}) {
    EXPECT_THAT(RunOn(parcels, absl::StrCat("filter: \"is_blank(", code, ")\"")).error, refusal)
        << code;
  }
  for (const char* step :
       {"filter_js: p => true", "foreach_js: p => p", "dedupe: {}", "sort: box",
        "limit: {count: 1, by: box}", "group: {by: box, method: top_one}",
        "aggregate: {totals: {id: count_distinct(box)}}", "aggregate: {totals: {box: min(box)}}",
        "tally: {totals: {b: first(box)}}", "join_array: {array: boxes, into: name}",
        "redirect: '$[?@.weight == 1]'", R"(replace: {mapping: '{"NaN": 0}'})"}) {
    EXPECT_THAT(RunOn(parcels, step).error, refusal) << step;
  }
  for (const char* step : {"join: {table: t, key: box}", "join: {table: t, key: id}"})
    EXPECT_THAT(RunOn(parcels, step, parcels).error, refusal) << step;
  EXPECT_THAT(RunOn({Box(3, "", "\x1A\x01\xFF")}, "filter: to_json(box) != ''").error,
              HasSubstr("at `label`, which can be passed on"));
}

TEST_F(Parcels, BatchesGiveWhatTheGeneralPathDoes) {
  const pb::LogSilencer silencer;
  size_t runs = 0;
  size_t fruitful = 0;
  ForSeeds(300, [&](Random& random) {
    const auto number = [&] {
      return random.OneIn(15) ? random.OneOf({"nan", "inf"}) : random.OneOf({"1.5", "2", "-3"});
    };
    const auto text = [&] { return random.OneIn(15) ? R"('\377')" : "'a'"; };
    const auto box = [&] { return absl::StrCat("{weight: ", number(), " label: ", text(), "}"); };
    Texts parcels;
    for (int id = 0; id < 120; ++id) {
      std::string fields = absl::StrCat("id: ", id % 7);
      for (const std::string& field : {absl::StrCat(" name: ", text()), " price: " + number(),
                                       " box " + box(), " boxes " + box()})
        fields += random.OneIn(20) ? "" : field;
      parcels.push_back(Parcel(fields) + (random.OneIn(20) ? kSeven : ""));
    }
    const std::string value =
        random.OneOf({"price", "name", "box", "box.weight", "box.label", "boxes", "boxes[0].weight",
                      "map(boxes, b => b.weight)"});
    const std::string use =
        absl::StrReplaceAll(random.OneOf({"X != null", "has(X)", "is_blank(X)", "length([X]) > 0",
                                          "X == X", R"(type(X) != "text")", "(X ?? X) != null"}),
                            {{"X", value}});
    const std::string steps = absl::StrReplaceAll(
        random.OneOf({"filter: 'USE'", "validate: {good: 'USE'}", "route: {some: 'USE'}",
                      "map: {set: {id: 'USE ? 1 : 2'}}", "map: {keep: [id, price, box]}",
                      "map: {remove: price}", "tally: {totals: {n: 'count(VALUE)'}}",
                      "lookup: {table: t, key: id, value: price, into: price}"}) +
            "\n  - " +
            random.OneOf({"none", "aggregate: {totals: {n: count()}}", "select: {v: 'VALUE'}",
                          "aggregate: {by: id, totals: {v: 'last(VALUE)'}}", "sort: id",
                          "dedupe: id", "annotate: {by: id, set: {price: count()}}"}),
        {{"USE", use}, {"VALUE", value}});
    Texts rows = {Parcel("id: 1 price: nan"), Parcel("id: 2 price: 1")};
    if (!steps.starts_with("lookup")) rows.clear();
    const auto outcome = [&](size_t batch_rows) {
      limits_.batch_rows = batch_rows;
      Answer answer = RunOn(parcels, steps, rows, "on_error: reject\n");
      ClearMeasurements(answer.report);
      return std::tuple(answer.error, answer.report.DebugString(), answer.outputs);
    };
    const auto general = outcome(0);
    ASSERT_EQ(outcome(1 + random.Below(40)), general) << steps;
    ++runs;
    fruitful += std::get<0>(general).empty() ? 1 : 0;
  });
  EXPECT_GT(fruitful, runs / 2);
}

TEST_F(Parcels, AFieldThatIsNotSetIsNotTakenForASlip) {
  const Answer answer = RunOn({Parcel("boxes {n: 1}")}, "select: {n: 'box.n + 1'}");
  EXPECT_THAT(answer.error, HasSubstr("`box.n` is missing; to count that as zero"));
}

TEST_F(Parcels, AnUnreadableValueIsStillPassedOn) {
  const Texts parcels = {Parcel("id: 1 box {n: 1 weight: nan} boxes {n: 1 weight: nan}")};
  for (const char* step :
       {"filter: box != null && length(keys(box)) == 2", "map: {set: {box: first(boxes)}}",
        R"y(map: {set: {boxes: "query(boxes, '$[?@.n == 1]')"}})y",
        "aggregate: {by: id, totals: {box: first(box), boxes: list(box)}}"}) {
    Answer answer = RunOn(parcels, step);
    EXPECT_EQ(Shown(answer), Show("Parcel", parcels)) << step;
  }
}

TEST_F(Parcels, LambdasReadSomeFieldsOfElementsAndLoseNoOthers) {
  const std::string boxes = Box(4, "n: 3 label: 'a'", kSeven) + Box(4, "n: -2147483648", "") +
                            Box(4, "n: 2147483647 weight: 0.5 label: 'c'", "");
  for (const auto& [code, result] :
       {std::pair{"sum(boxes, b => b.n * 2)", "4"},
        {"map(boxes, b => length(b))", "[2,1,3]"},
        {"map(filter(boxes, b => b.n > 0), b => [b.n, b.weight])", "[[3,null],[2147483647,0.5]]"},
        {"max(boxes, b => b.label)", R"(\"c\")"},
        {"length(boxes)", "3"}}) {
    Answer answer = RunOn({boxes}, absl::StrCat("map: {set: {name: 'to_json(", code, ")'}}"));
    EXPECT_THAT(Shown(answer), ElementsAre(absl::StrCat("name: \"", result, "\" ",
                                                        Show("Parcel", {boxes}).front())));
  }
}

TEST_F(Parcels, AScriptGoesOnAfterAnUnreadableRecord) {
  const Texts parcels = {Parcel("id: 1") + kSeven, Parcel("price: inf"), Parcel("id: 3") + kEight};
  Answer answer = RunOn(parcels, "filter_js: p => true", {}, "on_error: reject\n");
  EXPECT_THAT(answer.main(), ElementsAre(parcels[0], parcels[2]));
  EXPECT_THAT(answer.outputs["rejects"], ElementsAre(HasSubstr("Infinity at `price`")));
}

}  // namespace
}  // namespace sluice
