#include "record/json/line_pattern.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <type_traits>

namespace sluice {
namespace {

[[gnu::always_inline]] inline bool HasBackslash(const LinePattern::Lines& lines, size_t begin,
                                                size_t size) {
  // One load of the bitmap tells of at least so many bytes.
  constexpr size_t kShort = 57;
  if (lines.backslashes == nullptr) return false;
  if (size > kShort) return std::memchr(lines.text + begin, '\\', size) != nullptr;
  const auto bits = LoadAt<uint64_t>(reinterpret_cast<const char*>(lines.backslashes) + begin / 8);
  return bits >> begin % 8 << (64 - size) != 0;
}

[[gnu::always_inline]] inline Value ScalarAt(const LinePattern::Lines& lines, size_t begin,
                                             size_t end, bool is_read, Arena& arena) {
  const absl::string_view spelling(lines.text + begin, end - begin);
  const char first = *spelling.data();
  if (first > '9') return first == 'n' ? Value::Null() : Value::Bool(first == 't');
  if (first != '"') return Value::Number(spelling);
  if (!HasBackslash(lines, begin, spelling.size())) [[likely]]
    return Value::PlainText({spelling.data() + 1, spelling.size() - 2});
  return is_read ? Value::Unescaped(spelling, arena)
                 : Value::Deferred({Kind::kText, {spelling}, spelling.size(), 0}, arena);
}

template <typename T>
std::span<const T> CopyTo(Arena& arena, const Vector<T>& items) {
  T* const copy = reinterpret_cast<T*>(arena.Allocate(items.size() * sizeof(T)));
  return {copy, std::uninitialized_copy(items.begin(), items.end(), copy)};
}

}  // namespace

// Goes through what the scanner has made of a skeleton.
class LinePattern::Learner {
 public:
  explicit Learner(absl::string_view skeleton) : skeleton_(skeleton) {
    bool is_in_string = false;
    for (size_t at = 0; at < skeleton.size(); at += skeleton[at] == '\\' ? 2 : 1) {
      is_in_string ^= skeleton[at] == '"';
      if (!is_in_string && (skeleton[at] == '0' || skeleton[at] == '\n')) marks_.push_back(at);
    }
  }

  const LinePattern* Learn(Value record, std::span<const Value> cells, const FieldSet& reads,
                           Arena& arena) {
    Vector<uint32_t> missing_cells;
    for (size_t i = 0; i < cells.size(); ++i) {
      cells[i].is_missing() ? missing_cells.push_back(i)
                            : Add(cells[i], reads.Find(reads.names()[i]), i, /*is_cell=*/true);
    }
    const Container outermost = ContainerFor(record, reads);
    if (is_unfit_) return nullptr;
    auto* const pattern = new (arena.Allocate(sizeof(LinePattern))) LinePattern;
    pattern->skeleton_ = skeleton_;
    pattern->offsets_ = marks_.size();
    pattern->width_ = cells.size();
    pattern->image_ = CopyTo(arena, image_);
    pattern->has_constants_ = !std::ranges::all_of(image_, &Value::is_missing);
    pattern->missing_cells_ = CopyTo(arena, missing_cells);
    pattern->scalar_cells_ = CopyTo(arena, scalar_cells_);
    pattern->scalar_parts_ = CopyTo(arena, scalar_parts_);
    pattern->containers_ = CopyTo(arena, containers_);
    pattern->record_ = outermost;
    return pattern;
  }

 private:
  Spot SpotOf(const char* byte) const {
    const auto at = static_cast<uint32_t>(byte - skeleton_.data());
    const auto mark = std::ranges::lower_bound(marks_, at);
    return {static_cast<uint32_t>(mark - marks_.begin()), *mark - at};
  }

  void Add(Value value, const FieldSet& reads, uint32_t slot, bool is_cell) {
    if (value.is_number()) {
      (is_cell ? scalar_cells_ : scalar_parts_)
          .push_back({SpotOf(value.text().end()), slot, !reads.is_empty()});
    } else if (value.is_container()) {
      Container container = ContainerFor(value, reads);
      container.slot = slot;
      container.is_cell = is_cell;
      containers_.push_back(container);
    } else {
      // A string that has stayed in the skeleton. A cell must tell where it stands in its line.
      is_unfit_ = is_unfit_ || is_cell;
      if (!is_cell) image_[slot] = value;
    }
  }

  Container ContainerFor(Value value, const FieldSet& reads) {
    is_unfit_ = is_unfit_ || value.fields().size() > Value::kMaxUnindexed;
    const auto first = static_cast<uint32_t>(image_.size() + Value::kHeaderSlots);
    image_.resize(first + value.items().size() + 2 * value.fields().size());
    uint32_t slot = first;
    for (const Value item : value.items()) Add(item, reads.OfElements(), slot++, /*is_cell=*/false);
    for (const Field& field : value.fields()) {
      image_[slot++] = field.name;
      Add(field.value, reads.Find(field.name.text()), slot++, /*is_cell=*/false);
    }
    const absl::string_view source = value.source().bytes;
    return {value, SpotOf(source.begin()), SpotOf(source.end()),
            static_cast<uint32_t>(source.size() - value.json_size()), first};
  }

  const absl::string_view skeleton_;
  // Where its zeros and its line feed are.
  Vector<uint32_t> marks_;
  Vector<Value> image_;
  Vector<Scalar> scalar_cells_;
  Vector<Scalar> scalar_parts_;
  Vector<Container> containers_;
  bool is_unfit_ = false;
};

const LinePattern* LinePattern::Learn(absl::string_view skeleton, const FieldSet& reads,
                                      bool gives_shells, JsonScanner& scanner, Arena& arena) {
  skeleton = arena.Copy(skeleton);
  if (skeleton.front() != '{' || !scanner.Start(skeleton)) return nullptr;
  Vector<Value> cells(gives_shells ? reads.names().size() : 0);
  size_t end = 0;
  const Value record = gives_shells ? scanner.NextShell(end, reads, cells.data(), arena)
                                    : scanner.Next(end, reads, arena);
  if (record.failed() || (skeleton.substr(end) != "\n" && skeleton.substr(end) != "\r\n"))
    return nullptr;
  return Learner(skeleton).Learn(record, cells, reads, arena);
}

[[gnu::always_inline]] inline void LinePattern::DecodeEach(auto count, const Lines lines,
                                                           Value* cells, Vector<Value>& records,
                                                           Arena& arena) const {
  // Puts `make(offsets, line)` into a slot for each line, which are `stride` apart.
  const auto fill = [&](Value* slot, size_t stride, auto make) __attribute__((always_inline)) {
    const size_t step = offsets_;
    const uint16_t* offsets = lines.offsets;
    for (size_t line = 0; line < count; ++line, offsets += step, slot += stride)
      *slot = make(offsets, line);
  };
  const auto scalar_of = [&](const Scalar scalar) {
    return [=, &arena](const uint16_t* offsets, size_t /*line*/) __attribute__((always_inline)) {
      return ScalarAt(lines, offsets[size_t{scalar.end.number} - 1], scalar.end.In(offsets),
                      scalar.is_read, arena);
    };
  };
  const size_t slots = image_.size();
  auto* const images = reinterpret_cast<Value*>(arena.Allocate(count * image_.size_bytes()));
  const auto container_of = [&](const Container container) {
    return [=](const uint16_t* offsets, size_t line) __attribute__((always_inline)) {
      const size_t begin = container.begin.In(offsets);
      const size_t size = container.end.In(offsets) - begin;
      return container.like.WithParts(images + line * slots + container.parts,
                                      {lines.text + begin, size}, size - container.spaces);
    };
  };
  for (size_t line = 0; line < count && has_constants_; ++line)
    std::memcpy(images + line * slots, image_.data(), image_.size_bytes());
  for (const uint32_t slot : missing_cells_)
    fill(cells + slot, width_,
         [](const uint16_t* /*offsets*/, size_t /*line*/) { return Value(); });
  for (const Scalar& scalar : scalar_cells_) fill(cells + scalar.slot, width_, scalar_of(scalar));
  for (const Scalar& scalar : scalar_parts_) fill(images + scalar.slot, slots, scalar_of(scalar));
  for (const Container& container : containers_)
    fill((container.is_cell ? cells : images) + container.slot, container.is_cell ? width_ : slots,
         container_of(container));
  count == 1 ? void(records.emplace_back()) : records.resize(records.size() + count);
  fill(&records.back() + 1 - count, 1, container_of(record_));
}

void LinePattern::Decode(size_t count, Lines& lines, Value*& cells, Vector<Value>& records,
                         Arena& arena) const {
  // A constant lets the compiler drop the loops over the lines.
  count == 1 ? DecodeEach(std::integral_constant<size_t, 1>(), lines, cells, records, arena)
             : DecodeEach(count, lines, cells, records, arena);
  lines.offsets += count * offsets_;
  cells += count * width_;
}

}  // namespace sluice
