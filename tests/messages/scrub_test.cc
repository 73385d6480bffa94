// What the steps for nested records do with the parts of a message that its descriptors hide.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/messages/calls.h"

namespace sluice {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Letters : public MessageCalls {
 protected:
  Letters()
      : MessageCalls(R"(
    syntax = "proto3";
    import "google/protobuf/any.proto";
    message Reader { string email = 1; int32 n = 2; }
    message Letter {
      string email = 1; Reader from = 2; repeated Reader to = 3; google.protobuf.Any extra = 4;
    }
  )") {}

  // Each message in it has the unknown field 99.
  std::string Letter() {
    const std::string unknown = "\x98\x06\x07";
    const auto reader = [&](int number, const std::string& text) {
      const std::string bytes = Bytes("Reader", text) + unknown;
      return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} +
             bytes;
    };
    return Bytes("Letter", "email: 'a'") + reader(2, "n: 1") + reader(3, "email: 'c' n: 2") +
           reader(3, "n: 3") + unknown;
  }

  Answer RunOn(const std::string& letter, const std::string& step) {
    Send({letter});
    return Run(absl::StrCat("types: {input: Letter}\nsteps:\n  - ", step));
  }
};

class Teams : public MessageCalls {
 protected:
  Teams()
      : MessageCalls(R"(
    syntax = "proto3";
    message User { string phone_number = 1; map<string, User> by_role = 2; }
    message Team { repeated User all_users = 1; }
    message Owner { oneof kind { Team team = 1; string token = 2; } }
  )") {}
};

TEST_F(Teams, AnEachThatMasksDropsWhatWasOverwritten) {
  Send({Bytes("Owner", "team { all_users { phone_number: '1' } }") + Bytes("Owner", "token: 't'")});
  EXPECT_THAT(Run("{types: {input: Owner}, steps: [each: {array: team.all_users, steps: [map: "
                  "{remove: phone_number}]}]}")
                  .main(),
              ElementsAre(Bytes("Owner", "token: 't'")));
}

TEST_F(Teams, JsonNamesDontEscapeTheMask) {
  request_.add_inputs()->set_json(R"(
    {"allUsers": [{"phoneNumber": "1", "byRole": {"byRole": {"phoneNumber": "2"}}}], "x": 1.50}
    {"allUsers": [], "all_users": []})");
  Answer answer =
      Run("{types: {input: Team}, on_error: reject, steps: [map: {remove: $..phone_number}]}",
          v1::ENCODING_DOCUMENTS);
  EXPECT_THAT(answer.main(), ElementsAre(R"({"all_users":[{"by_role":{"byRole":{}}}],"x":1.50})"));
  EXPECT_THAT(answer.outputs["rejects"], ElementsAre(HasSubstr("`all_users` under both")));
}

TEST_F(Letters, ADescentDropsEveryUnknownField) {
  Answer answer = RunOn(Letter(), "map: {remove: $..email}");
  EXPECT_THAT(Show("Letter", answer.main()), ElementsAre("from { n: 1 } to { n: 2 } to { n: 3 }"));
  ASSERT_EQ(answer.report.warnings_size(), 1);
  EXPECT_EQ(answer.report.warnings(0).count(), 4);

  answer = RunOn(Letter(), "rewrite: {path: $..n, with: n => n}");
  EXPECT_THAT(Show("Letter", answer.main()),
              ElementsAre(R"(email: "a" from { n: 1 } to { email: "c" n: 2 } to { n: 3 })"));
}

TEST_F(Letters, AWildcardDropsThemOnlyWhereItSearches) {
  Answer answer = RunOn(Letter(), "map: {remove: 'to[*].email'}");
  EXPECT_THAT(Show("Letter", answer.main()),
              ElementsAre(R"(email: "a" from { n: 1 99: 7 } to { n: 2 } to { n: 3 } 99: 7)"));
  EXPECT_THAT(answer.warnings(), HasSubstr("that their descriptors don't know"));
  EXPECT_EQ(RunOn(Letter(), "map: {remove: 'to[0:].email'}").main(), answer.main());
}

TEST_F(Letters, APlainPathDropsNone) {
  Answer answer = RunOn(Letter(), "rewrite: {path: from.n, with: n => n + 1}");
  EXPECT_THAT(Show("Letter", answer.main()), ElementsAre(HasSubstr("from { n: 2 99: 7 }")));
  EXPECT_EQ(answer.warnings(), "");
}

TEST_F(Letters, AnAnyMustBeOfAKnownTypeToBeSearched) {
  const std::string known =
      Bytes("Letter", "extra { [type.googleapis.com/Reader] { email: 'x' n: 1 } }");
  Answer answer = RunOn(known, "map: {remove: $..email}");
  EXPECT_THAT(answer.main(),
              ElementsAre(Bytes("Letter", "extra { [type.googleapis.com/Reader] { n: 1 } }")));

  const std::string unknown = Bytes("Letter", "extra { type_url: 'x/New' value: 'hidden' }");
  EXPECT_THAT(RunOn(unknown, "map: {remove: $..email}").error,
              AllOf(HasSubstr("at `extra`"), HasSubstr("unknown type `x/New`")));
  EXPECT_THAT(RunOn(unknown, "map: {remove: 'to[*].email'}").main(), ElementsAre(unknown));
  const std::string broken = Bytes("Letter", R"(extra { type_url: 'x/Reader' value: '\x0a\x7f' })");
  EXPECT_THAT(RunOn(broken, "rewrite: {path: $..email, with: e => e}").error,
              HasSubstr("can't be searched"));
}

TEST_F(Letters, SelectKeepsThemOnlyInWholeMessages) {
  Answer answer = RunOn(Letter(), "select: {from, to: [{n: from.n}]}");
  EXPECT_THAT(Show("Letter", answer.main()), ElementsAre("from { n: 1 99: 7 } to { n: 1 }"));
}

TEST_F(Letters, EachKeepsThemWithTheirElements) {
  Answer answer =
      RunOn(Letter(), "each: {array: to, steps: [sort: n desc, map: {set: {n: n * 2}}]}");
  EXPECT_THAT(Show("Letter", answer.main()),
              ElementsAre(HasSubstr(R"(to { n: 6 99: 7 } to { email: "c" n: 4 99: 7 } 99: 7)")));
  EXPECT_THAT(RunOn(Letter(), "each: {array: to, steps: [filter: n > 0]}").main(),
              ElementsAre(Letter()));
  EXPECT_THAT(RunOn(Letter(), "each: {array: to, steps: [sort: n]}").main(), ElementsAre(Letter()));
}

TEST_F(Letters, APathIntoAnUnknownAnyIsAnError) {
  const std::string unknown = Bytes("Letter", "extra { type_url: 'x/New' value: 'hidden' }");
  for (const char* step :
       {"map: {remove: extra.email}", "rewrite: {path: extra.email, with: e => e}"})
    EXPECT_THAT(RunOn(unknown, step).error, HasSubstr("unknown type `x/New`"));
  EXPECT_THAT(RunOn(unknown, "map: {remove: extra}").main(), ElementsAre(""));
}

TEST_F(Letters, AFieldWithAnotherWireTypeIsRemovedToo) {
  // Field 2, `n`, as a string.
  const std::string reader = std::string("\x12\x06") + "secret";
  Answer answer = RunOn("\x12\x08" + reader, "map: {remove: from.n}");
  EXPECT_THAT(Show("Letter", answer.main()), ElementsAre("from { }"));
  EXPECT_THAT(answer.warnings(), HasSubstr("don't know"));
}

class Logins : public MessageCalls {
 protected:
  Logins()
      : MessageCalls(R"(
    syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    import "google/protobuf/wrappers.proto";
    message Basic { string password = 1; }
    message Login {
      oneof way { Basic basic = 1; string token = 2; }
      google.protobuf.Struct meta = 3;
      google.protobuf.Value value = 4;
      google.protobuf.Timestamp at = 5;
      repeated google.protobuf.StringValue notes = 6;
      map<string, Basic> users = 7;
      repeated Login earlier = 8;
      google.protobuf.Any extra = 9;
    }
  )") {}

  static std::string Part(int number, const std::string& bytes) {
    return std::string{static_cast<char>(number * 8 + 2), static_cast<char>(bytes.size())} + bytes;
  }

  std::string Overwritten(const std::string& first, const std::string& second) {
    return Bytes("Login", first) + Bytes("Login", second);
  }

  Answer Scrub(const std::string& login, const std::string& step) {
    Send({login});
    Answer answer = Run(absl::StrCat("{types: {input: Login}, steps: [", step, "]}"));
    EXPECT_THAT(answer.main(), ElementsAre(testing::Not(HasSubstr("hunter2"))))
        << step << answer.error;
    return answer;
  }
};

TEST_F(Logins, WhatALaterValueOverwroteIsGone) {
  const std::string password =
      "struct_value { fields { key: 'password' value { string_value: 'hunter2' } } }";
  const std::vector<std::pair<std::string, std::string>> logins = {
      {Overwritten("basic { password: 'hunter2' }", "token: 't'"), "basic.password"},
      {Overwritten("meta { fields { key: 'a' value { " + password + " } } }",
                   "meta { fields { key: 'a' value { bool_value: true } } }"),
       "meta.a.password"},
      {Overwritten("value { " + password + " }", "value { bool_value: true }"), "value.password"},
      {Part(8, Overwritten("basic { password: 'hunter2' }", "token: 't'")),
       "earlier.basic.password"},
      {Part(8, Overwritten("basic { password: 'hunter2' }", "token: 't'")), "earlier[?@.basic]"},
      {Part(9, Part(1, "x/Login") +
                   Part(2, Overwritten("basic { password: 'hunter2' }", "token: 't'"))),
       "extra.basic.password"},
  };
  for (const auto& [login, path] : logins) {
    for (const std::string& own : {path, std::string("$..password")}) {
      EXPECT_EQ(Show("Login", Scrub(login, "map: {remove: '" + own + "'}").main()).size(), 1);
      Scrub(login, "rewrite: {path: '" + own + "', with: v => v}, sort: 1");
    }
  }
  EXPECT_THAT(Show("Login", Scrub(logins[0].first, "map: {remove: $..password}").main()),
              ElementsAre(R"(token: "t")"));
}

TEST_F(Logins, UnknownFieldsOfWellKnownTypesAreGone) {
  const std::string unknown = Part(15, "hunter2");
  for (const std::string& login :
       {Part(3, unknown), Part(4, unknown), Part(5, "\x08\x01" + unknown), Part(6, unknown),
        Part(7, Part(1, "k") + unknown), Part(9, Part(1, "x/Basic") + unknown),
        Part(3, Part(1, Part(1, "k") + Part(2, Part(6, unknown)))), Part(8, Part(5, unknown))}) {
    const Answer answer = Scrub(login, "map: {remove: $..password}");
    ASSERT_EQ(answer.report.warnings_size(), 1) << testing::PrintToString(login);
    EXPECT_EQ(answer.report.warnings(0).count(), 1);
  }
}

TEST_F(Logins, AnAddedFieldHasOnePlaceWhetherOrNotTheRecordWasStored) {
  const std::string login = Bytes("Login", "token: 't'") + Part(15, "new");
  const std::string set = "{types: {input: Login}, steps: [map: {set: {at: 7}}";
  Send({login});
  const Texts direct = Run(set + "]}").main();
  Send({login});
  EXPECT_EQ(Run(set + ", sort: token]}").main(), direct);

  Texts many;
  for (int i = 0; i < 40'000; ++i) many.push_back(Part(2, absl::StrCat(i)) + Part(15, "new"));
  Send(many);
  const Texts alone = Run(set + ", dedupe: token]}").main();
  threads_ = 4;
  Send(many);
  EXPECT_TRUE(Run(set + ", dedupe: token]}").main() == alone);
}

}  // namespace
}  // namespace sluice
