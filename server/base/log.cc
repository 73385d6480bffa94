#include "base/log.h"

#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/wording.h"

namespace sluice {

void Log(absl::string_view level, absl::string_view message, const LogFields& fields) {
  std::string line =
      absl::FormatTime(R"({"time":"%Y-%m-%dT%H:%M:%E3SZ")", absl::Now(), absl::UTCTimeZone());
  const auto add = [&](absl::string_view name, absl::string_view text) {
    if (text.empty()) return;
    absl::StrAppend(
        &line, ",\"", name, "\":\"",
        absl::StrReplaceAll(Printable(Shorten(text, 1000)), {{"\\", "\\\\"}, {"\"", "\\\""}}),
        "\"");
  };
  add("level", level);
  add("message", message);
  for (const auto& [name, text] : fields) add(name, text);
  std::cerr << line + "}\n";
}

}  // namespace sluice
