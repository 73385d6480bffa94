#include <phonenumbers/phonenumber.pb.h>
#include <phonenumbers/phonenumberutil.h>

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/syntax/fault.h"
#include "record/json/json_text.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

using i18n::phonenumbers::PhoneNumber;
using i18n::phonenumbers::PhoneNumberUtil;

struct Region final : Prepared {
  std::string code;
  bool is_north_american = false;
};

// The library loads its tables at the first GetInstance(), which is here.
absl::StatusOr<std::unique_ptr<const Prepared>> LoadRegion(absl::string_view text,
                                                           const Limits& /*limits*/) {
  auto region = std::make_unique<Region>();
  region->code = absl::AsciiStrToUpper(text);
  const int country = PhoneNumberUtil::GetInstance()->GetCountryCodeForRegion(region->code);
  region->is_north_american = country == 1;
  if (text.empty() || country != 0) return region;
  return FaultAt(0, absl::StrCat("unknown region ", Code(text),
                                 "; write a country's ISO code, such as `IN` or `GB`"));
}

// +1, and ten digits of which neither the first nor the fourth is 0 or 1. The plan opens area codes
// faster than the library's data follows.
bool FitsNorthAmericanPlan(const PhoneNumber& number) {
  const uint64_t digits = number.national_number();
  return number.country_code() == 1 && !number.italian_leading_zero() && digits >= 2'000'000'000 &&
         digits <= 9'999'999'999 && digits / 1'000'000 % 10 >= 2;
}

// Reads a number of that plan that has only digits and the usual punctuation, which takes the
// library a hundred times as long. False for any other.
bool ReadNorthAmerican(absl::string_view text, bool is_in_region, PhoneNumber& number) {
  constexpr uint64_t kTenDigits = 10'000'000'000;
  const bool has_plus = absl::ConsumePrefix(&text, "+");
  uint64_t digits = 0;
  size_t count = 0;
  for (const char c : text) {
    if (IsDigit(c)) {
      digits = digits * 10 + (c - '0');
      ++count;
    } else if (c != ' ' && c != '-' && c != '.' && c != '(' && c != ')') {
      return false;
    }
  }
  const bool has_country = count == 11 && digits / kTenDigits == 1;
  const bool fits = has_plus ? has_country : is_in_region && (has_country || count == 10);
  if (!fits) return false;
  number.set_country_code(1);
  number.set_national_number(digits % kTenDigits);
  return FitsNorthAmericanPlan(number);
}

Value Phone(Call& call) {
  // No number is this long, and the library's patterns backtrack.
  constexpr size_t kMaxBytes = 250;
  const PhoneNumberUtil& util = *PhoneNumberUtil::GetInstance();
  PhoneNumber number;
  // A number counts by its value: 4155552671.0 is a phone, and 1.5 is none.
  const std::optional<int64_t> whole = call[0].is_number() ? ToInteger(call.text(0)) : std::nullopt;
  if (call[0].is_number() && whole.value_or(0) <= 0) return Value::Null();
  const std::string typed =
      whole ? absl::StrCat(*whole) : std::string(call.text(0).substr(0, kMaxBytes + 1));
  if (typed.size() > kMaxBytes) return Value::Null();
  const Region* region = call.has(1) ? call.prepared<Region>(1) : nullptr;
  if (ReadNorthAmerican(typed, region != nullptr && region->is_north_american, number))
    return call.Text(absl::StrCat("+1", number.national_number()));
  number.Clear();
  if (util.Parse(typed, region != nullptr ? region->code : "", &number) !=
          PhoneNumberUtil::NO_PARSING_ERROR ||
      !(FitsNorthAmericanPlan(number) || util.IsValidNumber(number))) {
    return Value::Null();
  }
  std::string text;
  util.Format(number, PhoneNumberUtil::E164, &text);
  if (number.has_extension()) absl::StrAppend(&text, ";ext=", number.extension());
  return call.Text(text);
}

}  // namespace

FunctionFamily ContactFunctions() {
  return {"Contacts",
          {
              {"phone(s: text|number, region?: text) -> text",
               "The phone number in E.164 form, with `;ext=` for an extension, or null if it isn't "
               "valid. `region` is the country of numbers written without their prefix. Valid "
               "numbers are those in libphonenumber's data, which in Debian 12 is of October 2022, "
               "and every +1 number of the form `[2-9]XX [2-9]XX XXXX`.",
               {{R"(phone("098765 43210", "IN"))", R"("+919876543210")"},
                {R"(phone("(201) 555-0123 x12", "US"))", R"("+12015550123;ext=12")"},
                {R"(phone(9876543210.0, "IN"))", R"("+919876543210")"},
                {R"(phone("12345", "IN"))", "null"}},
               Phone,
               {nullptr, LoadRegion}},
          }};
}

}  // namespace sluice
