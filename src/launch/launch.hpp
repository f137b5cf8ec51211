#pragma once

#include "launch/function.hpp"
#include "launch/plan.hpp"

namespace cukiln::detail {

struct Call {
  const KernelRecord& kernel;
  const Plan& plan;
  std::uint64_t context;
  Slot* slots;
  void** params;
};

/// Refuses, if at all, before anything has moved.
void launch(Function& function, const LaunchConfig& config, const Call& call);

/// Waits for the launch just made, so that a fault is laid at its door.
void finish_launch(const KernelRecord& kernel, CUstream_st* stream);

}  // namespace cukiln::detail
