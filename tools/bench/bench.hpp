#pragma once

#include <cukiln/cukiln.hpp>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace bench {

namespace fs = std::filesystem;

/// In milliseconds.
double timed(auto&& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

std::string read_text(const fs::path& path);
std::string shell_word(std::string_view word);
/// Throws cukiln::Error if it fails.
void run_command(const std::string& command);
/// Of the numbers that the command prints. Empty if it fails.
std::vector<double> medians_of(const std::string& command, int repeats);

/// NVRTC in this process, as a program would call it by hand.
class RawNvrtc {
public:
  RawNvrtc();
  /// A cubin for the current device.
  [[nodiscard]] std::string compile(const fs::path& file, const std::string& text,
                                    const std::vector<std::string>& extra = {}) const;

private:
  void* library_;
  std::vector<std::string> flags_;
};

/// Takes one measurement, named by `args[0]`, in this process. Gives the numbers for its row.
std::vector<double> measure_load(const std::vector<std::string>& args);
std::vector<double> measure_launches(const fs::path& folder);
std::vector<double> measure_c_launch(const fs::path& folder);
std::vector<double> measure_overlap(const fs::path& folder);
std::vector<double> measure_fusion(const fs::path& folder);
std::vector<double> measure_second_run(const fs::path& cache);

/// Prints those rows of its table, or with none all.
void report_tuning(const std::vector<std::string>& rows, const fs::path& folder);

/// Prints its table.
void report_programs(const fs::path& folder);

struct Speedups {
  std::string title;
  std::vector<std::pair<std::string, double>> kernels{};
  double mean = 0;
};
/// Prints a table. It changes the working directory to the list's.
Speedups measure_variants(const fs::path& list, const fs::path& folder);
/// As SVG.
std::string draw_chart(const std::vector<Speedups>& lists, const std::string& device);

}  // namespace bench
