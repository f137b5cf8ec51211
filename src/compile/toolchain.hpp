#pragma once

#include "base/elf.hpp"
#include "compile/job.hpp"

#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace cukiln::detail {

inline Hash identify(const Toolchain& toolchain) {
  return hash_of(library_identity(toolchain.nvrtc), library_identity(toolchain.builtins),
                 toolchain.nvjitlink.empty() ? "" : library_identity(toolchain.nvjitlink));
}

/// Finds NVRTC and the headers that came with it, in a system install, a conda environment or
/// NVIDIA's wheels, without loading it. Thread-safe.
class ToolchainFinder {
public:
  /// Reads the environment if `home` is empty.
  explicit ToolchainFinder(const std::filesystem::path& home);

  /// Looks again if a library was replaced since the last call. Throws SetupError.
  Toolchain get();

private:
  std::vector<std::string> homes_;
  std::mutex mutex_;
  std::optional<Toolchain> found_;
  std::vector<std::optional<Stamp>> stamps_;
};

/// "13.0".
std::string nvrtc_version(const Toolchain& toolchain);

}  // namespace cukiln::detail
