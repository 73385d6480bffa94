// How a step says what it does to the fields of a record.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sluice/v1/record.pb.h"
#include "typing/reader.h"
#include "typing/shape.h"

namespace sluice::typing {

// What is known of the records at one point in a pipeline, which each step's Effect moves on.
// Paths and expressions are the pipeline's own strings, which the step has compiled.
class Flow : public Reader {
 public:
  using Columns = std::optional<std::vector<std::string>>;

  using Reader::Reader;
  virtual ~Flow() = default;

  const Shape& record() const { return record_; }
  // The top-level names that it can have, in order, if those can be told.
  Columns& columns() { return columns_; }

  Shape Read(const std::string& source) { return Expression(source, record_); }
  Shape Constant(const v1::Value& value);

  // These keep track of the columns.
  void BecomeObject(std::vector<Member> members);
  // Nothing happens for an empty `path`. Unless it `always` writes, some records stay as they are.
  void Write(const std::string& path, const Shape& value, bool always = true);
  void Remove(const std::string& path);

  // After these, only the results tell the columns.
  void Become(const Shape& shape);
  // What a JSONPath matches may have become anything, or gone.
  void Edit(const std::string& query);
  void EditAllValues();

  // `whole` with `value` at `path`, as Write() has it.
  Shape With(const Shape& whole, const std::string& path, Shape value, bool always = true);
  Shape Without(const Shape& whole, const std::string& path) {
    return shapes().Without(whole, RouteOf(path));
  }

  // Refuses the record's fields that `type` lacks, and the texts that its enums lack. `site` is for
  // the fields that no step asked for; of those, one that may be unset is left to each record. The
  // step whose turn was `last_choice` may have dropped all the records with a certain field or
  // text.
  void CheckResults(const Descriptor& type, const Site& site, size_t last_choice);

  // The shape of its rows.
  virtual Shape Table(const std::string& name) = 0;
  // The record, as it is now, may go to that named output. `name` may be empty.
  virtual void Output(const std::string& name) = 0;
  // What the steps inside this one make of an element of the record.
  virtual Shape Inside(const Shape& element) = 0;

 protected:
  // Whatever a step emits is a record.
  void EndStep() { record_.is_sure = true; }

 private:
  Shape record_;
  Columns columns_;
};

using Effect = std::function<void(Flow&)>;

}  // namespace sluice::typing
