// Converts between UTF-8 and JavaScriptCore's strings. Its own functions for that make a call for
// each character, which took over a quarter of a worker's time.
#pragma once

#include <JavaScriptCore/JavaScript.h>

#include <memory>
#include <string>
#include <string_view>

namespace sluice::script {

using String = std::unique_ptr<OpaqueJSString, decltype(&JSStringRelease)>;

inline String Own(JSStringRef string) { return {string, JSStringRelease}; }

String NewString(std::string_view utf8);

// Writes at the start of `buffer`, which only grows. Half of a surrogate pair becomes U+FFFD.
std::string_view ToUtf8(JSStringRef string, std::string& buffer);

}  // namespace sluice::script
