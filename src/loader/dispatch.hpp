#pragma once

#include "launch/function.hpp"
#include "launch/plan.hpp"

namespace cukiln::detail {

class Variants;

struct Call {
  const KernelRecord& kernel;
  const Plan& plan;
  std::uint64_t context;
  Slot* slots;
  /// With room for one more.
  void** params;
  /// Null if the launch can have none.
  Variants* variants;
};

/// After convert(), for any launch.
void prepare_and_launch(Function& function, const LaunchConfig& config, const Call& call);

/// If every Vector is ready for a launch on the default stream, puts them in their slots.
bool take_ready_vectors(const Call& call);

/// Refuses, if at all, before anything has moved.
inline void launch(Function& function, const LaunchConfig& config, const Call& call) {
  convert(call.kernel, call.plan, call.slots, call.params);
  if (!call.variants && function.is_plain(config) &&
      (!call.plan.has_vectors || (!config.stream.native() && take_ready_vectors(call)))) {
    return function.launch_plain(config.grid, config.block, config, call.params);
  }
  prepare_and_launch(function, config, call);
}

/// Waits for the launch just made, so that a fault is laid at its door.
void finish_launch(const KernelRecord& kernel, CUstream_st* stream);

}  // namespace cukiln::detail
