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
#include <array>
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

std::string nvrtc(const Toolchain& toolchain, bool has_driver) {
  const std::string version = nvrtc_version(toolchain);
  if (has_driver && nvrtc_major(toolchain) > driver_version() / 1000) {
    throw SetupError(
        fmt::format("{} is {}, which is too new for the driver: update that, or install NVRTC {} "
                    "(the wheel {})",
                    toolchain.nvrtc, version, driver_version() / 1000,
                    wheel_name("cuda-nvrtc", driver_version() / 1000)));
  }
  return fmt::format("{}, {}", version, toolchain.nvrtc);
}

std::string headers(const Toolchain& toolchain) {
  constexpr std::array<std::pair<const char*, const char*>, 3> wanted{
      {{"cuda_fp16.h", "cuda-runtime"},
       {"crt/mma.h", "cuda-crt"},
       {"cuda/std/type_traits", "cuda-cccl"}}};
  for (const auto& header : wanted) {
    const auto holds = [&](const std::string& folder) {
      return stamp_file((folder + '/' + header.first).c_str()).has_value();
    };
    if (std::ranges::none_of(toolchain.include_dirs, holds)) {
      throw SetupError(
          fmt::format("<{}> is not beside NVRTC: install the toolkit's headers, or the wheel {}",
                      header.first, wheel_name(header.second, nvrtc_major(toolchain))));
    }
  }
  return join(toolchain.include_dirs, ", ");
}

std::string folder() {
  std::string folder = CacheSettings().folder;
  if (folder.empty()) throw SetupError("HOME is not set: set CUKILN_CACHE_DIR");
  make_parents(folder + '/');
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
  ToolchainFinder finder({});
  const bool has_nvrtc = report("NVRTC", [&] { return nvrtc(finder.get(), has_driver); });
  well &= has_nvrtc && report("headers", [&] { return headers(finder.get()); });
  well &= report("cache", folder);
  for (const std::string& one : path_list({}, "CUKILN_CACHE_LAYERS"))
    well &= report("layer", [&] { return layer(one); });
  if (!environment("CUKILN_REMOTE").empty()) well &= report("remote", remote);
  well &= has_nvrtc && report("trial", [&] { return trial(has_driver); });
  return well ? success : trouble;
}

}  // namespace cukiln::cli
