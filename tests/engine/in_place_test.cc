// A file that is read in place gives what its bytes do when they are streamed.

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "codec/compression.h"
#include "tests/engine/harness.h"
#include "tests/engine/rich_samples.h"
#include "tests/messages/schema.h"

namespace sluice {
namespace {

class InPlaceTest : public testing::Test {
 protected:
  InPlaceTest() { std::filesystem::create_directory(folder_); }
  ~InPlaceTest() override { std::filesystem::remove_all(folder_); }

  // `bytes` are what the file has, and `input` is what is streamed. The windows are a few bytes, so
  // they begin inside quotes, strings, characters and line ends.
  void ExpectAlike(const std::string& pipeline, const std::string& input, std::string name,
                   std::string bytes, Conditions conditions, Random& random) {
    SCOPED_TRACE(pipeline);
    conditions.origin = "the input";
    const Outcome streamed = RunPipeline(pipeline, input, conditions);
    failures_ += streamed.status.ok() ? 0 : 1;
    rejects_ += streamed.report.rejected_input();
    results_ += streamed.report.records_out();

    if (random.OneIn(6)) name += random.OneOf({".gz", ".zst"});
    if (const auto packing = CompressionStream::Packing(name)) {
      const std::string plain = std::exchange(bytes, "");
      const auto keep = [&](const std::string& piece) {
        bytes += piece;
        return absl::OkStatus();
      };
      ASSERT_TRUE(packing->Add(plain, keep).ok() && packing->Add("", keep).ok());
    }
    conditions.file = folder_ / name;
    std::ofstream(conditions.file, std::ios::binary) << bytes;
    conditions.limits.file_window = 1 + random.Below(random.OneIn(2) ? 9 : 900);
    Engine engine(conditions.limits, 1 + random.Below(4));
    ASSERT_TRUE(engine.folders().AllowReading(folder_).ok());
    EXPECT_EQ(RunOn(engine, pipeline, "", conditions), streamed);
  }

  void ExpectAllOutcomes() const {
    EXPECT_GT(failures_, 0);
    EXPECT_GT(rejects_, 0);
    EXPECT_GT(results_, 0);
  }

 private:
  const std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / absl::StrCat("sluice-in-place-", getpid());
  size_t failures_ = 0;
  size_t rejects_ = 0;
  size_t results_ = 0;
};

std::string PassingAll(Random& random) {
  return random.OneOf({"[none]", "{on_error: reject, steps: [none]}"});
}

// For text whose characters all take one or two bytes in UTF-8.
std::string InUtf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned unit = static_cast<uint8_t>(text[i]);
    if (unit >= 0xC0) unit = (unit & 0x1F) << 6 | (text[++i] & 0x3F);
    wide += {static_cast<char>(unit), static_cast<char>(unit >> 8)};
  }
  return wide;
}

TEST_F(InPlaceTest, Json) {
  ForSeeds(60, [&](Random& random) {
    std::vector<std::string> records = samples::RichRecords(random, 40, 6);
    for (size_t count = random.Below(4); count > 0; --count) {
      records[random.Below(records.size())] =
          random.OneOf({R"({"k":)", "7", R"({"é":"}\n{😀" x})", R"({"k":"}\n{é😀\""})"});
    }
    const std::string input =
        random.OneIn(3) ? samples::AsIndentedArray(records) : samples::AsLines(records);
    ExpectAlike(random.OneIn(2) ? samples::RichPipeline(random) : PassingAll(random), input,
                "in.json", input,
                {.tables = {{"t", samples::AsLines(samples::RichRecords(random, 4, 6))}}}, random);
  });
  ExpectAllOutcomes();
}

TEST_F(InPlaceTest, Csv) {
  ForSeeds(300, [&](Random& random) {
    const std::string line_end = random.OneOf({"\n", "\r\n", "\r"});
    const auto cell = [&]() -> std::string {
      if (random.OneIn(150)) return random.OneOf({"1,2", "\"open", "\"a\"b"});
      return random.OneOf({"7", "", "éé", "\"a,\n\"\"é\"\"\r\nb\"", "5\" disk", "\"\""});
    };
    std::string input = "a,b" + line_end;
    for (size_t rows = random.Below(200); rows > 0; --rows)
      absl::StrAppend(&input, cell(), ",", cell(), line_end);
    if (random.OneIn(5)) input = InUtf16(input);
    ExpectAlike(PassingAll(random), input, "in.csv", input,
                {.input_encoding = v1::ENCODING_CSV,
                 .output_encoding = random.OneIn(2) ? v1::ENCODING_CSV : v1::ENCODING_JSON},
                random);
  });
  ExpectAllOutcomes();
}

TEST_F(InPlaceTest, Messages) {
  const Schema schema("syntax = 'proto3'; message Note { string text = 1; }");
  ForSeeds(60, [&](Random& random) {
    Buffer list;
    Buffer delimited;
    for (size_t count = 1 + random.Below(50); count > 0; --count) {
      Buffer message;
      message.Append(random.OneIn(60) ? '\x07' : '\n');
      message.AppendPart(Repeat("é", random.Below(100)));
      list.Append('\n');
      for (Buffer* each : {&list, &delimited}) each->AppendPart(message.view());
    }
    ExpectAlike(absl::StrCat("{types: {input: Note}, steps: [none], on_error: ",
                             random.OneOf({"fail", "reject"}), "}"),
                std::string(list.view()), "in.binpb", std::string(delimited.view()),
                {.input_encoding = v1::ENCODING_MESSAGES, .descriptors = schema.descriptors},
                random);
  });
  ExpectAllOutcomes();
}

}  // namespace
}  // namespace sluice
