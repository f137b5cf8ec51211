#pragma once

#include "harness/support.hpp"
#include "toolchain/toolchain.hpp"

namespace test {

/// The nvcc of the toolkit whose NVRTC is in use, quoted for a shell; empty if it has none.
inline std::string toolkit_nvcc() {
  fs::path folder = cukiln::detail::ToolchainFinder({}).get().nvrtc;
  while (folder.has_relative_path()) {
    folder = folder.parent_path();
    if (fs::exists(folder / "bin/nvcc")) return "'" + (folder / "bin/nvcc").native() + "'";
  }
  return {};
}

}  // namespace test
