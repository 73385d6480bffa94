// Prints docs/steps.md from the comments in steps.proto, or docs/functions.md from the functions.

#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "expr/function.h"
#include "pipeline/names.h"
#include "tools/descriptors.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

std::string Cell(absl::string_view text) {
  return absl::StrReplaceAll(absl::StripAsciiWhitespace(text), {{"\n ", " "}, {"|", "\\|"}});
}

// The comment's prose, and its indented example as a block of code.
void PrintDescription(const pb::Descriptor& message) {
  bool in_example = false;
  const std::string comment = CommentOf(message);
  for (absl::string_view line : absl::StrSplit(absl::StripTrailingAsciiWhitespace(comment), '\n')) {
    const bool is_example = absl::ConsumePrefix(&line, "     ");
    if (std::exchange(in_example, is_example) != is_example)
      std::cout << (is_example ? "```yaml\n" : "```\n");
    std::cout << (is_example ? line : absl::StripPrefix(line, " ")) << "\n";
  }
  if (in_example) std::cout << "```\n";
}

void PrintValues(const pb::FieldDescriptor& field) {
  const pb::EnumDescriptor& type = *field.enum_type();
  std::cout << "\n| `" << field.name() << "` | |\n|---|---|\n";
  for (int i = 1; i < type.value_count(); ++i) {
    const std::string name = ShortName(*type.value(i));
    std::cout << "| `" << name << "` | " << Cell(CommentOf(*type.value(i))) << " |\n";
  }
}

void PrintFields(const pb::Descriptor& message, const std::string& heading) {
  if (message.field_count() > 0) std::cout << "\n| " << heading << " | |\n|---|---|\n";
  for (int i = 0; i < message.field_count(); ++i) {
    std::cout << "| `" << message.field(i)->name() << "` | " << Cell(CommentOf(*message.field(i)))
              << " |\n";
  }
  for (int i = 0; i < message.field_count(); ++i) {
    const pb::FieldDescriptor& field = *message.field(i);
    const pb::Descriptor* type = field.message_type();
    if (field.enum_type() != nullptr) PrintValues(field);
    if (type != nullptr && type->file() == message.file() && !IsNamed(*type) &&
        type->name() != "Step") {
      if (!field.is_repeated()) {
        std::cout << "\n";
        PrintDescription(*type);
      }
      PrintFields(*type, (field.is_repeated() ? "each of `" : "in `") + field.name() + "`");
    }
  }
}

void PrintSteps() {
  const pb::OneofDescriptor& operations =
      *DescriptorsWithComments().FindOneofByName("sluice.v1.Step.operation");

  std::cout << "# Steps\n\n<!-- Written by `./dev docs` from proto/sluice/v1/steps.proto. -->\n\n"
               "Each example is a [test case](command-line.md#sluice-test), with a pipeline, its "
               "input and its output.\n"
               "If you set only a step's first field, you can leave out its name: `- filter: paid` "
               "means `- filter: {where: paid}`.\n"
               "\n| step | |\n|---|---|\n";
  for (int i = 0; i < operations.field_count(); ++i) {
    const std::string& name = operations.field(i)->name();
    std::cout << "| [`" << name << "`](#" << name << ") | " << Cell(CommentOf(*operations.field(i)))
              << " |\n";
  }
  for (int i = 0; i < operations.field_count(); ++i) {
    std::cout << "\n## " << operations.field(i)->name() << "\n\n";
    PrintDescription(*operations.field(i)->message_type());
    PrintFields(*operations.field(i)->message_type(), "field");
  }
}

void PrintFunctions() {
  std::cout
      << "# Functions\n\n<!-- Written by `./dev docs` from server/expr/functions/. -->\n\n"
         "A function returns null if its first argument is null or missing, unless that argument "
         "has the type `any`.\n"
         "An argument marked `?` is optional and may be null. One marked `…` can be repeated.\n"
         "The type `text` is a string. A `function` is a lambda, such as `x => x.qty`, or `(x, i) "
         "=> …` to also get the element's index, from 0.\n";
  for (const FunctionFamily& family : FunctionFamilies()) {
    std::cout << "\n## " << family.title << "\n\n| function | gives | example |\n|---|---|---|\n";
    for (const Function& function : family.functions) {
      std::cout << "| `" << Cell(function.form()) << "` | " << Cell(function.description) << " | ";
      for (const Function::Example& example : function.examples) {
        std::cout << (&example == function.examples.data() ? "`" : "<br>`")
                  << Cell(example.expression) << "` is `" << Cell(example.json) << "`";
      }
      std::cout << " |\n";
    }
  }
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  const std::string page = argc == 2 ? argv[1] : "";
  if (page == "functions") sluice::PrintFunctions();
  if (page == "steps") sluice::PrintSteps();
  return page == "functions" || page == "steps" ? 0 : 2;
}
