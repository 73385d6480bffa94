#include "record/json/json_scanner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/limits.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"

namespace sluice {
namespace {

// Past these, names are data and not worth learning.
constexpr size_t kMaxMembers = 2048;
constexpr size_t kMaxMembersOfShape = 512;
constexpr size_t kMaxNameBytes = 128;

// So many are cleared ahead, which may be in vain.
constexpr size_t kMostCellsAtOnce = 256;

// One load of a bitmap tells of at least so many bytes.
constexpr size_t kShortValue = 57;

[[gnu::always_inline]] inline uint64_t MarksFrom(const uint64_t* bitmap, size_t at) {
  return LoadAt<uint64_t>(reinterpret_cast<const char*>(bitmap) + at / 8) >> at % 8;
}

// The most usual values: short text without escapes, and a short number without a sign or an
// exponent. It gives the size of such a one, or else 0. More than kShortValue bytes must follow
// `at`.
[[gnu::always_inline]] inline size_t SizeOfShortValue(const char* text, size_t at,
                                                      const JsonMarks& marks) {
  constexpr uint64_t kLast = uint64_t{1} << (kShortValue - 2);
  const char* const start = text + at;
  if (*start == '"') {
    const size_t size = __builtin_ctzll(MarksFrom(marks.specials, at + 1) | kLast);
    if (start[size + 1] != '"') [[unlikely]]
      return 0;
    return size + 2;
  }
  const uint64_t others = MarksFrom(marks.non_digits, at) | kLast | kLast << 1;
  size_t size = __builtin_ctzll(others);
  if (size == 0 || (*start == '0' && size > 1)) [[unlikely]]
    return 0;
  // A branch lets the processor go on before it has this byte, and a field tends to keep its form.
  if (start[size] == ',') [[likely]]
    return size;
  if (start[size] == '.') {
    const size_t whole = std::exchange(size, __builtin_ctzll(others & (others - 1)));
    if (size == whole + 1) [[unlikely]]
      return 0;
  }
  if (size >= kShortValue - 2 || (start[size] | 0x20) == 'e') [[unlikely]]
    return 0;
  return size;
}

[[gnu::always_inline]] inline Value ShortValue(const char* start, size_t size) {
  return *start == '"' ? Value::PlainText({start + 1, size - 2}) : Value::Number({start, size});
}

// The first offset from `at` whose bit is set.
[[gnu::always_inline]] inline size_t NextMarked(const uint64_t* bitmap, size_t at) {
  while (true) {
    const uint64_t bits = MarksFrom(bitmap, at);
    if (bits != 0) [[likely]]
      return at + __builtin_ctzll(bits);
    at = (at & ~size_t{7}) + 64;
  }
}

// A hash of a name, without a branch on its size. Eight bytes may be read from its start.
[[gnu::always_inline]] inline size_t HintOf(const char* name, size_t size) {
  const uint64_t last = LoadAt<uint64_t>(name + size - std::min<size_t>(size, 8))
                        << (64 - 8 * std::clamp<size_t>(size, 1, 8));
  return (last >> 5 ^ last ^ size) * 0x9E3779B97F4A7C15 >> 56;
}

}  // namespace

// What came next the last time: all the bytes from the end of one value to the start of the next,
// such as `, "total": `, or to the end of the object.
struct JsonScanner::Guess {
  static constexpr size_t kMaxBytes = 64;
  static constexpr size_t kHead = 16;

  // `text` has more than kMaxBytes.
  [[gnu::always_inline]] bool Matches(const char* text) const {
    const uint64_t differences =
        ((LoadAt<uint64_t>(text) ^ LoadAt<uint64_t>(bytes.data())) & masks[0]) |
        ((LoadAt<uint64_t>(text + 8) ^ LoadAt<uint64_t>(bytes.data() + 8)) & masks[1]);
    if (differences != 0 || size <= kHead) [[likely]]
      return differences == 0;
    uint64_t more = 0;
    for (size_t end = size; end > kHead; end -= 8)
      more |= LoadAt<uint64_t>(text + end - 8) ^ LoadAt<uint64_t>(bytes.data() + end - 8);
    return more == 0;
  }
  [[gnu::noinline]] bool MatchesLast(absl::string_view rest) const {
    return size <= rest.size() && SameBytes(rest.substr(0, size), {bytes.data(), size});
  }

  void Set(absl::string_view text) {
    const auto mask = [](size_t count) {
      return count >= 8 ? ~uint64_t{0} : (uint64_t{1} << 8 * count) - 1;
    };
    size = text.size();
    masks = {mask(size), mask(size - std::min<size_t>(size, 8))};
    CopyBytes(text, bytes.data());
  }

  Member* member = nullptr;  // Null for the end of the object.
  size_t size = 1;
  size_t spaces = 0;
  uint8_t name_offset = 0;
  uint8_t name_size = 0;
  std::array<uint64_t, 2> masks = {0xFF, 0};
  // At first it is right for the end of an object.
  std::array<char, kMaxBytes> bytes = {'}'};
};

// What has been seen at one place in the records: in a field, or in the arrays that it holds.
class JsonScanner::Shape {
 public:
  explicit Shape(const FieldSet& reads) : reads(reads), is_read(!reads.is_empty()) {}

  const FieldSet& reads;
  const bool is_read;
  // The rest is for objects and arrays, and is made for the first of them.
  struct Names {
    Guess first;
    absl::flat_hash_map<absl::string_view, Member*> members;
    // For those that there was no room to learn: the unread, and the read.
    std::array<Member*, 2> strangers{};
  };
  Names* names = nullptr;
  Shape* elements = nullptr;
};

struct JsonScanner::Member {
  static constexpr uint32_t kNoCell = UINT32_MAX;

  Member(const FieldSet& reads, bool is_stranger, uint32_t cell = kNoCell)
      : shape(reads), is_stranger(is_stranger), cell(cell) {}

  // The shape whose member it is, and its name there. Neither for a stranger.
  const Shape* owner = nullptr;
  absl::string_view name;
  // The number of the last object that had it.
  uint64_t object = 0;
  Shape shape;
  const bool is_stranger;
  // Its place among the names that are read of its object.
  const uint32_t cell;
  Guess next;
};

// Owns all that has been learned.
class JsonScanner::Shapes {
 public:
  Shape& RootFor(const FieldSet& reads) {
    Shape*& root = roots_[&reads];
    if (root == nullptr) root = New<Shape>(reads);
    return *root;
  }

  Shape::Names* NewNames() { return &names_.emplace_back(); }

  Shape* NewElements(const Shape& array) { return New<Shape>(array.reads.OfElements()); }

  // If it `is_padded`, eight bytes may be read from the name's start.
  Member* Find(Shape& shape, absl::string_view name, bool is_padded) {
    if (!is_padded) return FindOrLearn(shape, name);
    Member*& recent = recent_[HintOf(name.data(), name.size())];
    if (recent == nullptr || recent->owner != &shape || !SameBytes(recent->name, name))
      recent = FindOrLearn(shape, name);
    return recent;
  }

 private:
  Member* FindOrLearn(Shape& shape, absl::string_view name) {
    Shape::Names& names = *shape.names;
    if (const auto found = names.members.find(name); found != names.members.end())
      return found->second;
    const FieldSet& reads = shape.reads.Find(name);
    const std::vector<std::string>& wanted = shape.reads.names();
    if (const auto place = std::lower_bound(wanted.begin(), wanted.end(), name);
        place != wanted.end() && *place == name)
      return Learn(shape, *place, reads, static_cast<uint32_t>(place - wanted.begin()));
    if (members_ < kMaxMembers && names.members.size() < kMaxMembersOfShape &&
        name.size() <= kMaxNameBytes) {
      ++members_;
      return Learn(shape, arena_.Copy(name), reads, Member::kNoCell);
    }
    Member*& stranger = names.strangers[reads.is_empty() ? 0 : 1];
    if (stranger == nullptr)
      stranger = New<Member>(reads.is_empty() ? reads : FieldSet::Whole(), true);
    return stranger;
  }

  Member* Learn(Shape& shape, absl::string_view name, const FieldSet& reads, uint32_t cell) {
    auto* const member = New<Member>(reads, false, cell);
    member->owner = &shape;
    member->name = name;
    return shape.names->members[name] = member;
  }

  template <typename T, typename... Arguments>
  T* New(const Arguments&... arguments) {
    return new (arena_.Allocate(sizeof(T))) T(arguments...);
  }

  Arena arena_;
  std::deque<Shape::Names, ChargedAllocator<Shape::Names>> names_;
  absl::flat_hash_map<const FieldSet*, Shape*> roots_;
  size_t members_ = 0;
  // By HintOf() their names.
  std::array<Member*, 256> recent_{};
};

JsonScanner::JsonScanner(size_t max_depth) : max_depth_(max_depth) {}
JsonScanner::~JsonScanner() = default;

bool JsonScanner::Start(absl::string_view text) {
  const size_t words = JsonMarks::WordsFor(text.size());
  const size_t needed = 3 * words * sizeof(uint64_t);
  // One huge record must not leave its memory behind.
  if (bitmaps_.size() < needed || bitmaps_.size() > std::max(2 * needed, kMiB)) {
    bitmaps_ = {};
    bitmaps_ = Block(needed + needed / 4);
  }
  if (stack_.size() == 0 || stack_.size() > kMiB) stack_ = Block(2 * kKiB);
  top_ = reinterpret_cast<Value*>(stack_.data());
  stack_end_ = top_ + stack_.size() / sizeof(Value);
  strangers_.clear();
  auto* bitmaps = reinterpret_cast<uint64_t*>(bitmaps_.data());
  marks_ = {bitmaps, bitmaps + words, bitmaps + 2 * words};
  text_ = text;
  far_from_end_ = text.size() - std::min(text.size(), Guess::kMaxBytes + kShortValue);
  const JsonSurvey survey = MarkJson(text, marks_);
  return survey.has_good_escapes && (survey.is_ascii || IsValidUtf8(text));
}

[[gnu::always_inline]] inline void JsonScanner::BeginValue(const FieldSet& reads, Arena& arena) {
  if (&reads != reads_) [[unlikely]] {
    if (shapes_ == nullptr) shapes_ = std::make_unique<Shapes>();
    root_ = &shapes_->RootFor(reads);
    reads_ = &reads;
  }
  arena_ = &arena;
}

Value JsonScanner::Next(size_t& at, const FieldSet& reads, Arena& arena) {
  BeginValue(reads, arena);
  at = ScanValue<true>(at, *root_, 0);
  return at == kFailed ? Value::Error() : *--top_;
}

[[gnu::always_inline]] inline Value JsonScanner::ScanShell(size_t& at, Value* cells) {
  spaces_ = deepest_ = 0;
  const size_t begin = std::exchange(at, ScanMembers<Use::kFillCells>(at, *root_, 1, cells));
  if (at == kFailed) return Value::Error();
  return Value::Deferred(
      {Kind::kObject, {{text_.data() + begin, at - begin}}, at - begin - spaces_, deepest_},
      *arena_);
}

Value JsonScanner::NextShell(size_t& at, const FieldSet& wanted, Value* cells, Arena& arena) {
  BeginValue(wanted, arena);
  std::fill_n(cells, wanted.names().size(), Value());
  return ScanShell(at, cells);
}

void JsonScanner::NextShellLines(size_t& at, const FieldSet& wanted, size_t most, size_t most_bytes,
                                 Value* cells, Vector<Value>& shells, Arena& arena) {
  BeginValue(wanted, arena);
  const size_t width = wanted.names().size();
  most = std::min(most, kMostCellsAtOnce / (width + 1));
  std::fill_n(cells, most * width, Value());
  size_t begin = at;
  for (size_t end = begin; most > 0; --most, cells += width, begin = ++end) {
    const Value shell = ScanShell(end, cells);
    if (end >= text_.size() - 1 || end - begin >= most_bytes ||
        !SameBytes({text_.data() + end, 2}, "\n{"))
      break;
    shells.push_back(shell);
  }
  at = begin;
}

Value JsonScanner::Scan(absl::string_view text, const FieldSet& reads, Arena& arena) {
  if (!Start(text)) return Value::Error();
  size_t at = SkipSpace(0);
  const Value value = Next(at, reads, arena);
  return value.failed() || SkipSpace(at) < text.size() ? Value::Error() : value;
}

[[gnu::always_inline]] inline size_t JsonScanner::SkipSpace(size_t at) {
  if (static_cast<uint8_t>(Peek(at)) > ' ') [[likely]]
    return at;
  const size_t begin = at;
  while (IsJsonSpace(Peek(at))) ++at;
  spaces_ += at - begin;
  return at;
}

[[gnu::always_inline]] inline void JsonScanner::Push(Value value) {
  if (top_ == stack_end_) [[unlikely]]
    GrowStack();
  *top_++ = value;
}

void JsonScanner::GrowStack() {
  Block larger(2 * stack_.size());
  auto* bottom = reinterpret_cast<Value*>(larger.data());
  top_ = std::uninitialized_copy(reinterpret_cast<Value*>(stack_.data()), top_, bottom);
  stack_end_ = bottom + larger.size() / sizeof(Value);
  stack_ = std::move(larger);
}

[[gnu::always_inline]] inline size_t JsonScanner::ScanNumber(size_t at) const {
  size_t end = NextMarked(marks_.non_digits, at);
  if (end == at || (text_[at] == '0' && end > at + 1)) return kFailed;
  if (Peek(end) == '.') {
    at = end + 1;
    end = NextMarked(marks_.non_digits, at);
    if (end == at) return kFailed;
  }
  if ((Peek(end) | 0x20) != 'e') [[likely]]
    return end;
  at = end + (Peek(end + 1) == '+' || Peek(end + 1) == '-' ? 2 : 1);
  end = NextMarked(marks_.non_digits, at);
  return end == at ? kFailed : end;
}

template <bool Build>
size_t JsonScanner::ScanValue(size_t at, Shape& shape, size_t depth) {
  const char first = Peek(at);
  if (first == '"') {
    const size_t end = NextMarked(Build ? marks_.specials : marks_.string_ends, at + 1);
    if (Peek(end) != '"') return Build ? ScanEscapedText(at, shape) : kFailed;
    if (Build) Push(Value::PlainText({text_.data() + at + 1, end - at - 1}));
    return end + 1;
  }
  if (IsDigit(first) || first == '-') {
    const size_t end = ScanNumber(first == '-' ? at + 1 : at);
    if (Build && end != kFailed) Push(Value::Number({text_.data() + at, end - at}));
    return end;
  }
  if ((first | 0x20) == '{') {
    if (Build) return BuildContainer(at, shape, depth + 1);
    return first == '{' ? SkipObject(at, shape, depth + 1)
                        : ScanElements<false>(at, shape, depth + 1);
  }
  // Without a branch for each: which of them comes is often chance.
  const size_t end = at + (first == 'f' ? 5 : 4);
  if (end > text_.size()) return kFailed;
  const auto tail = LoadAt<uint32_t>(text_.data() + end - 4);
  if (tail != LoadAt<uint32_t>(first == 'f' ? "alse" : (first == 't' ? "true" : "null"))) {
    // A guess may have ended before all the whitespace did.
    return IsJsonSpace(first) ? ScanAnyValue<Build>(at, shape, depth) : kFailed;
  }
  if (Build) Push(first == 'n' ? Value::Null() : Value::Bool(first == 't'));
  return end;
}

template <bool Build>
size_t JsonScanner::ScanAnyValue(size_t at, Shape& shape, size_t depth) {
  return ScanValue<Build>(SkipSpace(at), shape, depth);
}

size_t JsonScanner::ScanEscapedText(size_t at, const Shape& shape) {
  const size_t end = NextMarked(marks_.string_ends, at + 1);
  if (Peek(end) != '"') return kFailed;
  const absl::string_view spelling(text_.data() + at, end + 1 - at);
  Push(shape.is_read ? Value::Unescaped(spelling, *arena_)
                     : Value::Deferred({Kind::kText, {spelling}, spelling.size(), 0}, *arena_));
  return end + 1;
}

[[gnu::noinline]] size_t JsonScanner::BuildContainer(size_t at, Shape& shape, size_t depth) {
  const bool is_object = text_[at] == '{';
  const size_t spaces_before = spaces_;
  const size_t deepest_before = std::exchange(deepest_, 0);
  const size_t bottom = top_ - reinterpret_cast<Value*>(stack_.data());
  size_t end = 0;
  if (shape.is_read) {
    end = is_object ? ScanMembers<Use::kBuild>(at, shape, depth, nullptr)
                    : ScanElements<true>(at, shape, depth);
  } else {
    end = is_object ? SkipObject(at, shape, depth) : ScanElements<false>(at, shape, depth);
  }
  if (end == kFailed) return kFailed;
  const Value::Outline outline{is_object ? Kind::kObject : Kind::kArray,
                               {{text_.data() + at, end - at}},
                               end - at - (spaces_ - spaces_before),
                               deepest_ - depth + 1};
  deepest_ = std::max(deepest_, deepest_before);
  if (!shape.is_read) {
    Push(Value::Deferred(outline, *arena_));
    return end;
  }
  Value* const first = reinterpret_cast<Value*>(stack_.data()) + bottom;
  const std::span<const Value> parts(first, std::exchange(top_, first));
  if (is_object && parts.size() > 2 * Value::kMaxUnindexed) [[unlikely]] {
    Push(Value::Object({reinterpret_cast<const Field*>(first), parts.size() / 2}, *arena_,
                       outline.source));
  } else {
    Push(Value::Parsed(outline, parts, !shape.reads.is_whole(), *arena_));
  }
  return end;
}

[[gnu::noinline]] size_t JsonScanner::SkipObject(size_t at, Shape& shape, size_t depth) {
  return ScanMembers<Use::kSkip>(at, shape, depth, nullptr);
}

template <JsonScanner::Use How>
size_t JsonScanner::ScanMembers(size_t at, Shape& shape, size_t depth, Value* cells) {
  if (depth > max_depth_) return kFailed;
  deepest_ = std::max(deepest_, depth);
  if (shape.names == nullptr) [[unlikely]]
    shape.names = shapes_->NewNames();
  const uint64_t object = ++objects_;
  const size_t strangers_before = strangers_.size();
  // Copies, which can stay in registers.
  const char* const text = text_.data();
  const size_t far_from_end = far_from_end_;
  const JsonMarks& marks = marks_;
  size_t spaces = 0;
  Guess* guess = &shape.names->first;
  for (++at;;) {
    Member* member = guess->member;
    bool is_far_from_end = at < far_from_end;
    if (is_far_from_end ? guess->Matches(text + at) : guess->MatchesLast(text_.substr(at)))
        [[likely]] {
      if (How == Use::kBuild && member != nullptr)
        Push(Value::PlainText({text + at + guess->name_offset, guess->name_size}));
      at += guess->size;
      spaces += guess->spaces;
    } else {
      Value name;
      Member* found = nullptr;
      at = LearnMember(at, guess == &shape.names->first, shape, *guess, found, name);
      if (at == kFailed) return kFailed;
      member = found;
      is_far_from_end = at < far_from_end;
      if (How == Use::kBuild && member != nullptr) Push(name);
    }
    if (member == nullptr) break;
    if (std::exchange(member->object, object) == object && !member->is_stranger) [[unlikely]]
      return kFailed;
    guess = &member->next;
    const bool has_cell = How == Use::kFillCells && member->cell != Member::kNoCell;
    if (const size_t length = is_far_from_end ? SizeOfShortValue(text, at, marks) : 0; length > 0)
        [[likely]] {
      if (How == Use::kBuild) Push(ShortValue(text + at, length));
      if (has_cell) cells[member->cell] = ShortValue(text + at, length);
      at += length;
      continue;
    }
    at = How == Use::kBuild || has_cell ? ScanValue<true>(at, member->shape, depth)
                                        : ScanValue<false>(at, member->shape, depth);
    if (at == kFailed) return kFailed;
    if (has_cell) cells[member->cell] = *--top_;
  }
  spaces_ += spaces;
  return strangers_.size() > strangers_before && HasRepeatedStrangers(strangers_before) ? kFailed
                                                                                        : at;
}

[[gnu::noinline]] size_t JsonScanner::LearnMember(size_t at, bool is_first, Shape& shape,
                                                  Guess& guess, Member*& member, Value& name) {
  const size_t begin = at;
  const size_t spaces_before = spaces_;
  size_t name_begin = begin;
  bool can_guess = true;
  at = SkipSpace(at);
  if (Peek(at) == '}') {
    ++at;
  } else {
    if (!is_first) {
      if (Peek(at) != ',') return kFailed;
      at = SkipSpace(at + 1);
    }
    if (Peek(at) != '"') return kFailed;
    name_begin = at + 1;
    const size_t end = NextMarked(marks_.string_ends, name_begin);
    if (Peek(end) != '"') return kFailed;
    can_guess = NextMarked(marks_.specials, name_begin) == end;
    name = can_guess ? Value::PlainText({text_.data() + name_begin, end - name_begin})
                     : Value::Unescaped({text_.data() + at, end + 1 - at}, *arena_);
    at = SkipSpace(end + 1);
    if (Peek(at) != ':') return kFailed;
    at = SkipSpace(at + 1);
    member = shapes_->Find(shape, name.text(), can_guess && at < far_from_end_);
    if (member->is_stranger) {
      strangers_.push_back(name.text());
      can_guess = false;
    }
  }
  if (can_guess && at - begin <= Guess::kMaxBytes) {
    guess.Set({text_.data() + begin, at - begin});
    guess.member = member;
    guess.spaces = spaces_ - spaces_before;
    guess.name_offset = name_begin - begin;
    guess.name_size = name.text().size();
  }
  return at;
}

bool JsonScanner::HasRepeatedStrangers(size_t first) {
  const auto begin = strangers_.begin() + static_cast<ptrdiff_t>(first);
  std::sort(begin, strangers_.end());
  const bool repeats = std::adjacent_find(begin, strangers_.end()) != strangers_.end();
  strangers_.resize(first);
  return repeats;
}

template <bool Build>
size_t JsonScanner::ScanElements(size_t at, Shape& shape, size_t depth) {
  if (depth > max_depth_) return kFailed;
  deepest_ = std::max(deepest_, depth);
  if (shape.elements == nullptr) [[unlikely]]
    shape.elements = shapes_->NewElements(shape);
  at = SkipSpace(at + 1);
  if (Peek(at) == ']') return at + 1;
  while (true) {
    at = ScanValue<Build>(at, *shape.elements, depth);
    if (at == kFailed) return kFailed;
    at = SkipSpace(at);
    if (Peek(at) != ',') return Peek(at) == ']' ? at + 1 : kFailed;
    at = SkipSpace(at + 1);
  }
}

}  // namespace sluice
