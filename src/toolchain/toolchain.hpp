#pragma once

#include "model/job.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"
#include "toolchain/installs.hpp"

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace cukiln::detail {

inline Hash identify(const Toolchain& toolchain) {
  return hash_of(library_identity(toolchain.nvrtc), library_identity(toolchain.builtins),
                 toolchain.nvjitlink.empty() ? "" : library_identity(toolchain.nvjitlink));
}

/// An installed NVRTC, with the worst that can be said of it.
struct Install {
  /// From the least to the worst.
  enum class Flaw {
    none,
    no_linker,
    other_minor,
    no_headers,
    other_major,
    no_target,
    too_new,
    too_old,
    broken
  };

  Toolchain toolchain;
  Flaw flaw = Flaw::none;
  /// As a clause: "it is too new for the driver".
  std::string why{};
};

/// Chooses among the installed NVRTCs without loading any: the first of those with the least flaw.
/// Thread-safe.
class ToolchainFinder {
public:
  /// Reads the environment if `home` is empty.
  explicit ToolchainFinder(const std::filesystem::path& home) : homes_(home) {}

  /// For that target, or for any. Looks again if a library was replaced since the last call. Throws
  /// SetupError.
  Toolchain get(const std::string& arch = "");
  /// Of the one that get() gives; `broken` if there is none.
  Install::Flaw flaw(const std::string& arch);
  /// Once for each of the user's folders that has the headers of another release of CUDA.
  void warn_of_other_headers(const Toolchain& toolchain, const std::vector<std::string>& folders);
  /// All that are installed, the chosen one first.
  [[nodiscard]] std::vector<Install> survey(const std::string& arch) const {
    return candidates(arch, true);
  }

private:
  struct Found {
    Toolchain toolchain;
    std::vector<std::optional<Stamp>> stamps;
    Install::Flaw flaw;
  };

  [[nodiscard]] std::vector<Install> candidates(const std::string& arch, bool wants_all) const;

  const std::vector<std::string> environment_dirs_ = folders_of_environment();
  const Homes homes_;
  std::mutex mutex_;
  std::set<std::string> checked_folders_;
  /// By target.
  std::map<std::string, Found> found_;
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
