#pragma once

#include "compile/job.hpp"
#include "worker/nvrtc.hpp"

#include <chrono>
#include <optional>

namespace cukiln::detail {

/// Turns jobs into replies, for as long as the worker lives. All its jobs have one toolchain.
class Builder {
public:
  Reply run(const Job& job);

  /// How long to wait for another job.
  [[nodiscard]] std::chrono::seconds patience() const { return std::chrono::seconds(30); }

private:
  std::optional<Nvrtc> nvrtc_;
};

}  // namespace cukiln::detail
