// Measures cukiln beside the raw driver, raw NVRTC and CuPy. Run it from the checkout, on a GPU.
// With `variants CHART.svg LIST.json...` it measures kernels beside nvcc's build instead.
// With `tune [ROW...]` it measures tuning, beside Kernel Tuner.
// With `programs` it measures cukiln-cc beside nvcc.
// With other arguments it takes one measurement, which is how each gets a new process.

#include "bench.hpp"
#include "cache/store.hpp"
#include "driver/context.hpp"
#include "support/text.hpp"

#include <cstdio>
#include <fstream>
#include <iostream>
#include <memory>
#include <thread>

using namespace bench;
using cukiln::detail::join;

std::string bench::shell_word(std::string_view word) {
  return '\'' + cukiln::detail::replace_all(word, "'", "'\\''") + '\'';
}

void bench::run_command(const std::string& command) {
  if (std::system(command.c_str()) != 0) throw cukiln::Error("this failed: " + command);
}

std::vector<double> bench::medians_of(const std::string& command, int repeats) {
  std::vector<std::vector<double>> columns;
  for (int i = 0; i < repeats; ++i) {
    FILE* output = ::popen(command.c_str(), "r");
    std::size_t column = 0;
    for (double number = 0; std::fscanf(output, "%lf", &number) == 1; ++column) {
      columns.resize(std::max(columns.size(), column + 1));
      columns[column].push_back(number);
    }
    if (::pclose(output) != 0) return {};
  }
  std::vector<double> medians;
  std::ranges::transform(columns, std::back_inserter(medians), median);
  return medians;
}

namespace {

struct Workload {
  fs::path file;
  std::string kernel;
  std::string symbol;
  fs::path cache;

  [[nodiscard]] std::vector<double> own(const std::string& what, int repeats) const {
    auto numbers = medians_of(
        fmt::format("{} {} {} {} {} {}", shell_word(fs::read_symlink("/proc/self/exe").native()),
                    what, shell_word(file.native()), kernel, symbol, shell_word(cache.native())),
        repeats);
    if (numbers.empty()) throw cukiln::Error("the measurement " + what + " failed");
    return numbers;
  }
  [[nodiscard]] std::vector<double> cupy(const std::string& what, int repeats) const {
    return medians_of(fmt::format("python3 tools/bench/cupy_load.py {} {} {} 2>/dev/null", what,
                                  shell_word(file.native()), kernel),
                      repeats);
  }
};

void row(std::string_view step, std::string_view unit, double ours, double baseline,
         const std::vector<double>& cupy = {}) {
  std::cout << fmt::format("| {} | {:.4g} {} | {:.4g} {} | {:.3g} | {} |", step, ours, unit,
                           baseline, unit, ours / baseline,
                           cupy.empty() ? ""
                                        : fmt::format("{:.4g} {}, {:.3g} times ours", cupy[0], unit,
                                                      cupy[0] / ours))
            << std::endl;
}

void loads(const std::string& name, const Workload& workload, int repeats) {
  row("miss, " + name, "ms", workload.own("miss", repeats)[0], workload.own("raw-miss", repeats)[0],
      workload.cupy("miss", 3));
  const auto hit = workload.own("hit", 9);
  row("hit, " + name, "ms", hit[0], workload.own("raw-hit", 9)[0], workload.cupy("hit", 3));
  std::cout << fmt::format("| memory added by that hit | {:.1f} MB | | | |\n", hit[1]);
}

/// A kernel that reads `count` headers, and misses each once first.
Workload many_headers(const fs::path& folder, int count) {
  const fs::path root = folder / std::to_string(count);
  fs::create_directories(root / "inc/parts");
  fs::create_directories(root / "inc/inc/parts");
  std::ofstream all(root / "inc/all.h");
  for (int i = 0; i < count; ++i) {
    std::ofstream(root / fmt::format("inc/parts/{}.h", i))
        << fmt::format("#if __has_include(\"../inc/parts/{0}.h\")\n#endif\nstruct S{0};\n", i);
    all << fmt::format("#include \"parts/{}.h\"\n", i);
  }
  std::ofstream(root / "k.cu") << "#include \"inc/all.h\"\n__global__ void k() {}\n";
  return {root / "k.cu", "k", "_Z1kv", folder / "cache"};
}

void report(const fs::path& folder) {
  fs::copy("kernels", folder, fs::copy_options::recursive);
  const Workload small{folder / "saxpy.cu", "saxpy", "_Z5saxpyifPKfPf", folder / "cache"};
  const Workload heavy{folder / "bench/heavy.cu", "heavy", "_Z5heavyPK6__halfPf", folder / "cache"};
  const Workload few = many_headers(folder, 611);
  const Workload many = many_headers(folder, 6110);
  std::this_thread::sleep_for(std::chrono::seconds(2));  // until the cache trusts the files' stamps

  std::cout << "| Step | cukiln | Baseline | Ratio | CuPy |\n| --- | --- | --- | --- | --- |\n";
  loads("small", small, 9);
  loads("heavy", heavy, 3);
  row("heavy, after an edit to its body", "ms", heavy.own("edit", 1)[0],
      heavy.own("raw-edit", 1)[0]);
  row("16 heavy kernels", "ms", heavy.own("many", 1)[0], heavy.own("raw-many", 1)[0]);

  const auto launch = small.own("launch", 3);
  row("launch", "ns", launch[1], launch[0]);
  row("launch, two Vectors", "ns", launch[2], launch[0]);
  row("launch, of a variant", "ns", launch[3], launch[0]);
  row("launch, deduced", "ns", launch[4], launch[0]);
  std::cout << fmt::format(
      "| launch, driver doing nothing | {:.1f} ns; {:.1f} with Vectors; {:.1f} of a variant; "
      "{:.1f} "
      "deduced | "
      "{:.1f} ns | | |\n"
      "| allocations in those launches | {} | | | |\n",
      launch[7], launch[8], launch[9], launch[10], launch[6], launch[5]);
  const auto from_c = small.own("c-launch", 3);
  row(fmt::format("launch from C, with {} allocations", from_c[2]), "ns", from_c[1], from_c[0]);
  const auto overlap = small.own("overlap", 1);
  row("pipeline, chunks of 4 MiB", "GB/s", overlap[1], overlap[0]);
  row("pipeline, chunks of 64 KiB", "GB/s", overlap[3], overlap[2]);
  const auto fusion = small.own("fusion", 1);
  row("DeviceMatrix expression", "GB/s", fusion[1], fusion[0]);

  (void)few.own("miss", 1);
  (void)many.own("miss", 1);
  row("hit, 6,110 headers against 611", "ms", many.own("hit", 9)[0], few.own("hit", 9)[0]);
  const double nearly_empty = small.own("hit", 15)[0];
  cukiln::detail::Store store(small.cache);
  for (int i = 0; i < 100'000; ++i)
    store.put({"code", cukiln::detail::hash_bytes(std::to_string(i))}, "filler");
  row("hit, small, among 100,000 entries against few", "ms", small.own("hit", 15)[0], nearly_empty);
}

void report_variants(std::span<const std::string> paths, const fs::path& folder) {
  const fs::path start = fs::current_path();
  std::vector<Speedups> lists;
  for (const std::string& list : paths.subspan(1))
    lists.push_back(measure_variants(start / list, folder));
  std::ofstream(start / paths[0]) << draw_chart(
      lists, cukiln::detail::device_name(cukiln::detail::current_device()));
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> args(argv + 1, argv + argc);
  std::string folder;
  int status = 0;
  try {
    cukiln::StreamView().synchronize();
    if (args.empty() || args[0] == "tune" || args[0] == "programs" ||
        (args[0] == "variants" && args.size() > 2)) {
      folder = fs::temp_directory_path() / "cukiln-bench.XXXXXX";
      if (!::mkdtemp(folder.data())) throw cukiln::Error("no scratch folder could be made");
      args.empty()            ? report(folder)
      : args[0] == "programs" ? report_programs(folder)
      : args[0] == "tune"     ? report_tuning({args.begin() + 1, args.end()}, folder)
                              : report_variants(std::span(args).subspan(1), folder);
    } else {
      const fs::path place = fs::path(args.at(1)).parent_path();
      std::cout << join(args[0] == "launch"       ? measure_launches(place)
                        : args[0] == "c-launch"   ? measure_c_launch(place)
                        : args[0] == "overlap"    ? measure_overlap(place)
                        : args[0] == "fusion"     ? measure_fusion(place)
                        : args[0] == "second-run" ? measure_second_run(args[1])
                                                  : measure_load(args),
                        " ")
                << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "bench: " << error.what() << '\n';
    status = 1;
  }
  if (!folder.empty()) fs::remove_all(folder);
  return status;
}
