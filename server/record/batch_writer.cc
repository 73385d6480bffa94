#include "record/batch_writer.h"

#include <utility>

#include "base/status_macros.h"
#include "record/typed.h"

namespace sluice {
namespace {

// A list element's tag and length, at most.
constexpr size_t kElementOverhead = 6;

}  // namespace

BatchWriter::BatchWriter(std::string name, v1::Encoding encoding)
    : name_(std::move(name)), encoding_(encoding) {}

absl::Status BatchWriter::Add(Value record) {
  switch (encoding_) {
    case v1::ENCODING_DOCUMENTS:
      MakeRoom(record.json_size() + kElementOverhead);
      record.AppendJson(*open_.mutable_documents()->add_documents());
      break;
    case v1::ENCODING_RECORDS: {
      v1::Record message;
      RETURN_IF_ERROR(ToProto(record, message));
      MakeRoom(message.ByteSizeLong() + kElementOverhead);
      *open_.mutable_records()->add_records() = std::move(message);
      break;
    }
    case v1::ENCODING_STRUCTS: {
      google::protobuf::Value message;
      RETURN_IF_ERROR(ToProto(record, message));
      MakeRoom(message.ByteSizeLong() + kElementOverhead);
      *open_.mutable_structs()->add_values() = std::move(message);
      break;
    }
    default: {
      std::string& json = JsonWithRoom(record.json_size() + 1);
      record.AppendJson(json);
      json += '\n';
    }
  }
  return absl::OkStatus();
}

void BatchWriter::AddJson(absl::string_view json) {
  if (encoding_ == v1::ENCODING_DOCUMENTS) {
    MakeRoom(json.size() + kElementOverhead);
    open_.mutable_documents()->add_documents(json.data(), json.size());
  } else {
    JsonWithRoom(json.size() + 1).append(json.data(), json.size()) += '\n';
  }
}

void BatchWriter::AddPlace(int64_t position, absl::string_view order, absl::string_view key) {
  v1::Places& places = *open_.mutable_places();
  places.add_positions(position);
  places.add_orders(order.data(), order.size());
  places.add_keys(key.data(), key.size());
  open_bytes_ += order.size() + key.size() + 3 * kElementOverhead;
}

void BatchWriter::Close() {
  if (std::exchange(open_bytes_, 0) == 0) return;
  open_.set_name(name_);
  closed_.push_back(std::exchange(open_, {}));
}

void BatchWriter::MakeRoom(size_t bytes) {
  if (open_bytes_ + bytes > kTargetBytes) Close();
  open_bytes_ += bytes;
}

std::string& BatchWriter::JsonWithRoom(size_t bytes) {
  MakeRoom(bytes);
  std::string& json = *open_.mutable_json();
  // A batch that has come this far will probably fill up: spare it the copies of growing.
  if (open_bytes_ > kTargetBytes / 8 && json.capacity() < kTargetBytes) json.reserve(kTargetBytes);
  return json;
}

}  // namespace sluice
