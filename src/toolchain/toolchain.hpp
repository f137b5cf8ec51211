#pragma once

#include "model/job.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"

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
/// NVIDIA's wheels, without loading it. It takes the first that the driver can run, or else the
/// first. Thread-safe.
class ToolchainFinder {
public:
  /// Reads the environment if `home` is empty.
  explicit ToolchainFinder(const std::filesystem::path& home);

  /// Looks again if a library was replaced since the last call. Throws SetupError.
  Toolchain get();

private:
  [[nodiscard]] std::optional<Toolchain> first_up_to(int major) const;
  [[nodiscard]] std::optional<Toolchain> choose() const;
  static std::vector<std::string> folders_of_environment();

  const std::vector<std::string> environment_dirs_ = folders_of_environment();
  std::vector<std::string> homes_;
  /// The home was named, so no other will do.
  bool pinned_ = false;
  std::mutex mutex_;
  std::optional<Toolchain> found_;
  std::vector<std::optional<Stamp>> stamps_;
};

/// "13.0".
std::string nvrtc_version(const Toolchain& toolchain);

inline int nvrtc_major(const Toolchain& toolchain) {
  const std::string_view path = toolchain.nvrtc;
  return static_cast<int>(leading_number(path.substr(path.rfind('.') + 1)));
}

/// What to give pip for a part of that CUDA, such as "cuda-nvrtc".
inline std::string wheel_name(std::string_view part, int major) {
  if (major > 12) return fmt::format("nvidia-{}", part);
  return fmt::format("nvidia-{}-cu12", part == "cuda-crt" ? "cuda-nvcc" : part);
}

}  // namespace cukiln::detail
