#pragma once

#include "model/job.hpp"
#include "worker/compiler/nvrtc.hpp"
#include "worker/pch/precompiler.hpp"
#include "worker/unit/unit.hpp"

#include <chrono>
#include <optional>

namespace cukiln::detail {

/// Turns jobs into replies, for as long as the worker lives. All its jobs have one toolchain.
class Builder {
public:
  explicit Builder(Memo::Recall recall) : memo_(std::move(recall)) {}

  WorkerReply run(const Job& job, bool has_followers);

  /// Whether the last job would be much quicker next time with a precompiled header.
  [[nodiscard]] bool wants_warming() const { return precompiler_.wants_warming(); }
  void warm_up();

  /// How long to wait for another job.
  [[nodiscard]] std::chrono::seconds patience() const {
    return std::chrono::seconds(precompiler_.serves_edits() ? 600 : 30);
  }

private:
  void compile(const Job& job, std::optional<Unit>& unit, WorkerReply& reply);

  std::optional<Nvrtc> nvrtc_;
  Precompiler precompiler_;
  Memo memo_;
};

}  // namespace cukiln::detail
