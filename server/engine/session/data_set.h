// What a Session has while a data set is under way. It is private to that class.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "codec/codec.h"
#include "engine/exec/execution.h"
#include "engine/output/results.h"
#include "engine/session/session.h"
#include "state/state_reader.h"

namespace sluice {

struct Session::DataSet {
  Results results;
  Outlet* outlet = &results.writer();
  std::unique_ptr<Decoder> decoder;
  // What the steps have found before the end, and what is known of the report from the start.
  Findings findings;
  v1::Report report;
  std::optional<Execution> execution;
  // Whether a record has come, in this call or before its state was saved.
  bool has_begun = false;
  bool was_resumed = false;
  // No input has come since a checkpoint, so tables may.
  bool is_paused = false;
  // DigestOfDerivation(), once that has been needed.
  std::optional<std::string> derivation;
};

// The means to write or read a state.
struct Session::StateKit {
  explicit StateKit(const Session& session);

  Evaluator evaluator;
  const StateTools tools;
};

// A saved state, while a data set is being opened from it.
struct Session::Resumption {
  Resumption(const Session& session, const StateContent& content)
      : kit(session), state(kit.tools, content) {}

  StateKit kit;
  StateReader state;
  Counts counts;
  std::string derivation;
};

}  // namespace sluice
