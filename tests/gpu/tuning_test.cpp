#include <cukiln/tuner.hpp>

#include "harness/support.hpp"

using namespace cukiln;
using namespace std::chrono_literals;

struct TunedScale {
  float* data;
  int n;
};

namespace {

std::string report(const Tuner& tuner) {
  std::string text;
  const TuneResult result = tuner.results().back();
  for (const Trial& trial : result.trials) {
    text += trial.candidate.text() + ' ' + std::to_string(trial.time.count() * 1e6) + " us " +
            trial.failure + '\n';
  }
  return text;
}

/// MODE 0 is slow, 1 is quick, 2 faults, 3 runs for far too long, and 4 leaves the last one out.
constexpr const char* modes_source = R"(
  __global__ void k(float* data, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const long long cycles = MODE == 0 ? 400'000 : MODE == 1 ? 100'000 : MODE == 3 ? 20'000'000'000 : 0;
    if (i == 0) for (const long long start = clock64(); clock64() - start < cycles;) {}
    if (MODE == 2) data[i + (1LL << 44)] = 0;
    if (i < n - (MODE == 4)) data[i] += 1;
  })";

}  // namespace

TEST_CASE_FIXTURE(test::Project, "a kernel that works in place is tuned, and a wrong one loses") {
  const test::LogCapture log(LogLevel::info);
  constexpr int n = 1'000'003;
  Vector<float> data(n, 1);
  const Stream stream;
  const Tuner tuner(loader, Source{.text = modes_source}, "k",
                    {.defines = {{"MODE", {0, 1, 4}}}, .cold_cache = true});
  tuner.launch(cover(n, {.stream = stream}), data, n);
  INFO(report(tuner));
  CHECK(tuner.results().at(0).winner["MODE"] == 1);
  CHECK(std::ranges::count(data.read(), 2) == n);
  test::check_has(report(tuner), {"has 1 for 2 at element 1000002"});
  CHECK(log.count("compared on the host") == 0);
}

TEST_CASE_FIXTURE(test::Project, "the device compares each floating type within its tolerance") {
  const Source source{.text = R"(
    #include <cuda_fp16.h>
    __device__ __half halves[70'001];
    __global__ void k(float* f, double* d, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      const double noise = blockDim.x == 256 ? 0 : 1, error = i == n - 1 ? 0.5 : 0;
      if (i >= n) return;
      f[i] = i == 7 ? nanf(noise ? "1" : "") : 1 + noise * 1e-5 + (blockDim.x == 128) * error;
      d[i] = 1 + noise * 1e-12 + (blockDim.x == 64) * error * 1e-6;
      halves[i] = static_cast<float>(1 + noise * 1e-3 + (blockDim.x == 32) * error);
    })"};
  const test::LogCapture log;
  constexpr int n = 70'001;
  Buffer<float> floats(n);
  Vector<double> doubles(n);
  const Tuner tuner(loader, source, "k");
  tuner.launch(cover(n), floats, doubles, n);
  INFO(report(tuner));
  const TuneResult result = tuner.results().at(0);
  for (const Trial& trial : result.trials) {
    const int block = trial.candidate["block"];
    CHECK(trial.failure.empty() == (block >= 256));
    if (block < 256)
      test::check_has(trial.failure, {block == 128  ? "(f)"
                                      : block == 64 ? "(d)"
                                                    : "halves",
                                      "element 70000"});
  }
}

TEST_CASE_FIXTURE(test::Project, "variables, structs, baked values and graphs work with tuning") {
  const Source source{.text = R"(
    struct TunedScale { float* data; int n; };
    __constant__ float gain;
    __device__ int calls;
    template <int EACH> __global__ void k(TunedScale job) {
      const int first = (blockIdx.x * blockDim.x + threadIdx.x) * EACH;
      for (int i = first; i < first + EACH && i < job.n; ++i) job.data[i] *= gain;
      if (first == 0) ++calls;
    }
    __global__ void add(float* data, int n, int times) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      for (int j = 0; j < times && i < n; ++j) data[i] += 1;
    })"};
  const test::LogCapture log;
  constexpr int n = 5000;
  Buffer<float> data(std::vector<float>(n, 1));
  const TunedScale job{data.data(), n};
  const Stream stream;
  const Tuner scale(
      loader, source, "k<EACH>",
      {.choices = {{"EACH", {1, 4}}}, .prepare = [](const Module& module, const Candidate&) {
         module.variable<float>("gain").set(3);
       }});
  const auto config = [&](const Candidate& c) { return cover(n / c["EACH"], {.stream = stream}); };
  scale.launch({n}, config, job);
  const Graph graph([&](StreamView own) {
    scale.launch(
        {n}, [&](const Candidate& c) { return cover(n / c["EACH"], {.stream = own}); }, job);
  });
  graph.launch(stream);
  CHECK(scale.results().at(0).module.variable<int>("calls").get(stream) == 2);

  const Tuner add(loader, source, "add");
  add.launch(cover(n, {.stream = stream}), data, n, baked(5));
  INFO(report(scale), report(add));
  CHECK(data.download(stream) == std::vector<float>(n, 14));
  CHECK(add.results().at(0).module.kernel("add").variants().at(0).launches == 1);
  CHECK(log.count("wrong") + log.count("nothing baked") + log.count("not tuned") == 0);
}

TEST_CASE_FIXTURE(test::Project, "a search goes on past a fault and a hang, in one call") {
  const test::LogCapture log;
  Vector<float> data(1000, 1);
  const Tuner tuner(loader, Source{.text = modes_source}, "k",
                    {.defines = {{"MODE", {2, 0, 1, 3}}}, .launch_time_limit = 300ms});
  tuner.launch(cover(1000), data, 1000);
  CHECK(tuner.results().at(0).winner["MODE"] == 1);
  CHECK(std::ranges::count(data.read(), 2) == 1000);
  CHECK(log.count("MODE=2 faulted") + log.count("MODE=3 hung") == 2);
}

TEST_CASE_FIXTURE(test::Project, "a sum whose terms cancel is tuned with an absolute tolerance") {
  const Source source{.text = R"(__global__ void dot(float* sum, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n - (blockDim.x == 64) * 100) atomicAdd(sum, cospif(2.0f * i / n) * cospif(4.0f * i / n));
  })"};
  const test::LogCapture log;
  Vector<float> sum{0};
  const Tuner tuner(loader, source, "dot", {.absolute_tolerance = 1});
  tuner.launch(cover(20'000), sum, 20'000);
  CHECK(std::abs(sum[0]) < 1);
  CHECK(log.count("is wrong") == 1);
  CHECK(log.count("block=64 is wrong") == 1);
}

TEST_CASE_FIXTURE(test::Project,
                  "a reference's work is put back, and a finished output is still checked") {
  const Source source{.text = R"(__global__ void k(float* twice, float* data, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && blockDim.x != 128) twice[i] = 2 * i;
    if (i < n) data[i] += 1;
  })"};
  constexpr int n = 3000;
  Vector<float> twice(n);
  Buffer<float> data(std::vector<float>(n, 1));
  const Kernel plain = loader.load(source).kernel("k");
  const auto reference = [&](StreamView on) {
    plain.launch(cover(n, {.block = 32, .stream = on}), twice, data, n);
  };
  const test::LogCapture log;
  Tuner(loader, source, "k", {.reference = reference}).launch(cover(n), twice, data, n);
  Tuner(loader, source, "k").launch(cover(n), twice, data, n);
  CHECK(data.download() == std::vector<float>(n, 3));
  CHECK(twice[n - 1] == 2 * (n - 1));
  CHECK(log.count("is wrong") == 2);
  CHECK(log.count("block=128 is wrong") == 2);
}
