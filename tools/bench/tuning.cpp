// Tunes kernels/bench/gemm.cu, and measures how long that takes and how well it chooses.

#include <cukiln/tuner.hpp>

#include "bench.hpp"
#include "driver/api.hpp"
#include "support/text.hpp"

#include <iostream>
#include <map>
#include <random>

namespace bench {
namespace {

using cukiln::Candidate;

constexpr int gemm_size = 2048;
constexpr const char* gemm_file = "./kernels/bench/gemm.cu";

cukiln::LaunchConfig gemm_config(const Candidate& c, int n) {
  return {.grid = {n / c["BN"], n / c["BM"]}, .block = c["BM"] / c["TM"] * (c["BN"] / c["TN"])};
}

struct Gemm {
  Gemm() {
    std::mt19937 random(0);
    std::vector<float> values(a.size());
    for (auto* matrix : {&a, &b, &out}) {
      std::ranges::generate(values, [&] { return std::generate_canonical<float, 24>(random); });
      matrix->upload(values);
    }
  }

  cukiln::Tuner launch(const fs::path& cache, cukiln::TuneOptions options = {}) {
    options.defines = {{"BM", {32, 64, 128}},
                       {"BN", {64, 128, 256}},
                       {"BK", {8, 16, 64}},
                       {"TM", {4, 8}},
                       {"TN", {4, 8}}};
    cukiln::Tuner tuner(cukiln::Loader({.cache_dir = cache}), gemm_file, "gemm",
                        std::move(options));
    tuner.launch(
        {gemm_size}, [](const Candidate& c) { return gemm_config(c, gemm_size); }, a, b, out,
        gemm_size);
    return tuner;
  }

  cukiln::Buffer<float> a{gemm_size * gemm_size}, b{a.size()}, out{a.size()};
};

cukiln::CompileOptions gemm_defines(const Candidate& c) {
  cukiln::CompileOptions options;
  for (const char* name : {"BM", "BN", "BK", "TM", "TN"})
    options.defines.emplace_back(name, c[name]);
  return options;
}

void tuning_row(std::string_view what, const std::string& result) {
  std::cout << fmt::format("| {} | {} |", what, result) << std::endl;
}

/// In seconds.
double tune_cold(Gemm& gemm, std::string_view what, const fs::path& cache,
                 cukiln::TuneOptions options) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<double> moments;
  options.progress = [&](const cukiln::Trial&, std::size_t, std::size_t) {
    moments.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    return true;
  };
  cukiln::Tuner tuner;
  const double seconds = timed([&] { tuner = gemm.launch(cache, options); }) / 1000;
  const auto trials = tuner.results().at(0).trials;
  tuning_row(
      what, fmt::format(
                "{:.2f} s for {} candidates, of which {} ran; the first was done at {:.2f} s, half "
                "at {:.2f} s and the last at {:.2f} s; {} won with {:.4f} ms",
                seconds, trials.size(), std::ranges::count(trials, "", &cukiln::Trial::failure),
                moments.at(0), median(moments), moments.back(), trials[0].candidate.text(),
                trials[0].time.count() * 1000));
  return seconds;
}

/// The median milliseconds of each candidate that runs, by plain launches that take turns.
std::map<std::string, double> true_times(Gemm& gemm, const fs::path& cache) {
  const cukiln::Loader loader({.cache_dir = cache});
  std::vector<cukiln::Trial> trials = gemm.launch(cache).results().at(0).trials;
  std::erase_if(trials, [](const cukiln::Trial& trial) { return !trial.failure.empty(); });
  std::vector<cukiln::Kernel> kernels;
  kernels.reserve(trials.size());
  for (const auto& trial : trials)
    kernels.push_back(loader.load(gemm_file, gemm_defines(trial.candidate)).kernel("gemm"));
  std::vector<std::vector<double>> times(trials.size());
  cukiln::Event start;
  cukiln::Event end;
  for (int round = 0; round < 7; ++round) {
    for (std::size_t i = 0; i < trials.size(); ++i) {
      for (int launch = 0; launch < 3; ++launch) {
        if (launch == 1) start.record();
        kernels[i].launch(gemm_config(trials[i].candidate, gemm_size), gemm.a, gemm.b, gemm.out,
                          gemm_size);
      }
      end.record();
      times[i].push_back(end.since(start).count() * 1000 / 2);
    }
  }
  std::map<std::string, double> medians;
  for (std::size_t i = 0; i < trials.size(); ++i)
    medians[trials[i].candidate.text()] = median(times[i]);
  return medians;
}

void measure_winners(Gemm& gemm, const fs::path& cache) {
  const auto truth = true_times(gemm, cache);
  std::vector<double> sorted;
  sorted.reserve(truth.size());
  for (const auto& one : truth) sorted.push_back(one.second);
  std::ranges::sort(sorted);
  // Failures would only compile again.
  const auto runs = [&](const Candidate& c, const cukiln::Problem&) {
    return truth.contains(c.text());
  };
  std::vector<double> ratios;
  const double milliseconds = timed([&] {
    for (int run = 0; run < 10; ++run) {
      const auto tuner = gemm.launch(cache, {.valid = runs, .retune = cukiln::Rebuild::always});
      ratios.push_back(truth.at(tuner.results().at(0).winner.text()) / sorted[0]);
    }
  });
  tuning_row(
      "the winner over the true best, in 10 runs",
      fmt::format(
          "{} within 2%: {:.3f}; the runner-up is at {:.3f}; {:.2f} s a run, with all compiled",
          std::ranges::count_if(ratios, [](double ratio) { return ratio <= 1.02; }),
          fmt::join(ratios, " "), sorted.at(1) / sorted[0], milliseconds / 10'000));
}

void measure_tuned_launch(Gemm& gemm, const fs::path& cache) {
  const cukiln::Loader loader({.cache_dir = cache});
  const cukiln::Tuner blocks(loader, "./kernels/saxpy.cu", "saxpy");
  const cukiln::Tuner tiles(
      loader, "./kernels/saxpy.cu", "saxpy",
      {.choices = {{"BM", {32}}, {"BN", {64}}, {"BK", {8}}, {"TM", {4}}, {"TN", {4, 8}}}});
  int n = 64;
  const auto config = [&](const Candidate& c) { return gemm_config(c, n); };
  cukiln::View<float> y(gemm.out.data(), 64);
  const std::array<std::function<void()>, 3> ways{
      [function = loader.load("./kernels/saxpy.cu").kernel("saxpy").native(), &n, factor = 2.0F,
       x = gemm.a.data(), to = y.data()]() mutable {
        void* params[] = {&n, &factor, &x, &to};
        cukiln::detail::driver().launch(function, 1, 1, 1, 64, 1, 1, 0, nullptr, params, nullptr);
      },
      [&] { blocks.launch(cukiln::cover(n), n, 2.0F, gemm.a, y); },
      [&] { tiles.launch({n}, config, n, 2.0F, gemm.a, y); }};
  constexpr int calls = 200;
  std::array<std::vector<double>, 3> times;
  for (int round = 0; round < 500; ++round) {
    for (std::size_t way = 0; way < ways.size(); ++way) {
      cukiln::StreamView().synchronize();
      times.at(way).push_back(timed([&] {
                                for (int i = 0; i < calls; ++i) ways.at(way)();
                              }) *
                              1e6 / calls);
    }
  }
  const double raw = median(times[0]);
  tuning_row(
      "a tuned launch over the bare driver's",
      fmt::format("{:.3f} with cover(), {:.3f} with a function of five choices; {:.0f} ns bare",
                  median(times[1]) / raw, median(times[2]) / raw, raw));
}

void measure_many_problems(Gemm& gemm, const fs::path& cache) {
  const cukiln::Tuner tuner(cukiln::Loader({.cache_dir = cache}), "./kernels/saxpy.cu", "saxpy");
  std::vector<double> times;
  for (int n = 1; n <= 1500; ++n) {
    times.push_back(timed([&] {
      tuner.launch(
          {n}, [&](const Candidate&) { return cukiln::cover(n); }, n, 2.0F, gemm.a, gemm.out);
    }));
  }
  const double first = median({times.begin() + 2, times.begin() + 52});
  const double last = median({times.end() - 50, times.end()});
  tuning_row(
      "the last of 1,500 problems over the first",
      fmt::format("{:.2f}: {:.1f} ms for the last 50, and {:.1f} ms for the 3rd to 52nd; the "
                  "first two, which start a process each, {:.0f} and {:.0f} ms",
                  last / first, last, first, times[0], times[1]));
}

}  // namespace

std::vector<double> measure_second_run(const fs::path& cache) {
  Gemm gemm;
  cukiln::Tuner tuner;
  const double milliseconds = timed([&] { tuner = gemm.launch(cache); });
  return {milliseconds};
}

void report_tuning(const std::vector<std::string>& rows, const fs::path& folder) {
  const std::vector<std::string> all{"cold",   "heavy",  "fitting",  "warm",
                                     "winner", "launch", "problems", "peer"};
  for (const std::string& row : rows) {
    if (std::ranges::count(all, row) == 0)
      throw cukiln::Error(fmt::format("{} is none of the rows {}", row, fmt::join(all, ", ")));
  }
  const auto wants = [&](const char* row) {
    return rows.empty() || std::ranges::count(rows, row) != 0;
  };
  const fs::path cache = folder / "cache";
  Gemm gemm;
  std::map<std::string, double> seconds;
  std::cout << "| Tuning | Result |\n| --- | --- |\n";
  if (wants("cold")) seconds["all"] = tune_cold(gemm, "gemm.cu from a cold cache", cache, {});
  if (wants("heavy")) {
    const double heavy =
        tune_cold(gemm, "with -DHEAVY", folder / "heavy", {.compile = {.defines = {{"HEAVY"}}}});
    if (wants("cold"))
      tuning_row("that over the plain one", fmt::format("{:.2f}", heavy / seconds["all"]));
  }
  if (wants("fitting")) {
    const auto fits = [](const Candidate& c, const cukiln::Problem&) {
      return c["BK"] * (c["BM"] + c["BN"]) * 4 <= 48 * 1024;
    };
    seconds["those that fit"] = tune_cold(gemm, "only those that fit in shared memory",
                                          folder / "fitting", {.valid = fits});
  }
  if (wants("warm")) {
    gemm.launch(cache);
    const auto warm = medians_of(
        fmt::format("{} second-run {}", shell_word(fs::read_symlink("/proc/self/exe").native()),
                    shell_word(cache.native())),
        5);
    tuning_row("a second run, from a live context to its first launch",
               warm.empty() ? "failed" : fmt::format("{:.2f} ms", warm[0]));
  }
  if (wants("winner")) measure_winners(gemm, cache);
  if (wants("launch")) measure_tuned_launch(gemm, cache);
  if (wants("problems")) measure_many_problems(gemm, folder / "problems");
  if (!wants("peer")) return;
  const auto peer = medians_of(fmt::format("python3 tools/bench/kernel_tuner_gemm.py {} {} {}",
                                           gemm_file, gemm_size, shell_word(folder.native())),
                               1);
  std::string result = peer.size() != 3 ? "failed"
                                        : fmt::format("{:.1f} s; {} ran; its winner took {:.4f} ms",
                                                      peer[0], peer[1], peer[2]);
  for (const auto& [which, own] : seconds) {
    if (!peer.empty()) result += fmt::format("; {:.2f} times ours for {}", peer[0] / own, which);
  }
  tuning_row("Kernel Tuner, on those that fit", result);
}

}  // namespace bench
