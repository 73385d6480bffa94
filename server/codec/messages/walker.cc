#include "codec/messages/walker.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/strings/str_cat.h"
#include "codec/messages/occurrences.h"
#include "record/json/json_tokens.h"

namespace sluice {
namespace {

constexpr const char* kCutShort = "a field is cut short or malformed";

[[gnu::always_inline]] inline bool AreAscii(const char* at, const char* end) {
  const size_t size = end - at;
  uint64_t all = 0;
  if (size >= 8) {
    all = LoadAt<uint64_t>(end - 8);
    for (const char* word = at; word < end - 8; word += 8) all |= LoadAt<uint64_t>(word);
  } else if (size >= 4) {
    all = LoadAt<uint32_t>(at) | LoadAt<uint32_t>(end - 4);
  } else if (size > 0) {
    all = static_cast<uint8_t>(at[0] | at[size / 2] | end[-1]);
  }
  return (all & kTopBits) == 0;
}

// Validates integers and short ASCII strings, which are all that most small messages have. Returns
// the start of the first field that is something else, or that is malformed.
[[gnu::always_inline]] inline const char* SkipSimpleFields(const MessageType& type, const char* at,
                                                           const char* const end) {
  const Action* const actions = type.dense_actions.data();
  const size_t short_tags = std::min<size_t>(type.dense_actions.size(), 0x80);
  while (end - at >= 2 && static_cast<uint8_t>(*at) < short_tags) {
    const Action::Operation operation = actions[static_cast<uint8_t>(*at)].operation;
    if (operation == Action::kVarint) {
      const char* const next = SkipVarint(at + 1, end);
      if (next == nullptr) break;
      at = next;
      continue;
    }
    const auto size = static_cast<uint8_t>(at[1]);
    if ((operation != Action::kString && operation != Action::kBytes) || size >= 0x80 ||
        size > end - at - 2 || !AreAscii(at + 2, at + 2 + size))
      break;
    at += 2 + size;
  }
  return at;
}

bool AreVarints(const char* at, const char* end) {
  while (at != end && at != nullptr) at = SkipVarint(at, end);
  return at != nullptr;
}

bool IsDeclared(const FieldType& field, const char* varint) {
  return !field.enumeration->Find(static_cast<int32_t>(ReadVarint(varint))).is_missing();
}

// For a valid entry of a map whose values are enums.
bool HasDeclaredValue(const FieldType& map, absl::string_view entry) {
  const FieldType& value = map.message->fields[1];
  bool is_declared = true;
  for (const char* at = entry.data(); at != entry.end();) {
    const auto tag = static_cast<uint32_t>(ReadVarint(at));
    if (tag == value.tag) is_declared = IsDeclared(value, at);
    TakeElement(static_cast<WireType>(tag & 7), at);
  }
  return is_declared;
}

}  // namespace

[[gnu::always_inline]] inline void Walker::Fill(const FieldType& field, absl::string_view whole,
                                                absl::string_view content, Slot* slots) {
  if (field.oneof_index != field.index) {
    const uint32_t before = std::exchange(slots[field.oneof_index].size, field.index + 1);
    if (before != 0 && before != field.index + 1) slots[before - 1] = {};
  }
  Slot& slot = slots[field.index];
  const absl::string_view bytes = field.is_repeated ? whole : content;
  if (!slot.is_set() || (!field.is_repeated && field.message == nullptr)) {
    slot = {bytes.data(), static_cast<uint32_t>(bytes.size()), field.is_repeated};
  } else if (slot.data + slot.size == bytes.data() && !slot.is_gathered) {
    slot.size += bytes.size();
  } else {
    Gather(bytes, slot);
  }
}

[[gnu::always_inline]] inline bool Walker::Enter(const FieldType& field, const char* at,
                                                 const char* end, size_t level) {
  const MessageType& type = *field.message;
  level += field.is_repeated ? 1 : 0;
  // The others need a walk over all their fields.
  if (type.required_bits == 0 && type.form != MessageType::Form::kAny) {
    at = SkipSimpleFields(type, at, end);
    if (const size_t depth = level + type.least_depth; at == end && depth <= max_depth_) {
      deepest_ = std::max(deepest_, depth);
      return true;
    }
  }
  return Walk<true, false>(type, at, end, level, nullptr);
}

template <bool IsDeep, bool FillsSlots>
bool Walker::Walk(const MessageType& type, const char* at, const char* const end, size_t level,
                  Slot* slots) {
  if (IsDeep && level + type.least_depth > deepest_) {
    deepest_ = level + type.least_depth;
    if (deepest_ > max_depth_) return FailTooDeep();
  }
  level += type.levels;
  const char* const begin = at;
  uint64_t seen = 0;
  while (at != end) {
    const char* const start = at;
    uint64_t long_tag = 0;
    at = TakeShortVarint(at, end, long_tag);
    if (at == nullptr) [[unlikely]] {
      Fail(kCutShort, start);
      return false;
    }
    const auto tag = static_cast<uint32_t>(long_tag);
    const Action action = type.ActionAt(tag);
    const char* content = at;
    switch (action.operation) {
      case Action::kVarint:
        at = SkipVarint(at, end);
        break;
      case Action::kFixed32:
        at = SkipFixed(at, end, 4);
        break;
      case Action::kFixed64:
        at = SkipFixed(at, end, 8);
        break;
      case Action::kBytes:
        at = SkipDelimited(content, end);
        break;
      case Action::kString:
        at = SkipDelimited(content, end);
        if (IsDeep && at != nullptr && !AreAscii(content, at) && !IsValidUtf8(Between(content, at)))
            [[unlikely]] {
          Fail("a string is not UTF-8", start);
          return FailIn(type.fields[action.field]);
        }
        break;
      case Action::kPackedVarints:
        at = SkipDelimited(content, end);
        if (IsDeep && at != nullptr && !AreVarints(content, at)) at = nullptr;
        break;
      case Action::kPackedFixed32:
      case Action::kPackedFixed64:
        at = SkipDelimited(content, end);
        if (at != nullptr &&
            (at - content) % (action.operation == Action::kPackedFixed32 ? 4 : 8) != 0)
          at = nullptr;
        break;
      case Action::kMessage:
      case Action::kGroup: {
        const FieldType& field = type.fields[action.field];
        const char* content_end = nullptr;
        if (action.operation == Action::kMessage) [[likely]] {
          at = content_end = SkipDelimited(content, end);
          if (at == nullptr) break;
        } else if (at = SkipGroup(tag, at, end, level, content_end); at == nullptr) {
          return FailIn(field);
        }
        seen |= uint64_t{1} << action.field % 64;
        if (FillsSlots) Fill(field, Between(start, at), Between(content, content_end), slots);
        if (!IsDeep) continue;
        if (!FillsSlots) {
          if (!Enter(field, content, content_end, level)) return FailIn(field);
          continue;
        }
        const size_t deepest = std::exchange(deepest_, level);
        const size_t unknown_fields = unknown_fields_;
        if (!Enter(field, content, content_end, level)) return FailIn(field);
        Slot& slot = slots[action.field];
        slot.depth = std::max<size_t>(slot.depth, deepest_ - level);
        if (unknown_fields_ != unknown_fields) slot.has_unknown = true;
        deepest_ = std::max(deepest, deepest_);
        continue;
      }
      case Action::kClosedEnum:
        at = SkipVarint(at, end);
        if (at == nullptr || IsDeclared(type.fields[action.field], content)) break;
        AddUnknown(Between(start, at));
        continue;
      case Action::kClosedEnumEntry:
      case Action::kPackedClosedEnums:
        at = TakeClosed(type.fields[action.field], action.operation, start, at, end, slots);
        if (at == nullptr) return FailIn(type.fields[action.field]);
        continue;
      case Action::kUnknown:
        at = SkipUnknown(tag, at, end, level);
        if (at == nullptr) return false;
        AddUnknown(Between(start, at));
        continue;
    }
    if (at == nullptr) [[unlikely]] {
      Fail(kCutShort, start);
      return FailIn(type.fields[action.field]);
    }
    seen |= uint64_t{1} << action.field % 64;
    if (!FillsSlots) continue;
    if (action.overwrites) [[likely]] {
      slots[action.field].data = content;
      slots[action.field].size = at - content;
    } else {
      Fill(type.fields[action.field], Between(start, at), Between(content, at), slots);
    }
  }
  if (!IsDeep) return true;
  if (type.required_bits != 0 && ((type.required_bits & ~seen) != 0 || type.fields.size() > 64))
    may_lack_required_ = true;
  return type.form != MessageType::Form::kAny || EnterAny(type, Between(begin, end), level);
}

void Walker::Start(Buffer* unknown) {
  deepest_ = unknown_fields_ = 0;
  may_lack_required_ = false;
  unknown_ = unknown;
}

bool Walker::Deep(const MessageType& type, absl::string_view bytes) {
  Start(nullptr);
  return Walk<true, false>(type, bytes.begin(), bytes.end(), 0, nullptr);
}

bool Walker::Deep(const MessageType& type, absl::string_view bytes, Slots& slots) {
  Start(nullptr);
  return Walk<true, true>(type, bytes.begin(), bytes.end(), 0, slots.data());
}

void Walker::Shallow(const MessageType& type, absl::string_view bytes, Slots& slots,
                     Buffer* unknown) {
  Start(unknown);
  Walk<false, true>(type, bytes.begin(), bytes.end(), 0, slots.data());
}

// Protobuf's parser doesn't look into an Any, so a malformed value is only unreadable.
[[gnu::noinline]] bool Walker::EnterAny(const MessageType& type, absl::string_view bytes,
                                        size_t level) {
  const AnyContent any(type, bytes, arena_);
  if (any.type == nullptr) return true;
  const size_t unknown_fields = unknown_fields_;
  const size_t deepest = deepest_;
  // A plain message's fields stand beside `@type`.
  if (any.type->is_plain()) level -= any.type->levels;
  if (Walk<true, false>(*any.type, any.value.begin(), any.value.end(), level, nullptr)) return true;
  unknown_fields_ = unknown_fields;
  deepest_ = deepest;
  return !fault_.too_deep;
}

const char* Walker::SkipUnknown(uint32_t tag, const char* at, const char* end, size_t level) {
  if (tag >> 3 == 0) return Fail("a field has the number 0", at - 1);
  const char* next = nullptr;
  const char* content = at;
  switch (static_cast<WireType>(tag & 7)) {
    case WireType::kVarint:
      next = SkipVarint(at, end);
      break;
    case WireType::kFixed64:
      next = SkipFixed(at, end, 8);
      break;
    case WireType::kBytes:
      next = SkipDelimited(content, end);
      break;
    case WireType::kFixed32:
      next = SkipFixed(at, end, 4);
      break;
    case WireType::kStartGroup:
      return SkipGroup(tag, at, end, level, content);
    case WireType::kEndGroup:
      return Fail("a group ends that did not start", at - 1);
    default:
      return Fail("a field has no valid wire type", at - 1);
  }
  return next == nullptr ? Fail(kCutShort, at - 1) : next;
}

const char* Walker::SkipGroup(uint32_t tag, const char* at, const char* end, size_t level,
                              const char*& content_end) {
  if (level >= max_depth_) {
    FailTooDeep();
    return nullptr;
  }
  const char* const begin = at;
  while (at != nullptr) {
    content_end = at;
    uint64_t inner = 0;
    at = TakeShortVarint(at, end, inner);
    if (at == nullptr) return Fail("a group does not end", begin - 1);
    if (static_cast<uint32_t>(inner) == WireTag(tag >> 3, WireType::kEndGroup)) break;
    at = SkipUnknown(static_cast<uint32_t>(inner), at, end, level + 1);
  }
  return at;
}

[[gnu::noinline]] const char* Walker::TakeClosed(const FieldType& field,
                                                 Action::Operation operation, const char* start,
                                                 const char* at, const char* end, Slot* slots) {
  const auto take = [&](bool is_declared, absl::string_view whole) {
    if (!is_declared) return AddUnknown(whole);
    if (slots != nullptr) Fill(field, whole, {}, slots);
  };
  end = SkipDelimited(at, end);
  if (end == nullptr) return Fail(kCutShort, start);
  if (operation == Action::kClosedEnumEntry) {
    Walker entry(arena_, max_depth_);
    if (!entry.Deep(*field.message, Between(at, end))) {
      fault_ = entry.fault_;
      return nullptr;
    }
    take(HasDeclaredValue(field, Between(at, end)), Between(start, end));
    return end;
  }
  if (!AreVarints(at, end)) return Fail(kCutShort, start);
  bool are_declared = true;
  for (const char* next = at; next != end; next = SkipVarint(next, end))
    are_declared = are_declared && IsDeclared(field, next);
  if (are_declared) take(true, Between(start, end));
  // Otherwise each becomes an occurrence of its own.
  while (!are_declared && at != end) {
    const bool is_declared = IsDeclared(field, at);
    char* single = arena_.Allocate(2 * kMaxVarintBytes);
    take(is_declared, Between(single, WriteVarint(ReadVarint(at), WriteVarint(field.tag, single))));
  }
  return end;
}

void Walker::AddUnknown(absl::string_view field) {
  ++unknown_fields_;
  if (unknown_ != nullptr) unknown_->Append(field);
}

[[gnu::noinline]] void Walker::Gather(absl::string_view more, Slot& slot) {
  const size_t size = slot.size + more.size();
  if (!slot.is_gathered || size > std::bit_ceil<size_t>(slot.size)) {
    char* room = arena_.Allocate(std::bit_ceil(size));
    CopyBytes(slot.bytes(), room);
    slot.data = room;
    slot.is_gathered = true;
  }
  CopyBytes(more, const_cast<char*>(slot.data) + slot.size);
  slot.size = size;
}

[[gnu::cold]] std::nullptr_t Walker::Fail(const char* cause, const char* at) {
  fault_ = {cause, at};
  return nullptr;
}

[[gnu::cold]] bool Walker::FailIn(const FieldType& field) {
  if (!fault_.too_deep)
    fault_.path = absl::StrCat(field.name.text(), fault_.path.empty() ? "" : ".", fault_.path);
  return false;
}

[[gnu::cold]] bool Walker::FailTooDeep() {
  fault_ = {.too_deep = true};
  return false;
}

AnyContent::AnyContent(const MessageType& any, absl::string_view bytes, Arena& arena) {
  Slots slots(any, arena);
  Walker(arena).Shallow(any, bytes, slots);
  url = slots[0].bytes();
  value = slots[1].bytes();
  type = any.FindByUrl(url);
}

std::string FindMissingRequired(const MessageType& type, absl::string_view bytes, Arena& arena) {
  const Arena::Scope scope(arena);
  Slots slots(type, arena);
  Walker(arena).Shallow(type, bytes, slots);
  for (const FieldType& field : type.fields) {
    const Slot& slot = slots[field.index];
    if (!slot.is_set() && field.is_required) return std::string(field.name.text());
    // An entry without a value has an empty message.
    if (field.message == nullptr || !(slot.is_set() || type.is_map_entry)) continue;
    std::string inner;
    const auto look = [&](absl::string_view element) {
      if (inner.empty()) inner = FindMissingRequired(*field.message, element, arena);
    };
    if (field.is_repeated) {
      ForEachElement(field, slot.bytes(), look);
    } else {
      look(slot.bytes());
    }
    if (!inner.empty()) return absl::StrCat(field.name.text(), ".", inner);
  }
  return "";
}

}  // namespace sluice
