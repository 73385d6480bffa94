// Random values in bulk, for tests that need too many for RapidCheck to record and shrink.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace sluice {

class Random {
 public:
  explicit Random(uint64_t seed) : bits_(seed) {}

  uint64_t Bits() { return bits_(); }
  size_t Below(size_t bound) { return bits_() % bound; }
  bool OneIn(size_t count) { return Below(count) == 0; }
  std::string OneOf(std::initializer_list<absl::string_view> texts) {
    return std::string(texts.begin()[Below(texts.size())]);
  }

  // Many are at the edges of 64 bits, of 34 digits, or of a rounding.
  std::string Number() {
    if (OneIn(8)) {
      return OneOf({"0", "-0", "0.0", "-0.00", "1", "-1", "9223372036854775807",
                    "-9223372036854775808", "9223372036854775808", "999999999999999999",
                    "0.000000000000000000001", "4503599627370496", "9007199254740993", "1e400"});
    }
    std::string text = OneIn(3) ? "-" : "";
    text += OneIn(4) ? "0" : std::to_string(1 + Below(9)) + DigitRun();
    if (OneIn(2)) text += "." + DigitRun() + OneOf({"0", "5", "5", "1", "9"});
    if (OneIn(8)) text += OneOf({"e", "E+", "e-"}) + std::to_string(Below(40));
    return text;
  }

  // A JSON string, whose escapes fall anywhere in a window of 64 bytes.
  std::string Text() {
    std::string text = "\"";
    for (size_t parts = Below(OneIn(6) ? 12 : 3); parts > 0; --parts) {
      text += OneIn(4)
                  ? std::string(Below(70), 'x')
                  : OneOf({"a",     "B",         " ",          "7",         ",",
                           "]",     "}",         "{",          ":",         "é",
                           "😀",    R"(\")",     R"(\\)",      R"(\\\\)",   R"(\n)",
                           R"(\/)", R"(\u00e9)", R"(e\u0301)", R"(\u0000)", R"(\ud83d\ude00)"});
    }
    return text + "\"";
  }

  // With some whitespace, if `is_spaced`.
  std::string Json(size_t depth, bool is_spaced = false) {
    const size_t kind = Below(depth > 0 ? 7 : 4);
    if (kind == 0) return OneOf({"null", "true", "false"});
    if (kind == 1) return Text();
    if (kind == 2) return Number();
    if (kind == 3) return std::to_string(Below(10));
    if (kind > 4) return Object(depth, is_spaced);
    std::string text = "[";
    for (size_t count = Below(4), i = 0; i < count; ++i) {
      text += (i > 0 ? "," : "") + Space(is_spaced);
      text += Json(depth - 1, is_spaced);
    }
    return text + Space(is_spaced) + "]";
  }

  // Objects have much the same names, as records do. A few repeat one.
  std::string Object(size_t depth, bool is_spaced = false) {
    std::string text = "{";
    for (const absl::string_view name : {"a", "b", "c", "a_name_of_more_than_sixteen_bytes", "?"}) {
      if (name == "?" ? !OneIn(6) : OneIn(3)) continue;
      text += (text.size() > 1 ? "," : "") + Space(is_spaced);
      text += name != "?" ? absl::StrCat("\"", name, "\"")
                          : (OneIn(6) ? OneOf({R"("a")", R"("\u0062")"}) : Text());
      text += Space(is_spaced && OneIn(4)) + ":";
      text += Space(is_spaced);
      text += Json(depth - 1, is_spaced);
    }
    return text + Space(is_spaced) + "}";
  }

  // Changes, adds or removes a byte, or cuts off the end.
  std::string Mutated(std::string text) {
    constexpr absl::string_view kTelling = "\"\\{}[],:.-+eEu019tfn \n\t\x01\x7f\x80\xc3\xed\xff";
    const size_t at = Below(text.size() + 1);
    const char byte = OneIn(3) ? static_cast<char>(Bits()) : kTelling[Below(kTelling.size())];
    if (OneIn(10)) return text.substr(0, at);
    const size_t change = Below(3);
    return text.replace(at, change == 0 ? 0 : 1, change == 1 ? 0 : 1, byte);
  }

 private:
  std::string DigitRun() {
    const size_t count = Below(OneIn(2) ? 4 : 20);
    // NOLINTNEXTLINE(modernize-return-braced-init-list): braces would list two characters.
    if (OneIn(5)) return std::string(count, OneIn(2) ? '0' : '9');
    return std::to_string(Bits()).substr(0, count);
  }

  std::string Space(bool is_spaced) {
    return is_spaced ? OneOf({"", " ", " ", "  ", "\n    ", "\t", "\r\n"}) : "";
  }

  std::mt19937_64 bits_;
};

// Runs `test` with that many seeds, until one fails. $SLUICE_ROUNDS multiplies them.
template <typename Test>
void ForSeeds(uint64_t count, Test test) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment meanwhile.
  if (const char* rounds = std::getenv("SLUICE_ROUNDS")) count *= std::stoull(rounds);
  for (uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(absl::StrCat("seed ", seed));
    Random random(seed);
    test(random);
  }
}

}  // namespace sluice
