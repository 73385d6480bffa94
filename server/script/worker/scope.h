#pragma once

#include <JavaScriptCore/JavaScript.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "script/protocol.h"

namespace sluice::script {

// One global scope of JavaScriptCore, with harness.js in it. A method that fails leaves its cause
// in text().
class Scope {
 public:
  using Logger = std::function<void(std::string_view)>;

  Scope(JSContextGroupRef group, Logger log);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

  // The offset of a syntax error, if there is one.
  std::optional<size_t> FindSyntaxError(const std::string& code);

  bool Start(const std::string& code, const std::string& params, uint64_t max_depth);
  // Returns the number of records.
  std::optional<size_t> Load(const std::string& batch, uint64_t first_idx);

  // These run the next record, and what it left for promises to do. Each() leaves JSON in text().
  Type Filter();
  bool Each();

  std::string_view text() const { return {text_.data(), text_size_}; }

 private:
  static JSValueRef Log(JSContextRef context, JSObjectRef function, JSObjectRef self, size_t count,
                        const JSValueRef* arguments, JSValueRef* exception);

  JSObjectRef Method(const char* name) const;
  // Null if it threw.
  JSValueRef Call(JSObjectRef method, std::initializer_list<JSValueRef> arguments = {});
  void Explain(JSValueRef thrown);
  JSValueRef ParseJson(const std::string& json) const;
  // The syntax error in `source`, or "".
  std::string SyntaxErrorOf(const std::string& source);
  void SetText(JSValueRef value);

  Logger log_;
  JSGlobalContextRef context_;
  JSObjectRef harness_;
  JSObjectRef filter_;
  JSObjectRef each_;
  std::string text_;
  size_t text_size_ = 0;
};

}  // namespace sluice::script
