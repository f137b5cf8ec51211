#include "toolchain/installs.hpp"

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
constexpr int newest_minor = 19;

using Take = std::function<bool(Toolchain)>;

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

/// `lib` and `linker_lib` hold NVRTC and nvJitLink. Those of `include_dirs` that exist are used.
bool in_folders(const std::string& lib, const std::string& linker_lib,
                const std::vector<std::string>& include_dirs, const Take& take) {
  if (!exists(lib)) return false;
  for (int major = newest_major; major >= oldest_major; --major) {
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
    if (take(std::move(found))) return true;
  }
  return false;
}

bool in_prefix(const std::string& prefix, const Take& take) {
  return exists(prefix) &&
         std::ranges::any_of(std::array{"/lib64", "/lib", debian_folder}, [&](const char* lib) {
           // CCCL first: most includes are its own, and each folder before it adds paths to check.
           return in_folders(prefix + lib, prefix + lib,
                             {prefix + "/include/cccl", prefix + "/include"}, take);
         });
}

/// `nvidia` is the folder of that name in site-packages.
bool in_wheels(const std::string& nvidia, const Take& take) {
  if (!exists(nvidia)) return false;
  for (int major = newest_major; major > oldest_major; --major) {
    if (in_prefix(fmt::format("{}/cu{}", nvidia, major), take)) return true;
  }
  return in_folders(nvidia + "/cuda_nvrtc/lib", nvidia + "/nvjitlink/lib",
                    {nvidia + "/cuda_cccl/include", nvidia + "/cuda_runtime/include",
                     nvidia + "/cuda_nvcc/include", nvidia + "/curand/include"},
                    take);
}

bool in_home(const std::string& home, const Take& take) {
  const auto in_python = [&](const std::string& python) {
    return in_wheels(python + "/dist-packages/nvidia", take) ||
           in_wheels(python + "/site-packages/nvidia", take);
  };
  return exists(home) && (in_prefix(home + target_folder, take) || in_prefix(home, take) ||
                          in_wheels(home + "/nvidia", take) || in_wheels(home, take) ||
                          std::ranges::any_of(paths_starting(home + "/lib", "python3"), in_python));
}

bool beside_nvcc(const std::string& folder, const Take& take) {
  if (!exists(folder + "/nvcc")) return false;
  std::error_code error;
  const auto home = std::filesystem::canonical(folder + "/nvcc", error).parent_path().parent_path();
  // NVIDIA's HPC SDK has the toolkit beside its compilers.
  return !error && (in_home(home, take) || in_home(home.parent_path() / "cuda", take));
}

/// Of which /usr/local/cuda names only one. The newest come first.
std::vector<std::string> homes_side_by_side() {
  std::vector<std::string> homes = paths_starting("/usr/local", "cuda-");
  std::ranges::sort(homes, [](const std::string& a, const std::string& b) {
    return ::strverscmp(a.c_str(), b.c_str()) > 0;
  });
  return homes;
}

}  // namespace

Homes::Homes(const std::filesystem::path& home) {
  const std::string chosen = home.empty() ? environment("CUKILN_CUDA_HOME") : home.native();
  if (!chosen.empty()) {
    named_ = {absolute_path(chosen)};
    return;
  }
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const std::string value = environment(name); !value.empty())
      named_.push_back(absolute_path(value));
  }
  const std::string path = environment("PATH");
  for (const std::string_view folder : split(path, ':')) {
    if (folder.starts_with('/')) programs_.emplace_back(folder);
  }
  usual_ = {"/usr/local/cuda", "/opt/cuda", "/usr", "/usr/local"};
  if (const std::string user = environment("HOME"); !user.empty())
    usual_.push_back(user + "/.local");
}

void Homes::visit(const Take& take) const {
  const auto in_any = [&](const std::vector<std::string>& homes) {
    return std::ranges::any_of(homes, [&](const std::string& home) { return in_home(home, take); });
  };
  const auto has_nvcc = [&](const std::string& folder) { return beside_nvcc(folder, take); };
  if (in_any(named_) || usual_.empty() || std::ranges::any_of(programs_, has_nvcc) ||
      in_any(usual_))
    return;
  in_any(homes_side_by_side());
}

std::string Homes::listed() const {
  std::vector<std::string> all = named_;
  all.insert(all.end(), usual_.begin(), usual_.end());
  return join(all, ", ");
}

}  // namespace cukiln::detail
