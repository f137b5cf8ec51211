#include "toolchain/toolchain.hpp"

#include "driver/version.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace cukiln::detail {
namespace {

#ifdef __aarch64__
const char* const target_folder = "/targets/sbsa-linux";
const char* const debian_folder = "/lib/aarch64-linux-gnu";
#else
const char* const target_folder = "/targets/x86_64-linux";
const char* const debian_folder = "/lib/x86_64-linux-gnu";
#endif

// Names are tried rather than listed: that is quicker than reading a folder of libraries.
constexpr int oldest_major = 12;
constexpr int newest_major = 15;
constexpr int newest_minor = 19;

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

/// The paths in `folder` whose names start so, sorted. Unlike glob, it does not
/// stat each link that it passes.
std::vector<std::string> paths_starting(const std::string& folder, std::string_view start) {
  std::vector<std::string> paths;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder, error); !error && at != end(at);
       at.increment(error)) {
    if (at->path().filename().native().starts_with(start)) paths.push_back(at->path());
  }
  std::ranges::sort(paths);
  return paths;
}

/// The newest NVRTC whose major version is at most `newest`; its `builtins` is empty if those are
/// missing. `lib` and `linker_lib` hold NVRTC and nvJitLink. Those of `include_dirs` that exist are
/// used.
std::optional<Toolchain> in_folders(int newest, const std::string& lib,
                                    const std::string& linker_lib,
                                    const std::vector<std::string>& include_dirs) {
  if (!exists(lib)) return std::nullopt;
  for (int major = newest; major >= oldest_major; --major) {
    Toolchain found{.nvrtc = fmt::format("{}/libnvrtc.so.{}", lib, major)};
    if (!exists(found.nvrtc)) continue;
    for (int minor = 0; minor <= newest_minor && found.builtins.empty(); ++minor) {
      const std::string path = fmt::format("{}/libnvrtc-builtins.so.{}.{}", lib, major, minor);
      if (exists(path)) found.builtins = path;
    }
    found.nvjitlink = fmt::format("{}/libnvJitLink.so.{}", linker_lib, major);
    if (!exists(found.nvjitlink)) found.nvjitlink.clear();
    for (const std::string& folder : include_dirs) {
      if (exists(folder)) found.include_dirs.push_back(folder);
    }
    return found;
  }
  return std::nullopt;
}

std::optional<Toolchain> in_prefix(int newest, const std::string& prefix) {
  for (const char* lib : {"/lib64", "/lib", debian_folder}) {
    // CCCL first: most includes are its own, and each folder before it adds paths to check.
    auto found = in_folders(newest, prefix + lib, prefix + lib,
                            {prefix + "/include/cccl", prefix + "/include"});
    if (found) return found;
  }
  return std::nullopt;
}

/// `nvidia` is the folder of that name in site-packages.
std::optional<Toolchain> in_wheels(int newest, const std::string& nvidia) {
  for (int major = newest; major > oldest_major; --major) {
    if (auto found = in_prefix(newest, fmt::format("{}/cu{}", nvidia, major))) return found;
  }
  return in_folders(newest, nvidia + "/cuda_nvrtc/lib", nvidia + "/nvjitlink/lib",
                    {nvidia + "/cuda_cccl/include", nvidia + "/cuda_runtime/include",
                     nvidia + "/cuda_nvcc/include", nvidia + "/curand/include"});
}

std::optional<Toolchain> in_python(int newest, const std::string& prefix) {
  for (const std::string& python : paths_starting(prefix + "/lib", "python3")) {
    for (const char* folder : {"/dist-packages/nvidia", "/site-packages/nvidia"}) {
      if (auto found = in_wheels(newest, python + folder)) return found;
    }
  }
  return std::nullopt;
}

std::optional<Toolchain> in_home(int newest, const std::string& home) {
  if (!exists(home)) return std::nullopt;
  if (auto found = in_prefix(newest, home + target_folder)) return found;
  if (auto found = in_prefix(newest, home)) return found;
  if (auto found = in_wheels(newest, home + "/nvidia")) return found;
  if (auto found = in_wheels(newest, home)) return found;
  return in_python(newest, home);
}

std::vector<std::optional<Stamp>> stamps_of(const Toolchain& toolchain) {
  return {stamp_file(toolchain.nvrtc.c_str()), stamp_file(toolchain.builtins.c_str()),
          stamp_file(toolchain.nvjitlink.c_str())};
}

}  // namespace

ToolchainFinder::ToolchainFinder(const std::filesystem::path& home) {
  const std::string chosen = home.empty() ? environment("CUKILN_CUDA_HOME") : home.native();
  if (!chosen.empty()) {
    homes_ = {absolute_path(chosen)};
    pinned_ = true;
    return;
  }
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const std::string value = environment(name); !value.empty()) {
      homes_.push_back(absolute_path(value));
    }
  }
  homes_.insert(homes_.end(), {"/usr/local/cuda", "/opt/cuda", "/usr", "/usr/local"});
  if (const std::string user = environment("HOME"); !user.empty())
    homes_.push_back(user + "/.local");
}

std::optional<Toolchain> ToolchainFinder::first_up_to(int major) const {
  for (const std::string& home : homes_) {
    if (auto found = in_home(major, home)) return found;
  }
  if (pinned_) return std::nullopt;
  // Toolkits side by side, of which /usr/local/cuda names only one.
  constexpr std::string_view start = "/usr/local/cuda-";
  std::vector<std::string> others = paths_starting("/usr/local", "cuda-");
  std::ranges::sort(others, [](const std::string& a, const std::string& b) {
    return ::strverscmp(a.c_str(), b.c_str()) > 0;
  });
  for (const std::string& home : others) {
    if (std::cmp_greater(leading_number(home.substr(start.size())), major)) continue;
    if (auto found = in_home(major, home)) return found;
  }
  return std::nullopt;
}

// A driver runs what any NVRTC of its own major version makes, or of an older one.
std::optional<Toolchain> ToolchainFinder::choose() const {
  auto first = first_up_to(newest_major);
  if (!first || nvrtc_major(*first) == oldest_major) return first;
  auto driver = driver_major(IfNotLoaded::give_up);
  // Loading the driver is slow, so that waits until there is a choice to make.
  if (!driver && first_up_to(nvrtc_major(*first) - 1)) driver = driver_major(IfNotLoaded::load);
  if (!driver || nvrtc_major(*first) <= *driver) return first;
  auto older = first_up_to(*driver);
  return older && !older->builtins.empty() ? older : first;
}

Toolchain ToolchainFinder::get() {
  const std::lock_guard lock(mutex_);
  if (found_ && stamps_of(*found_) == stamps_) return *found_;
  require_descriptor("look for NVRTC");
  auto found = choose();
  if (!found) {
    const int major = driver_major(IfNotLoaded::load).value_or(newest_major);
    std::vector<std::string> wheels;
    for (const char* part : {"cuda-nvrtc", "cuda-runtime", "cuda-cccl", "cuda-crt"})
      wheels.push_back(wheel_name(part, major));
    throw SetupError(fmt::format(
        "NVRTC (libnvrtc.so, 12.6 or later) was not found under {}. Install the CUDA toolkit, or "
        "`pip install {}`, and set CUKILN_CUDA_HOME to the toolkit or the Python environment",
        join(homes_, ", "), join(wheels, " ")));
  }
  if (found->builtins.empty())
    throw SetupError(found->nvrtc + " has no libnvrtc-builtins beside it: install NVRTC again");
  auto stamps = stamps_of(*found);
  try {
    found->identity = identify(*found);
  } catch (const FileError& error) {
    throw SetupError(fmt::format("{}: install NVRTC again", error.what()));
  }
  stamps_ = std::move(stamps);
  found->environment_dirs = environment_dirs_;
  return found_.emplace(std::move(*found));
}

std::vector<std::string> ToolchainFinder::folders_of_environment() {
  std::vector<std::string> folders = path_list({}, "CPATH");
  std::ranges::move(path_list({}, "CPLUS_INCLUDE_PATH"), std::back_inserter(folders));
  return folders;
}

std::string nvrtc_version(const Toolchain& toolchain) {
  return toolchain.builtins.substr(toolchain.builtins.rfind(".so.") + 4);
}

}  // namespace cukiln::detail
