#include "codec/csv/options.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/transcoder.h"
#include "sluice/v1/pipeline.pb.h"

namespace sluice {
namespace {

// Zero if the option is not one character.
char SeparatorFor(const std::string& option) {
  if (option == "tab" || option == "\\t") return '\t';
  return option.size() == 1 ? option[0] : '\0';
}

class FaultFinder {
 public:
  void Whole(const v1::Csv& csv, const std::vector<std::string>& tables) {
    Reading(csv);
    Signs(csv.output());
    Header(csv.output().header());
    absl::flat_hash_set<absl::string_view> seen;
    for (const v1::NamedCsv& table : csv.tables()) {
      if (std::ranges::count(tables, table.name()) == 0) {
        Add(&table, "the pipeline reads no table ", Code(table.name()), " from outside",
            Alternatives(table.name(), tables));
      }
      if (!seen.insert(table.name()).second) Add(&table, Code(table.name()), " is repeated");
      if (table.csv().has_output() || !table.csv().tables().empty())
        Add(&table, "`tables` and `output` belong directly under `csv`");
      Reading(table.csv());
    }
  }

  std::vector<std::pair<const void*, std::string>> faults;

 private:
  void Add(const void* where, const auto&... parts) {
    constexpr size_t kMaxFaults = 20;
    if (faults.size() < kMaxFaults) faults.emplace_back(where, absl::StrCat(parts...));
  }

  void Reading(const v1::Csv& csv) {
    Signs(csv);
    Header(csv.header());
    if (!csv.encoding().empty() && !IsKnownEncoding(csv.encoding())) {
      Add(&csv.encoding(), "unknown `encoding` ", Code(csv.encoding()),
          "; write one such as `windows-1252`, `utf-16le` or `shift_jis`");
    }
    if (const std::string& comment = csv.comment();
        !comment.empty() && (comment.size() > 1 || !absl::ascii_isgraph(comment[0]) ||
                             comment[0] == '"' || comment[0] == SeparatorFor(csv.separator()))) {
      Add(&comment,
          "`comment` must be one character such as \"#\", and no quote or separator, not ",
          Code(comment));
    }
    absl::flat_hash_set<absl::string_view> seen;
    for (const v1::NamedColumn& column : csv.columns()) {
      if (column.name().empty() || column.type() == v1::COLUMN_TYPE_UNSPECIFIED)
        Add(&column, "`columns` gives each a name and a type, as in `qty: number`");
      if (!seen.insert(column.name()).second) Add(&column, Code(column.name()), " is repeated");
    }
  }

  void Signs(const auto& options) {
    const std::string& separator = options.separator();
    if (!separator.empty() && !CanSeparate(SeparatorFor(separator))) {
      Add(&separator,
          "`separator` must be one character such as \",\", \";\", \"|\" or `tab`, not ",
          Code(separator));
    }
    const std::string& decimal = options.decimal();
    if (!decimal.empty() && decimal != "." && decimal != ",")
      Add(&decimal, R"(`decimal` must be "." or ",", not )", Code(decimal));
  }

  void Header(const google::protobuf::RepeatedPtrField<std::string>& names) {
    if (names.size() == 1 && (names[0] == "true" || names[0] == "false"))
      Add(&names.Get(0), "`header` lists the columns, as in `[sku, price]`; it is no switch");
    absl::flat_hash_set<absl::string_view> seen;
    for (const std::string& name : names) {
      if (!name.empty() && !seen.insert(name).second)
        Add(&name, Code(name), " is repeated in `header`");
    }
  }
};

}  // namespace

bool CanSeparate(char c) {
  return c != '\0' && absl::ascii_isascii(c) && !absl::ascii_isalnum(c) &&
         !absl::StrContains("\"\r\n.+-=@'", c);
}

CsvReading CsvReading::Of(const v1::Csv& csv, const std::string& table) {
  const auto own = std::ranges::find(csv.tables(), table, &v1::NamedCsv::name);
  if (!table.empty() && own == csv.tables().end()) return {.table = table};
  const v1::Csv& options = table.empty() ? csv : own->csv();
  CsvReading reading{.table = table,
                     .separator = SeparatorFor(options.separator()),
                     .decimal = options.decimal()[0],
                     .skip = options.skip(),
                     .header = {options.header().begin(), options.header().end()},
                     .encoding = options.encoding(),
                     .quoting = static_cast<Quoting>(options.quote()),
                     .comment = options.comment()[0],
                     .nulls = {options.nulls().begin(), options.nulls().end()}};
  for (const v1::NamedColumn& column : options.columns())
    reading.columns[column.name()] = static_cast<ColumnType>(column.type());
  return reading;
}

std::string CsvReading::Option(absl::string_view name) const {
  return Code(table.empty() ? absl::StrCat("csv.", name)
                            : absl::StrCat("csv.tables.", table, ".", name));
}

std::string CsvReading::WhyUndecodable() const {
  if (!encoding.empty())
    return absl::StrCat("the text is not ", Code(encoding), "; correct ", Option("encoding"));
  return absl::StrCat("the text is not UTF-8; name its encoding in ", Option("encoding"),
                      ", such as `windows-1252`");
}

std::string CsvReading::HintOnQuotes(char found_separator) const {
  if (!DoubtsQuotes(found_separator)) return "";
  return absl::StrCat("; if quotes are ordinary characters in this file, add `quote: none` under ",
                      Code(table.empty() ? "csv" : "csv.tables." + table));
}

std::string CsvReading::HintOnComment(absl::string_view line) const {
  if (!absl::StartsWith(line, "#")) return "";
  return absl::StrCat("; to skip lines that start with `#`, set ", Option("comment"), R"( to "#")");
}

CsvWriting CsvWriting::Of(const v1::CsvOutput& output, char usual_separator) {
  CsvWriting writing{
      .separator = output.separator().empty() ? usual_separator : SeparatorFor(output.separator()),
      .decimal = output.decimal() == "," ? ',' : '.',
      .has_bom = output.bom(),
      .keeps_formulas = output.formulas() == v1::FORMULAS_KEEP};
  if (!output.header().empty())
    writing.columns.emplace(output.header().begin(), output.header().end());
  return writing;
}

std::vector<std::pair<const void*, std::string>> FindFaults(
    const v1::Csv& csv, const std::vector<std::string>& tables) {
  FaultFinder finder;
  finder.Whole(csv, tables);
  return std::move(finder.faults);
}

}  // namespace sluice
