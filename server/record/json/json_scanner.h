#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/strings/string_view.h"
#include "base/allocator.h"
#include "base/masks/json_masks.h"
#include "record/arena.h"
#include "record/field_set.h"
#include "record/value.h"

namespace sluice {

// The fast way to read JSON. It validates every byte in one pass, decodes only what is read, and
// expects each object to have the names of the last one in its place.
//
// It explains nothing. Where it fails, the text is wrong or has something rare, such as a repeated
// name, and JsonParser says which. Keep one for many texts. Used by one thread at a time.
class JsonScanner {
 public:
  explicit JsonScanner(size_t max_depth);
  ~JsonScanner();

  // Takes up a text of any number of values. False if something in it is wrong.
  bool Start(absl::string_view text);

  // Reads the value that starts at `at`, and moves past it. After a result that has failed(), only
  // Start() may follow. What is outside `reads` may be deferred. `reads` must outlive the scanner.
  Value Next(size_t& at, const FieldSet& reads, Arena& arena);

  // The same for an object, which is deferred. What is `wanted` of its fields goes to `cells`, in
  // the order of that set's names.
  Value NextShell(size_t& at, const FieldSet& wanted, Value* cells, Arena& arena);

  // NextShell() for some objects, at `most` so many, whose cells follow each other. It stops before
  // one that is wrong, that is longer than `most_bytes`, or that isn't a line which another object
  // follows.
  void NextShellLines(size_t& at, const FieldSet& wanted, size_t most, size_t most_bytes,
                      Value* cells, Vector<Value>& shells, Arena& arena);

  // Start() and Next(), for a text that is one value.
  Value Scan(absl::string_view text, const FieldSet& reads, Arena& arena);

 private:
  struct Member;
  struct Guess;
  class Shape;
  class Shapes;

  // What becomes of an object's members.
  enum class Use : uint8_t { kSkip, kBuild, kFillCells };

  static constexpr size_t kFailed = SIZE_MAX;

  // These return the offset after what they read, or kFailed. If they `Build`, they push its value.
  template <bool Build>
  [[gnu::always_inline]] inline size_t ScanValue(size_t at, Shape& shape, size_t depth);
  // The same after any whitespace, and not inlined.
  template <bool Build>
  [[gnu::noinline]] size_t ScanAnyValue(size_t at, Shape& shape, size_t depth);
  size_t BuildContainer(size_t at, Shape& shape, size_t depth);
  template <Use How>
  [[gnu::always_inline]] inline size_t ScanMembers(size_t at, Shape& shape, size_t depth,
                                                   Value* cells);
  // The same for one that is skipped, not inlined.
  size_t SkipObject(size_t at, Shape& shape, size_t depth);
  Value ScanShell(size_t& at, Value* cells);
  template <bool Build>
  size_t ScanElements(size_t at, Shape& shape, size_t depth);
  size_t ScanEscapedText(size_t at, const Shape& shape);
  size_t ScanNumber(size_t at) const;
  // Reads up to the next value or past the closing brace, without the help of `guess`, and learns.
  size_t LearnMember(size_t at, bool is_first, Shape& shape, Guess& guess, Member*& member,
                     Value& name);
  void BeginValue(const FieldSet& reads, Arena& arena);
  bool HasRepeatedStrangers(size_t first);

  char Peek(size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  size_t SkipSpace(size_t at);
  void Push(Value value);
  void GrowStack();

  const size_t max_depth_;
  absl::string_view text_;
  // Before this offset, a guess and a short value can be read without a look at the text's size.
  size_t far_from_end_ = 0;
  Block bitmaps_;
  JsonMarks marks_{};
  Arena* arena_ = nullptr;
  // The parts of the arrays and objects that are open.
  Block stack_;
  Value* top_ = nullptr;
  Value* stack_end_ = nullptr;
  // The names in the open objects that there was no room to learn.
  Vector<absl::string_view> strangers_;
  // So far: bytes of whitespace, objects, and the greatest depth.
  size_t spaces_ = 0;
  uint64_t objects_ = 0;
  size_t deepest_ = 0;
  std::unique_ptr<Shapes> shapes_;
  // The last that Next() was given, and its shape.
  const FieldSet* reads_ = nullptr;
  Shape* root_ = nullptr;
};

}  // namespace sluice
