// A kernel to tune on the fake driver, where a test says what each candidate does and how long for.
#pragma once

#include <cukiln/tuner.hpp>

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <algorithm>
#include <map>

namespace test {

struct Tuning : Project {
  /// Its PTX shows the tile.
  static constexpr const char* tiled_source = R"(
    static_assert(TILE != 13, "unlucky");
    __global__ void k(float* data, int n) { asm volatile("// tile %0" :: "n"(TILE)); *data += n; })";

  Tuning() {
    write("k.cu", tiled_source);
    driver.finishes_at_once = true;
    driver.on_launch = [this](const fake::Work& work, void** params) {
      if (work.name.starts_with("cukiln_")) return fake::Outcome();
      last = static_cast<int>(work.block[0]);
      // A variant has no comments.
      for (const std::string_view mark : {"// tile ", "nanosleep.u32 "}) {
        if (const auto at = work.image.find(mark); at != std::string::npos)
          last = std::stoi(work.image.substr(at + mark.size(), 8));
      }
      ++launches[last];
      module = work.module;
      fake::Outcome outcome = outcomes.contains(last) ? outcomes[last] : fake::Outcome{10.0 + last};
      if (outcome.refusal == CUDA_SUCCESS) effect(last, params);
      return outcome;
    };
  }
  ~Tuning() { fake::reset(); }

  [[nodiscard]] static cukiln::TuneOptions tiles(const std::vector<int>& values) {
    return {.defines = {{"TILE", values}}, .compile = {.arch = "compute_90"}};
  }
  static cukiln::LaunchConfig config(const cukiln::Candidate&) { return {.block = 32}; }

  /// As a new run of a program would. Gives the tile that ran.
  int run_with(const cukiln::TuneOptions& with, const cukiln::Problem& problem = {4}) {
    return run_with(cukiln::Loader(options()), with, problem);
  }
  int run_with(const cukiln::Loader& from, const cukiln::TuneOptions& with,
               const cukiln::Problem& problem = {4}) {
    launches.clear();
    const cukiln::Tuner tuner(from, "k", "k", with);
    tuner.launch(problem, config, data, 4);
    trials = tuner.results().at(0).trials;
    return last;
  }
  /// Whether the last run launched its winner and nothing else.
  [[nodiscard]] bool only_launched() const { return launches == std::map<int, int>{{last, 1}}; }
  /// In the module of the kernel that is being launched.
  template <class T>
  T& variable(const char* name) const {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    cuModuleGetGlobal(&address, &bytes, module, name);
    return *cukiln::device_ptr<T>(address);
  }
  [[nodiscard]] std::string failure_of(int tile) const {
    for (const cukiln::Trial& trial : trials) {
      if (trial.candidate.text().ends_with('=' + std::to_string(tile))) return trial.failure;
    }
    return "not tried";
  }

  fake::State& driver = fake::reset();
  cukiln::Buffer<float> data{std::vector<float>{1, 2, 3, 4}};
  /// By tile, or else by block size. Others take 10 ms more than that.
  std::map<int, fake::Outcome> outcomes;
  std::function<void(int, void**)> effect = [](int, void** params) {
    for (int i = 0; i < 4; ++i) fake::param<float*>(params, 0)[i] += 1;
  };
  std::map<int, int> launches;
  int last = 0;
  CUmodule module = nullptr;
  std::vector<cukiln::Trial> trials;
};

}  // namespace test
