#include "toolchain/toolchain.hpp"

#include "driver/version.hpp"
#include "model/target.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

namespace cukiln::detail {
namespace {

using Flaw = Install::Flaw;

std::vector<std::optional<Stamp>> stamps_of(const Toolchain& toolchain) {
  return {stamp_file(toolchain.nvrtc.c_str()), stamp_file(toolchain.builtins.c_str()),
          stamp_file(toolchain.nvjitlink.c_str())};
}

/// 1206 for 12.6.
int release_of(const Toolchain& toolchain) {
  const std::string version = nvrtc_version(toolchain);
  return nvrtc_major(toolchain) * 100 +
         static_cast<int>(leading_number(version.substr(version.find('.') + 1)));
}

/// In the same form, that of CUDA's headers in the first folder that has them, and that folder; 0
/// if none has.
std::pair<int, std::string> release_in(const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    const Descriptor file(
        ::open((folder + "/cuda_runtime_api.h").c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) continue;
    std::array<char, 16384> start{};
    const std::string_view text(
        start.data(), static_cast<std::size_t>(
                          std::max<ssize_t>(::read(file.get(), start.data(), start.size()), 0)));
    constexpr std::string_view name = "#define CUDART_VERSION";
    const auto at = text.find(name);
    const auto number = static_cast<int>(
        at == std::string_view::npos ? 0 : leading_number(trim(text.substr(at + name.size()))));
    return {number / 1000 * 100 + number % 1000 / 10, folder};
  }
  return {};
}

/// A compile takes the environment's or the system's where the toolkit has none.
std::pair<int, std::string> release_of_headers(const Toolchain& toolchain) {
  std::vector<std::string> folders = toolchain.include_dirs;
  folders.insert(folders.end(), toolchain.environment_dirs.begin(),
                 toolchain.environment_dirs.end());
  folders.insert(folders.end(), system_folders.begin(), system_folders.end());
  return release_in(folders);
}

void warn_if_mixed(const Toolchain& toolchain, const std::pair<int, std::string>& headers) {
  const auto& [release, folder] = headers;
  if (release == 0 || release == release_of(toolchain)) return;
  log(LogLevel::warning,
      "NVRTC {} is used with the headers of CUDA {}.{} in {}: install both from one release",
      nvrtc_version(toolchain), release / 100, release % 100, folder);
}

/// By NVIDIA's release notes. For a later GPU than these, any NVRTC makes PTX.
bool has_target(int release, const std::string& arch) {
  const auto number = arch.empty() ? 90 : Target(arch).number;
  if (release >= 1300) return number >= 75 && number != 101;
  if (number == 88 || number == 110) return false;
  return release >= (number == 103 || number == 121 ? 1209 : number >= 100 ? 1208 : 0);
}

std::pair<Flaw, std::string> flaw_of(const Toolchain& toolchain, const std::string& arch,
                                     std::optional<int> driver) {
  if (toolchain.builtins.empty())
    return {Flaw::broken, "it has no libnvrtc-builtins beside it: install NVRTC again"};
  const int release = release_of(toolchain);
  const int major = release / 100;
  if (release < 1206) return {Flaw::too_old, "it is older than 12.6"};
  // A driver runs what any NVRTC of its own major version makes, or of an older one.
  if (driver && major > *driver) {
    return {
        Flaw::too_new,
        fmt::format("it is too new for the driver: update that, or install NVRTC {} (the wheel {})",
                    *driver, wheel_name("cuda-nvrtc", *driver))};
  }
  if (!has_target(release, arch)) return {Flaw::no_target, "it cannot compile for " + arch};
  for (const auto& header :
       {std::pair("cuda_fp16.h", "cuda-runtime"), std::pair("crt/mma.h", "cuda-crt"),
        std::pair("cuda/std/type_traits", "cuda-cccl")}) {
    const auto holds = [&](const std::string& in) {
      return ::access((in + '/' + header.first).c_str(), F_OK) == 0;
    };
    if (std::ranges::any_of(toolchain.include_dirs, holds)) continue;
    return {Flaw::no_headers,
            fmt::format("<{}> is not beside it: install the toolkit's headers, or the wheel {}",
                        header.first, wheel_name(header.second, major))};
  }
  const auto [headers, folder] = release_of_headers(toolchain);
  const std::string mixed = fmt::format("the headers in {} are those of CUDA {}.{}", folder,
                                        headers / 100, headers % 100);
  if (headers != 0 && headers / 100 != major) return {Flaw::other_major, mixed};
  if (headers != 0 && headers != release) return {Flaw::other_minor, mixed};
  if (!toolchain.nvjitlink.empty()) return {};
  return {Flaw::no_linker,
          "it has no nvJitLink, which linking and some variants need: install the wheel " +
              wheel_name("nvjitlink", major)};
}

}  // namespace

std::vector<Install> ToolchainFinder::candidates(const std::string& arch, bool wants_all) const {
  std::optional<int> driver = driver_major(IfNotLoaded::give_up);
  std::vector<Install> all;
  std::set<std::tuple<dev_t, ino_t, int>> folders;
  const auto judge = [&](Install& one) {
    std::tie(one.flaw, one.why) = flaw_of(one.toolchain, arch, driver);
  };
  homes_.visit([&](Toolchain found) {
    // One toolkit is reached by many paths.
    struct stat folder {};
    ::stat(found.nvrtc.substr(0, found.nvrtc.rfind('/')).c_str(), &folder);
    if (!folders.emplace(folder.st_dev, folder.st_ino, nvrtc_major(found)).second) return false;
    found.environment_dirs = environment_dirs_;
    Install& one = all.emplace_back(Install{std::move(found)});
    judge(one);
    return !wants_all && one.flaw == Flaw::none &&
           (driver || nvrtc_major(one.toolchain) == oldest_major);
  });
  const auto order = [&] {
    std::stable_sort(all.begin(), all.end(),
                     [](const Install& a, const Install& b) { return a.flaw < b.flaw; });
  };
  order();
  // Loading the driver is slow, so that waits until there is a choice to make.
  const auto is_older = [&](const Install& one) {
    return nvrtc_major(one.toolchain) < nvrtc_major(all.front().toolchain);
  };
  if (!driver && std::ranges::any_of(all, is_older)) {
    driver = driver_major(IfNotLoaded::load);
    std::ranges::for_each(all, judge);
    order();
  }
  return all;
}

Flaw ToolchainFinder::flaw(const std::string& arch) {
  const std::lock_guard lock(mutex_);
  if (const auto known = found_.find(arch); known != found_.end()) return known->second.flaw;
  const std::vector<Install> all = candidates(arch, false);
  return all.empty() ? Flaw::broken : all.front().flaw;
}

void ToolchainFinder::warn_of_other_headers(const Toolchain& toolchain,
                                            const std::vector<std::string>& folders) {
  const std::lock_guard lock(mutex_);
  for (const std::string& folder : folders) {
    if (checked_folders_.insert(folder).second) warn_if_mixed(toolchain, release_in({folder}));
  }
}

Toolchain ToolchainFinder::get(const std::string& arch) {
  const std::lock_guard lock(mutex_);
  const auto known = found_.find(arch);
  if (known != found_.end() && stamps_of(known->second.toolchain) == known->second.stamps)
    return known->second.toolchain;
  require_descriptor("look for NVRTC");
  std::vector<Install> all = candidates(arch, false);
  if (all.empty()) {
    const int major = driver_major(IfNotLoaded::load).value_or(newest_major);
    std::vector<std::string> wheels;
    for (const char* part :
         {"cuda-nvrtc", "cuda-runtime", "cuda-cccl", "cuda-crt", "nvjitlink", "curand"})
      wheels.push_back(wheel_name(part, has_target(major * 100 + 9, arch) ? major : oldest_major));
    throw SetupError(fmt::format(
        "NVRTC (libnvrtc.so, 12.6 or later) was not found under {}. Install the CUDA toolkit, or "
        "`pip install {}`, and set CUKILN_CUDA_HOME to the toolkit or the Python environment",
        homes_.listed(), join(wheels, " ")));
  }
  auto& [chosen, flaw, why] = all.front();
  if (flaw == Flaw::broken)
    throw SetupError(fmt::format("{} cannot be used, as {}", chosen.nvrtc, why));
  if (flaw > Flaw::no_linker) warn_if_mixed(chosen, release_of_headers(chosen));
  auto stamps = stamps_of(chosen);
  try {
    chosen.identity = identify(chosen);
  } catch (const FileError& error) {
    throw SetupError(fmt::format("{}: install NVRTC again", error.what()));
  }
  return (found_[arch] = {std::move(chosen), std::move(stamps), flaw}).toolchain;
}

std::string nvrtc_version(const Toolchain& toolchain) {
  return toolchain.builtins.substr(toolchain.builtins.rfind(".so.") + 4);
}

}  // namespace cukiln::detail
