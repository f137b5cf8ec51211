#include "compile/toolchain.hpp"

#include "base/text.hpp"

#include <glob.h>
#include <unistd.h>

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

/// `lib` and `linker_lib` hold NVRTC and nvJitLink. Those of `include_dirs` that exist are used.
std::optional<Toolchain> in_folders(const std::string& lib, const std::string& linker_lib,
                                    const std::vector<std::string>& include_dirs) {
  if (!exists(lib)) return std::nullopt;
  for (int major = newest_major; major >= oldest_major; --major) {
    Toolchain found{.nvrtc = fmt::format("{}/libnvrtc.so.{}", lib, major)};
    if (!exists(found.nvrtc)) continue;
    for (int minor = 0; !exists(found.builtins); ++minor) {
      if (minor > newest_minor) {
        throw SetupError(found.nvrtc + " has no libnvrtc-builtins beside it: install NVRTC again");
      }
      found.builtins = fmt::format("{}/libnvrtc-builtins.so.{}.{}", lib, major, minor);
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

std::optional<Toolchain> in_prefix(const std::string& prefix) {
  for (const char* lib : {"/lib64", "/lib", debian_folder}) {
    // CCCL first: most includes are its own, and each folder before it adds paths to check.
    auto found =
        in_folders(prefix + lib, prefix + lib, {prefix + "/include/cccl", prefix + "/include"});
    if (found) return found;
  }
  return std::nullopt;
}

/// `nvidia` is the folder of that name in site-packages.
std::optional<Toolchain> in_wheels(const std::string& nvidia) {
  for (int major = newest_major; major > oldest_major; --major) {
    if (auto found = in_prefix(fmt::format("{}/cu{}", nvidia, major))) return found;
  }
  return in_folders(nvidia + "/cuda_nvrtc/lib", nvidia + "/nvjitlink/lib",
                    {nvidia + "/cuda_cccl/include", nvidia + "/cuda_runtime/include",
                     nvidia + "/cuda_nvcc/include", nvidia + "/curand/include"});
}

std::optional<Toolchain> in_python(const std::string& prefix) {
  std::string pattern;
  for (const char c : prefix) pattern += {'\\', c};
  pattern = replace_all(pattern, "\\/", "/") + "/lib/python3*/*-packages/nvidia";
  glob_t matches{};
  std::vector<std::string> folders;
  if (::glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    folders.assign(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  ::globfree(&matches);
  for (const std::string& folder : folders) {
    if (auto found = in_wheels(folder)) return found;
  }
  return std::nullopt;
}

std::optional<Toolchain> in_home(const std::string& home) {
  if (auto found = in_prefix(home + target_folder)) return found;
  if (auto found = in_prefix(home)) return found;
  if (auto found = in_wheels(home + "/nvidia")) return found;
  if (auto found = in_wheels(home)) return found;
  return in_python(home);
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

Toolchain ToolchainFinder::get() {
  const std::lock_guard lock(mutex_);
  if (found_ && stamps_of(*found_) == stamps_) return *found_;
  for (const std::string& home : homes_) {
    auto found = in_home(home);
    if (!found) continue;
    auto stamps = stamps_of(*found);
    try {
      found->identity = identify(*found);
    } catch (const FileError& error) {
      throw SetupError(fmt::format("{}: install NVRTC again", error.what()));
    }
    stamps_ = std::move(stamps);
    return found_.emplace(std::move(*found));
  }
  throw SetupError(fmt::format(
      "NVRTC (libnvrtc.so, 12.6 or later) was not found under {}. Install the CUDA toolkit, or "
      "`pip install nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-cccl nvidia-cuda-crt`, and "
      "set "
      "CUKILN_CUDA_HOME to the toolkit or the Python environment",
      join(homes_, ", ")));
}

std::string nvrtc_version(const Toolchain& toolchain) {
  return toolchain.builtins.substr(toolchain.builtins.rfind(".so.") + 4);
}

}  // namespace cukiln::detail
