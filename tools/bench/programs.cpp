// Times what cukiln-cc builds beside what nvcc builds. Both builds of kernels/bench/program.cu are
// shared libraries, so that they can take turns in one process.

#include "bench.hpp"
#include "support/text.hpp"

#include <dlfcn.h>

#include <array>
#include <fstream>
#include <future>
#include <iostream>

namespace bench {
namespace {

using Measure = double (*)(const char* step, std::uint64_t* checksum);

Measure build_library(const std::string& compiler, const fs::path& library) {
  run_command(fmt::format(
      "{} -O2 -arch=native -shared -Xcompiler -fPIC,-fvisibility=hidden kernels/bench/program.cu "
      "-o {}",
      compiler, shell_word(library.native())));
  void* const handle = ::dlopen(library.c_str(), RTLD_NOW);
  if (!handle) throw cukiln::Error(::dlerror());
  return reinterpret_cast<Measure>(::dlsym(handle, "measure"));
}

/// Gives the command that runs it.
std::string build_reload(const std::string& compiler, const fs::path& folder) {
  fs::create_directory(folder);
  fs::copy("kernels/bench/reload.cu", folder);
  std::ofstream(folder / "step.h") << "#define SHOWN_VALUE 0\n";
  const std::string there = "cd " + shell_word(folder.native());
  run_command(fmt::format("{} && {} -O2 -arch=native reload.cu", there, compiler));
  return there + " && CUKILN_WATCH=1 ./a.out";
}

void report_step(const std::array<Measure, 2>& builds, const char* step, int rounds) {
  std::array<std::vector<double>, 2> times;
  std::array<std::uint64_t, 2> checksums{};
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < builds.size(); ++i) {
      if (times.at(i).emplace_back(builds.at(i)(step, &checksums.at(i))) < 0)
        throw cukiln::Error(fmt::format("the step {} failed", step));
    }
  }
  std::cout << fmt::format("| {} | {:.4g} µs | {:.4g} µs | {:.3f} | {} |", step, median(times[0]),
                           median(times[1]), median(times[1]) / median(times[0]),
                           checksums[0] == checksums[1] ? "same" : "differs")
            << std::endl;
}

}  // namespace

void report_programs(const fs::path& folder) {
  ::setenv("CUKILN_CACHE_DIR", (folder / "cache").c_str(), 1);
  const std::string own =
      shell_word((fs::read_symlink("/proc/self/exe").parent_path() / "../cukiln-cc").native());
  auto reference = std::async(std::launch::async, build_library, "nvcc", folder / "nvcc.so");
  auto small = std::async(std::launch::async, build_reload, own, folder / "small");
  auto heavy =
      std::async(std::launch::async, build_reload, own + " -DWITH_THRUST", folder / "heavy");
  const Measure ours = build_library(own, folder / "own.so");
  const std::array builds{reference.get(), ours};
  const std::array reloads{std::pair("a small file", small.get()),
                           std::pair("a file that sorts with Thrust", heavy.get())};

  std::cout << "| Step | nvcc | cukiln-cc | Ratio | Output |\n| --- | --- | --- | --- | --- |\n";
  report_step(builds, "launch", 500);
  // Enough rounds to get past a kernel's first launches, each of which cukiln times.
  for (const char* step : {"reduce", "scan", "select", "radix sort", "merge sort"})
    report_step(builds, step, 101);
  for (const auto& [name, command] : reloads) {
    const std::vector<double> seconds = medians_of(command, 1);
    if (seconds.empty()) throw cukiln::Error(fmt::format("{} was not reloaded", name));
    std::cout << fmt::format("| from a save to the new kernel, in {} | | {:.2f} s | | |", name,
                             fmt::join(seconds, ", "))
              << std::endl;
  }
}

}  // namespace bench
