// What the steps for nested records do with the parts of a message that its descriptors hide.

#include <string>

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

}  // namespace
}  // namespace sluice
