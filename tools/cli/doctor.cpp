#include <cukiln/cukiln.hpp>

#include "cache/remote.hpp"
#include "cache/settings.hpp"
#include "cache/store.hpp"
#include "commands.hpp"
#include "driver/context.hpp"
#include "support/text.hpp"
#include "toolchain/toolchain.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

namespace cukiln::cli {
namespace {

using namespace detail;

/// Prints what `examine` says, or what it throws.
bool report(std::string_view subject, auto examine) {
  try {
    std::cout << fmt::format("ok       {:9}{}\n", subject, examine());
    return true;
  } catch (const Error& error) {
    std::cout << fmt::format("PROBLEM  {:9}{}\n", subject, error.what());
    return false;
  }
}

int driver_version() {
  int version = 0;
  check(driver().driver_version(&version), "asking for the driver's version");
  return version;
}

std::string gpus() {
  int count = 0;
  check(driver().device_count(&count), "counting GPUs");
  std::vector<std::string> lines;
  for (int i = 0; i < count; ++i) {
    int device = 0;
    check(driver().device_get(&device, i), "finding a GPU");
    lines.push_back(fmt::format("{}: {} ({})", i, device_name(device), device_arch(device)));
  }
  return join(lines, "; ");
}

/// Prints each NVRTC that is installed. Returns whether the chosen one is whole, and nothing if
/// none can be used.
std::optional<bool> toolkits(bool has_gpu) {
  ToolchainFinder finder({});
  const std::string arch = has_gpu ? device_arch(current_device()) : "";
  const std::vector<Install> all = finder.survey(arch);
  const auto named = [](const Toolchain& one) {
    return one.builtins.empty() ? one.nvrtc : fmt::format("{}, {}", nvrtc_version(one), one.nvrtc);
  };
  const bool is_usable = report("NVRTC", [&] {
    std::string chosen = named(finder.get(arch));
    if (all.front().flaw >= Install::Flaw::no_target)
      throw SetupError(chosen + ": " + all.front().why);
    return chosen;
  });
  for (std::size_t i = 1; i < all.size(); ++i) {
    std::cout << fmt::format(
        "unused   NVRTC    {}: {}\n", named(all[i].toolchain),
        all[i].flaw == all[0].flaw ? "it comes later in the search" : all[i].why);
  }
  if (!is_usable) return std::nullopt;
  return report("toolkit", [&] {
    if (all.front().flaw != Install::Flaw::none) throw SetupError(all.front().why);
    return join(all.front().toolchain.include_dirs, ", ");
  });
}

std::string folder() {
  std::string folder = CacheSettings().folder;
  if (folder.empty()) throw SetupError("HOME is not set: set CUKILN_CACHE_DIR");
  Rights(folder).make_parents(folder + '/');
  struct stat status {};
  if (::stat(folder.c_str(), &status) != 0 || ::access((folder + '/').c_str(), W_OK | X_OK) != 0) {
    throw SetupError(
        fmt::format("{} cannot be written ({}): set CUKILN_CACHE_DIR", folder, error_text(errno)));
  }
  if ((status.st_mode & S_IWOTH) != 0) {
    throw SetupError(folder +
                     " can be written by anyone, who could so run code on your GPU: chmod o-w it");
  }
  return folder;
}

std::string layer(const std::string& folder) {
  if (const std::string problem = layer_problem(folder); !problem.empty())
    throw SetupError(problem);
  return folder;
}

std::string remote() {
  Remote server(CacheSettings().remote);
  try {
    const auto refusal = server.examine();
    return server.label() + (refusal ? " can only be read: " + *refusal : "");
  } catch (const ServerError& error) {
    throw SetupError(fmt::format("{}: {}", server.label(), error.what()));
  }
}

std::string trial(bool has_driver) {
  const Source source{"doctor.cu", "__global__ void answer(int* out) { *out = 42; }"};
  const Loader loader;
  if (!has_driver) {
    loader.compile(source, {.arch = "sm_90", .rebuild = Rebuild::always});
    return "compiled a kernel; launched nothing";
  }
  Buffer<int> out(1);
  loader.load(source, {.rebuild = Rebuild::always}).kernel("answer").launch({}, out);
  if (out.download().at(0) != 42) throw SetupError("a kernel ran, and gave a wrong result");
  return "compiled and ran a kernel";
}

}  // namespace

int doctor() {
  const bool has_driver = report("driver", [] {
    return fmt::format("for CUDA {}.{}", driver_version() / 1000, driver_version() % 1000 / 10);
  });
  bool well = has_driver && report("GPUs", gpus);
  const std::optional<bool> is_whole = toolkits(well);
  well &= is_whole.value_or(false);
  well &= report("cache", folder);
  for (const std::string& one : path_list({}, "CUKILN_CACHE_LAYERS"))
    well &= report("layer", [&] { return layer(one); });
  if (!environment("CUKILN_REMOTE").empty()) well &= report("remote", remote);
  well &= is_whole.has_value() && report("trial", [&] { return trial(has_driver); });
  return well ? success : trouble;
}

}  // namespace cukiln::cli
