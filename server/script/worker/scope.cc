#include "script/worker/scope.h"

#include <utility>

#include "script/worker/js_string.h"

namespace sluice::script {
namespace {

constexpr const char* kHarness =
#include "harness.js.inc"
    ;

// The line end lets the code finish with a comment.
std::string AsExpression(const std::string& code) {
  return "(" + code.substr(0, code.find_last_not_of("; \t\n") + 1) + "\n)";
}

}  // namespace

Scope::Scope(JSContextGroupRef group, Logger log)
    : log_(std::move(log)), context_(JSGlobalContextCreateInGroup(group, nullptr)) {
  static JSClassRef logger_class = [] {
    JSClassDefinition definition = kJSClassDefinitionEmpty;
    definition.callAsFunction = Log;
    return JSClassCreate(&definition);
  }();
  const JSValueRef factory =
      JSEvaluateScript(context_, NewString(kHarness).get(), nullptr, nullptr, 1, nullptr);
  harness_ = JSValueToObject(context_,
                             Call(JSValueToObject(context_, factory, nullptr),
                                  {JSObjectMake(context_, logger_class, this)}),
                             nullptr);
  JSValueProtect(context_, harness_);
  filter_ = Method("filter");
  each_ = Method("each");
}

Scope::~Scope() {
  JSValueUnprotect(context_, harness_);
  JSGlobalContextRelease(context_);
}

JSValueRef Scope::Log(JSContextRef context, JSObjectRef function, JSObjectRef /*self*/,
                      size_t /*count*/, const JSValueRef* arguments, JSValueRef* /*exception*/) {
  Scope& scope = *static_cast<Scope*>(JSObjectGetPrivate(function));
  scope.SetText(arguments[0]);
  scope.log_(scope.text());
  return JSValueMakeUndefined(context);
}

JSObjectRef Scope::Method(const char* name) const {
  return JSValueToObject(
      context_, JSObjectGetProperty(context_, harness_, NewString(name).get(), nullptr), nullptr);
}

JSValueRef Scope::Call(JSObjectRef method, std::initializer_list<JSValueRef> arguments) {
  JSValueRef thrown = nullptr;
  const JSValueRef result = JSObjectCallAsFunction(context_, method, nullptr, arguments.size(),
                                                   arguments.begin(), &thrown);
  if (result == nullptr) Explain(thrown);
  return result;
}

void Scope::Explain(JSValueRef thrown) {
  const JSValueRef cause =
      JSObjectCallAsFunction(context_, Method("explain"), nullptr, 1, &thrown, nullptr);
  SetText(cause != nullptr ? cause
                           : JSValueMakeString(context_, NewString("the script threw").get()));
}

JSValueRef Scope::ParseJson(const std::string& json) const {
  const JSValueRef value = JSValueMakeFromJSONString(context_, NewString(json).get());
  return value != nullptr ? value : JSValueMakeNull(context_);
}

void Scope::SetText(JSValueRef value) {
  const String string = Own(JSValueToStringCopy(context_, value, nullptr));
  text_size_ = string == nullptr ? 0 : ToUtf8(string.get(), text_).size();
}

std::string Scope::SyntaxErrorOf(const std::string& source) {
  JSValueRef thrown = nullptr;
  if (JSCheckScriptSyntax(context_, NewString(source).get(), nullptr, 1, &thrown)) return "";
  SetText(thrown);
  return std::string(text());
}

// The engine gives no column. The error is at the end of the shortest start of the code that has
// it.
std::optional<size_t> Scope::FindSyntaxError(const std::string& code) {
  const std::string error = SyntaxErrorOf(AsExpression(code));
  if (error.empty()) return std::nullopt;
  size_t too_short = 0;
  size_t enough = code.size() + 1;
  while (too_short + 1 < enough) {
    const size_t middle = (too_short + enough) / 2;
    size_t whole = middle;
    while (whole < code.size() && (code[whole] & 0xC0) == 0x80) ++whole;
    (SyntaxErrorOf("(" + code.substr(0, whole)) == error ? enough : too_short) = middle;
  }
  text_ = error;
  text_size_ = error.size();
  return too_short;
}

bool Scope::Start(const std::string& code, const std::string& params, uint64_t max_depth) {
  if (Call(Method("setParams"),
           {ParseJson(params), JSValueMakeNumber(context_, static_cast<double>(max_depth))}) ==
      nullptr)
    return false;
  JSValueRef thrown = nullptr;
  const JSValueRef value = JSEvaluateScript(context_, NewString(AsExpression(code)).get(), nullptr,
                                            NewString("code").get(), 1, &thrown);
  if (value == nullptr) Explain(thrown);
  return value != nullptr && Call(Method("setCode"), {value}) != nullptr;
}

std::optional<size_t> Scope::Load(const std::string& batch, uint64_t first_idx) {
  const JSValueRef count =
      Call(Method("load"),
           {ParseJson(batch), JSValueMakeNumber(context_, static_cast<double>(first_idx))});
  return count == nullptr
             ? std::nullopt
             : std::optional(static_cast<size_t>(JSValueToNumber(context_, count, nullptr)));
}

Type Scope::Filter() {
  const JSValueRef kept = Call(filter_);
  if (kept == nullptr) return Type::kError;
  if (JSValueToBoolean(context_, kept)) return Type::kKeep;
  return JSValueIsUndefined(context_, kept) ? Type::kUndefined : Type::kDrop;
}

bool Scope::Each() {
  const JSValueRef json = Call(each_);
  if (json != nullptr) SetText(json);
  return json != nullptr;
}

}  // namespace sluice::script
