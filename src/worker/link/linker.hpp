// The calls to nvJitLink.
#pragma once

#include "model/job.hpp"

namespace cukiln::detail {

struct LinkerOutput {
  /// Linked PTX for a "compute_" target, else a cubin.
  std::string image;
  /// Of ptxas, if it ran.
  std::string log;
};

/// Throws CompileError and SetupError.
LinkerOutput run_linker(const Job& job, const LinkTask& task, const std::string& arch);

}  // namespace cukiln::detail
