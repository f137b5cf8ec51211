// One pass of the compiler over a unit. A try that fails is repeated for as long as one of the
// remedies in pass.cpp finds something to change.
#pragma once

#include "worker/unit/unit.hpp"

namespace cukiln::detail {

struct Pass {
  std::vector<std::string> flags{};
  /// The most probes that may be asked, unless the source is edited and so is read first.
  std::size_t slots = 0;
  /// Called once the user's files have been read, with the number that there is room for.
  std::function<std::vector<std::string>(std::size_t room)> probes{};
  /// Leave out the flags that silence warnings or change their severity.
  bool plain_warnings = false;
  /// Leave out those that keep the optimiser from its work.
  bool is_optimised = false;
};

struct PassResult {
  NvrtcOutput output{};
  /// The lowered name of each probe that compiled.
  std::map<std::string, std::string> answers{};
  /// What the compiler said on the line of each probe.
  std::map<std::string, std::string> remarks{};
  /// Warnings on how the file had to be compiled otherwise than nvcc would.
  std::string differences{};
};

/// Probes that do not compile are dropped, and the log does not mention them.
/// Throws SetupError if the compiler's reads went unseen, and CompileError for a refused file.
PassResult run_pass(Unit& unit, const Pass& pass);

}  // namespace cukiln::detail
