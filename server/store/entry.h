#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/string_view.h"
#include "record/arena.h"

namespace sluice {

// What a step keeps of a record: bytes, so that it can cross threads and go to disk as it is.
struct Entry {
  // Stands before the three texts wherever an entry is stored.
  struct [[gnu::packed]] Header {
    uint32_t key_size;
    uint32_t note_size;
    uint32_t json_size;
    int64_t position;
  };

  // Reads what Store() wrote.
  static Entry Load(const char* stored) {
    Header header{};
    std::memcpy(&header, stored, sizeof header);
    const char* key = stored + sizeof header;
    const char* note = key + header.key_size;
    return {{key, header.key_size},
            {note, header.note_size},
            {note + header.note_size, header.json_size},
            header.position};
  }

  size_t stored_size() const { return sizeof(Header) + key.size() + note.size() + json.size(); }

  void Store(char* out) const {
    const Header header{static_cast<uint32_t>(key.size()), static_cast<uint32_t>(note.size()),
                        static_cast<uint32_t>(json.size()), position};
    std::memcpy(out, &header, sizeof header);
    out += sizeof header;
    for (const absl::string_view text : {key, note, json}) out = CopyBytes(text, out);
  }

  absl::string_view key;
  // Whatever else the step worked out.
  absl::string_view note;
  // The record, if the step needs it.
  absl::string_view json;
  int64_t position = 0;
};

// A note is a list of texts, which these add to the end and take from the front.
inline void PutPart(absl::string_view part, std::string& note) {
  size_t size = part.size();
  for (; size >= 0x80; size >>= 7) note += static_cast<char>(size | 0x80);
  note += static_cast<char>(size);
  note.append(part.data(), part.size());
}

inline absl::string_view TakePart(absl::string_view& note) {
  size_t size = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(note.front());
    note.remove_prefix(1);
    size |= static_cast<size_t>(byte & 0x7F) << shift;
    if (byte < 0x80) break;
  }
  const absl::string_view part(note.data(), size);
  note.remove_prefix(size);
  return part;
}

// A number as a part or a key of fixed size, and back.
inline absl::string_view BytesOf(const uint64_t& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

inline uint64_t NumberAt(absl::string_view bytes) {
  uint64_t number = 0;
  std::memcpy(&number, bytes.data(), sizeof number);
  return number;
}

}  // namespace sluice
