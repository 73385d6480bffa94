#include "codec/batch.h"

#include <utility>

#include "base/buffer.h"
#include "codec/codec.h"

namespace sluice {

Batch Batch::FromProto(v1::Batch message) {
  Batch batch{.name = message.name(),
              .continues = message.continues(),
              .origin = message.origin(),
              .source = message.source()};
  if (message.has_places()) batch.places = std::move(*message.mutable_places());
  if (message.has_file()) batch.file = message.file();
  batch.format = message.format();
  const Codec* codec = FindCodecOfField(message.content_case());
  if (codec == nullptr) return batch;
  batch.encoding = codec->encoding;
  const auto* field = v1::Batch::descriptor()->FindFieldByNumber(codec->field_number);
  batch.content.push_back(SharedBytes::Of(
      codec->is_text
          ? std::move(*(message.has_json() ? message.mutable_json() : message.mutable_csv()))
          : v1::Batch::GetReflection()->GetMessage(message, field).SerializeAsString()));
  return batch;
}

v1::Batch Batch::HeaderToProto() const {
  v1::Batch message;
  message.set_name(name);
  message.set_continues(continues);
  message.set_origin(origin);
  message.set_source(source);
  if (file) message.set_file(*file);
  message.set_format(format);
  if (!places.positions().empty()) *message.mutable_places() = places;
  return message;
}

v1::Batch Batch::ToProto() const {
  v1::Batch message = HeaderToProto();
  if (encoding == v1::ENCODING_UNSPECIFIED) return message;
  std::string bytes;
  for (const SharedBytes& piece : content) bytes.append(piece.view.data(), piece.view.size());
  const Codec& codec = CodecOf(encoding);
  const auto* field = v1::Batch::descriptor()->FindFieldByNumber(codec.field_number);
  if (codec.is_text) {
    v1::Batch::GetReflection()->SetString(&message, field, std::move(bytes));
  } else {
    v1::Batch::GetReflection()->MutableMessage(&message, field)->ParseFromString(bytes);
  }
  return message;
}

size_t Batch::content_size() const {
  size_t size = 0;
  for (const SharedBytes& piece : content) size += piece.view.size();
  return size;
}

SharedBytes Batch::WholeContent() const {
  if (content.size() == 1) return content.front();
  Buffer whole;
  whole.Reserve(content_size());
  for (const SharedBytes& piece : content) whole.Append(piece.view);
  return whole.Share();
}

}  // namespace sluice
