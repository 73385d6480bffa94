#include "files/formatter.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/buffer.h"
#include "base/status_macros.h"
#include "codec/list_decoder.h"

namespace sluice {
namespace {

class Lines final : public Formatter {
 public:
  explicit Lines(OutputFile& file) : file_(file) {}

  absl::Status Add(const Batch& batch) override {
    for (const SharedBytes& piece : batch.content) RETURN_IF_ERROR(file_.Write(piece.view));
    return absl::OkStatus();
  }

 private:
  OutputFile& file_;
};

class OneArray final : public Formatter {
 public:
  explicit OneArray(OutputFile& file) : file_(file) {}

  absl::Status Add(const Batch& batch) override {
    const SharedBytes lines = batch.WholeContent();
    if (lines.view.empty()) return absl::OkStatus();
    RETURN_IF_ERROR(file_.Write(std::exchange(started_, true) ? ",\n" : "[\n"));
    return file_.Write(absl::StrReplaceAll(absl::StripSuffix(lines.view, "\n"), {{"\n", ",\n"}}));
  }
  absl::Status End() override { return file_.Write(started_ ? "\n]\n" : "[]\n"); }

 private:
  OutputFile& file_;
  bool started_ = false;
};

// Each after its length. An output without a type is JSON Lines.
class Delimited final : public Formatter {
 public:
  explicit Delimited(OutputFile& file) : file_(file) {}

  absl::Status Add(const Batch& batch) override {
    Buffer bytes;
    bytes.Reserve(batch.content_size());
    for (const SharedBytes& piece : batch.content) {
      absl::string_view element;
      for (absl::string_view list = piece.view; !list.empty() && TakeListField(list, element);) {
        if (batch.encoding == v1::ENCODING_MESSAGES) {
          bytes.AppendPart(element);
        } else {
          bytes.Append(element);
          bytes.Append('\n');
        }
      }
    }
    return file_.Write(bytes.view());
  }

 private:
  OutputFile& file_;
};

}  // namespace

std::unique_ptr<Formatter> Formatter::For(v1::FileFormat format, OutputFile& file) {
  if (format == v1::FILE_FORMAT_JSON) return std::make_unique<OneArray>(file);
  if (format == v1::FILE_FORMAT_MESSAGES) return std::make_unique<Delimited>(file);
  return std::make_unique<Lines>(file);
}

}  // namespace sluice
