#include "cli/input_formats.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "codec/file_name.h"
#include "codec/wire.h"

namespace sluice {
namespace {

class Text final : public Packer {
 public:
  explicit Text(bool is_csv) : is_csv_(is_csv) {}

  absl::Status Pack(std::string piece, v1::Batch& batch) override {
    batch.set_continues(!piece.empty());
    *(is_csv_ ? batch.mutable_csv() : batch.mutable_json()) = std::move(piece);
    return absl::OkStatus();
  }

 private:
  bool is_csv_;
};

class OneMessage final : public Packer {
 public:
  OneMessage(std::string origin, const Limits& limits)
      : origin_(std::move(origin)), limits_(limits) {}

  absl::Status Pack(std::string piece, v1::Batch& batch) override {
    v1::MessageList& list = *batch.mutable_messages();
    if (piece.empty()) list.add_messages(std::exchange(message_, {}));
    message_ += piece;
    return message_.size() > limits_.max_record ? TooLarge("the message in " + origin_, limits_)
                                                : absl::OkStatus();
  }

 private:
  std::string origin_;
  const Limits& limits_;
  std::string message_;
};

// A wrong length hides where all later messages start, so it fails the run.
class DelimitedMessages final : public Packer {
 public:
  DelimitedMessages(std::string origin, const Limits& limits)
      : origin_(std::move(origin)), limits_(limits) {}

  absl::Status Pack(std::string piece, v1::Batch& batch) override {
    v1::MessageList& list = *batch.mutable_messages();
    if (piece.empty()) return pending_.empty() ? absl::OkStatus() : Broken("is cut short");
    pending_ += piece;
    absl::string_view rest = pending_;
    absl::string_view message;
    for (absl::string_view next = rest; TakeBytes(next, message); rest = next) {
      list.add_messages(message.data(), message.size());
      ++count_;
    }
    offset_ += pending_.size() - rest.size();
    pending_.erase(0, pending_.size() - rest.size());
    rest = pending_;
    uint64_t size = 0;
    if (!TakeVarint(rest, size))
      return rest.size() < kMaxVarintBytes ? absl::OkStatus() : Broken("has no valid length");
    return size > limits_.max_record ? TooLarge(Place(), limits_) : absl::OkStatus();
  }

 private:
  std::string Place() const {
    return absl::StrCat("message ", count_ + 1, " of ", origin_, ", at byte ", offset_, ",");
  }

  absl::Status Broken(absl::string_view how) const {
    return Failure(
        ProblemKind::kInput,
        absl::StrCat(
            Place(), " ", how,
            "; if the file is one message without a length, use `--input-format message`"));
  }

  std::string origin_;
  const Limits& limits_;
  // What follows the `count_` messages, which take `offset_` bytes.
  std::string pending_;
  uint64_t count_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace

std::unique_ptr<Packer> Packer::For(absl::string_view format, std::string origin,
                                    const Limits& limits) {
  if (format == "message") return std::make_unique<OneMessage>(std::move(origin), limits);
  if (format == "messages") return std::make_unique<DelimitedMessages>(std::move(origin), limits);
  return std::make_unique<Text>(format == "csv");
}

std::string FormatOfInput(const std::string& path, const std::string& input_format) {
  if (!input_format.empty()) return input_format == "jsonl" ? "json" : input_format;
  return FileName(path).is_csv() ? "csv" : "json";
}

std::string FormatOfTable(const std::string& path, const std::string& input_format) {
  const FileName name(path);
  if (name.is_json() || name.is_csv()) return FormatOfInput(path, "");
  return name.is_messages() && input_format != "message" ? "messages"
                                                         : FormatOfInput(path, input_format);
}

}  // namespace sluice
