// Stating candidates, and searching them.

#include "harness/tuning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

using namespace cukiln;
using namespace std::chrono_literals;
namespace fs = test::fs;

TEST_CASE_FIXTURE(test::Tuning, "the quickest wins, and the data is as after one launch") {
  outcomes[8] = {1};
  const Tuner tuner(loader, "k", "k", tiles({2, 4, 8, 16}));
  tuner.launch({4}, config, data, 4);
  CHECK(last == 8);
  CHECK(data.download() == std::vector<float>{2, 3, 4, 5});
  CHECK(launches[16] == 3);  // a check, and two that show it cannot win
  CHECK(launches[8] > 10);
  CHECK(driver.modules_loaded - driver.modules_unloaded == 1);
  CHECK(driver.allocations - driver.frees == 1);

  const TuneResult result = tuner.results().at(0);
  CHECK(result.problem == Problem{4});
  CHECK(result.winner["TILE"] == 8);
  CHECK(result.module.constant<int>("TILE") == 8);
  REQUIRE(result.trials.size() == 4);
  CHECK(result.trials[0].time.count() == doctest::Approx(0.001));
  CHECK(result.trials[1].candidate.text() == "TILE=2");
  CHECK(result.trials[1].registers == 32);

  launches.clear();
  tuner.launch({4}, config, data, 4);
  CHECK(only_launched());
  launches.clear();
  tuner.launch({4}, config, data.data(), 4);  // another container, and no extent
  CHECK(only_launched());
  outcomes[16] = {0.5};
  tuner.launch({4, 1}, config, data, 4);
  CHECK(last == 16);
  tuner.launch({4}, config, data, 4);
  CHECK(last == 8);
}

TEST_CASE_FIXTURE(test::Tuning, "a free block size needs no options") {
  write("plain.cu", "__global__ void plain(float* data, int n) { *data += n; }");
  outcomes[512] = {1};
  const Tuner tuner(loader, "plain", "plain");
  tuner.launch(cover(0), data, 0);
  CHECK(launches.empty());
  tuner.launch(cover(3000), data, 4);
  CHECK(launches.size() == 6);
  CHECK(driver.work.back().grid[0] == 6);
  CHECK(tuner.results().back().problem == Problem{4096});
  CHECK(tuner.results().back().module.native() == loader.load("plain").native());
  launches.clear();
  tuner.launch(cover(4096), data, 4);
  CHECK(launches == std::map<int, int>{{512, 1}});
  CHECK(driver.work.back().grid[0] == 8);
  CHECK_ERROR(ArgumentError, tuner.launch(cover(4096, {.block = 64}), data, 4), "leave it out");
}

TEST_CASE_FIXTURE(test::Tuning, "choices are template arguments, or only for the launch") {
  const Source source{.text = R"(template <class T, int N> __global__ void k(float* data, int n) {
    asm volatile("// tile %0" :: "n"(N * (int)sizeof(T))); })"};
  outcomes[24] = {1};
  const test::LogCapture log(LogLevel::info);
  const Tuner tuner(loader, source, "k<T, N>",
                    {.choices = {{"T", {"float", "double"}}, {"N", {1, 3}}, {"rows", {1, 2}}},
                     .valid = [](const Candidate& c,
                                 const Problem& p) { return c["N"] == 1 || c["rows"] == p[0]; },
                     .compile = {.arch = "compute_90"}});
  tuner.launch(
      {2}, [](const Candidate& c) { return LaunchConfig{.grid = c["rows"]}; }, data, 4);
  const TuneResult result = tuner.results().at(0);
  CHECK(result.winner.text() == "T=double N=3 rows=2");
  CHECK(result.trials.size() == 6);
  CHECK(driver.work.back().grid[0] == 2);
  CHECK(log.count("compiling source.cu") == 4);
  CHECK_ERROR(ArgumentError, result.winner["T"], "is double", "text(\"T\")");
  CHECK_ERROR(ArgumentError, result.winner["M"], "has no choice M");
}

TEST_CASE_FIXTURE(test::Tuning, "a candidate that fails is recorded and skipped") {
  outcomes[2].refusal = CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  CHECK(run_with(tiles({13, 2, 4, 8})) == 4);
  test::check_has(failure_of(13), {"not compiled", "k.cu:2", "unlucky"});
  test::check_has(failure_of(2), {"not launched", "launching k"});
  CHECK(data.download() == std::vector<float>{2, 3, 4, 5});
}

TEST_CASE_FIXTURE(test::Tuning, "what no candidate can do is the launch's error, in every run") {
  for (int round = 0; round < 2; ++round)
    CHECK_ERROR(CompileError, run_with(tiles({13})), "unlucky");
  const Tuner tuner(loader, "k", "k", tiles({2, 4}));
  CHECK_ERROR(ArgumentError, tuner.launch({}, config, data), "takes 2 arguments");
  CHECK_ERROR(ArgumentError, tuner.launch({}, config, data, 1L << 40), "does not fit");
  CHECK_ERROR(ArgumentError, tuner.launch({.block = 2048}, data, 4), "a block of 2048");
  CHECK_ERROR(NotFoundError, Tuner(loader, "k", "j", tiles({2})).launch({}, config, data, 4), "j");
  TuneOptions none = tiles({2, 4});
  none.valid = [](const Candidate&, const Problem&) { return false; };
  CHECK_ERROR(ArgumentError, run_with(none), "no candidate of k for {4} is valid");
  CHECK(data.download() == std::vector<float>{1, 2, 3, 4});
  tuner.launch({.block = 1}, data, 4);
  CHECK(last == 2);
}

TEST_CASE_FIXTURE(test::Tuning, "options that make no sense are refused at once") {
  const auto make = [&](const TuneOptions& with) { return Tuner(loader, "k", "k", with); };
  CHECK_ERROR(ArgumentError, make({.defines = {{"A", std::vector<int>()}}}), "no values");
  CHECK_ERROR(ArgumentError, make({.defines = {{"A", {1}}}, .choices = {{"A", {1}}}}), "twice");
  CHECK_ERROR(ArgumentError, make({.choices = {{"A B", {1}}}}), "identifier");
  CHECK_ERROR(ArgumentError, make({.defines = {{"A", {1}}}, .compile = {.defines = {{"A"}}}}),
              "A is a choice");
  CHECK_ERROR(ArgumentError, make({.tolerance = std::nan("")}), "tolerance");
  CHECK_ERROR(ArgumentError, make({.max_candidates = 0}), "max_candidates");
  CHECK_ERROR(ArgumentError, Tuner().results(), "empty");
  const test::Environment policy("CUKILN_RETUNE", "no");
  CHECK_ERROR(ArgumentError, make({}), "CUKILN_RETUNE", "never");
}

TEST_CASE_FIXTURE(test::Tuning, "the finals undo a lucky start") {
  outcomes = {{2, {1.0}}, {4, {0.95}}};
  effect = [&, usual = effect](int tile, void** params) {
    usual(tile, params);
    if (launches[4] == 8) outcomes[4] = {1.05};
  };
  CHECK(run_with(tiles({2, 4, 8})) == 2);
  CHECK(launches[8] == 3);
}

TEST_CASE_FIXTURE(test::Tuning, "a billion candidates are searched within a budget, from a seed") {
  write("plain.cu", "__global__ void plain(float* data, int n) { *data += n; }");
  std::vector<int> thousand(1000);
  std::iota(thousand.begin(), thousand.end(), 1);
  const auto tried = [&](std::uint64_t seed, std::size_t budget, int problem) {
    std::vector<std::string> order;
    const Tuner tuner(loader, "plain", "plain",
                      {.choices = {{"a", thousand}, {"b", thousand}, {"c", thousand}},
                       .valid = [](const Candidate& c, const Problem&) { return c["b"] % 2 == 0; },
                       .max_candidates = budget,
                       .seed = seed,
                       .progress =
                           [&](const Trial& trial, std::size_t done, std::size_t planned) {
                             order.push_back(trial.candidate.text());
                             CHECK(trial.candidate["b"] % 2 == 0);
                             return done <= planned;
                           }});
    tuner.launch(
        {problem}, [](const Candidate& c) { return LaunchConfig{.block = 1001 - c["a"]}; }, data,
        4);
    return order;
  };
  const auto first = tried(1, 12, 0);
  CHECK(first.size() == 12);
  CHECK(first.at(0) == "a=1 b=2 c=1");
  CHECK(tried(1, 12, 0).empty());
  CHECK(tried(1, 15, 0).size() == 3);
  fs::remove_all(root() / "cache/tuning");
  CHECK(tried(1, 12, 0) == first);
  fs::remove_all(root() / "cache/tuning");
  CHECK(tried(2, 12, 0) != first);
}

TEST_CASE_FIXTURE(test::Tuning, "a time budget ends the search, once there is a candidate to run") {
  TuneOptions with = tiles({13, 8, 4, 2});
  with.time_budget = 1ms;
  CHECK(run_with(with) == 8);
  CHECK(run_with(with) == 8);
  CHECK(only_launched());
  with.time_budget = 1h;
  CHECK(run_with(with) == 2);
}

TEST_CASE_FIXTURE(test::Tuning, "a cold cache is cleared before each launch") {
  TuneOptions with = tiles({2, 8});
  with.cold_cache = true;
  run_with(with);
  const auto clears = std::ranges::count_if(driver.work, [&](const fake::Work& work) {
    return work.name == "fill" && work.bytes >= static_cast<std::size_t>(driver.l2_bytes);
  });
  CHECK(clears == launches[2] + launches[8] - 1);
}

TEST_CASE_FIXTURE(test::Tuning, "candidates are timed with their values baked") {
  write(
      "k.cu",
      R"(__global__ void k(float* data, int n) { asm volatile("nanosleep.u32 %0;" :: "n"(TILE)); *data += n; })");
  outcomes[4] = {1};
  const Tuner tuner(loader, "k", "k", tiles({2, 4}));
  const test::LogCapture log(LogLevel::info);
  tuner.launch({}, config, data, baked(777));
  CHECK(last == 4);
  for (const fake::Work& work : driver.work)
    CHECK((!work.name.starts_with("_Z1k") || !test::has(work.image, "_param_1]")));
  CHECK(log.count("/k.cu for") == 2 * 4);  // the variant that was built ahead is the one that ran
}

TEST_CASE_FIXTURE(test::Tuning, "a launch that is captured does not tune") {
  outcomes[8] = {1};
  const Stream stream;
  StreamView current = stream;
  const auto on_stream = [&](const Candidate&) { return LaunchConfig{.stream = current}; };
  const Tuner tuner(loader, "k", "k", tiles({2, 8}));
  const auto capture = [&](int problem) {
    launches.clear();
    const Graph graph([&](StreamView own) {
      current = own;
      tuner.launch({problem}, on_stream, data, 4);
    });
    current = stream;
    CHECK(only_launched());
    return last;
  };
  CHECK(capture(1) == 2);
  CHECK(capture(1) == 2);
  tuner.launch({1}, on_stream, data, 4);
  CHECK(capture(1) == 8);
  CHECK(capture(2) == 8);

  const Stream other;
  cuStreamBeginCapture(other.native(), CU_STREAM_CAPTURE_MODE_GLOBAL);
  tuner.launch({3}, on_stream, data, 4);
  CHECK(driver.captures_ruined == 0);
  CUgraph graph = nullptr;
  cuStreamEndCapture(other.native(), &graph);
  cuGraphDestroy(graph);
}

TEST_CASE_FIXTURE(test::Tuning, "threads share one search, also through Tuners of their own") {
  std::atomic<int> reports = 0;
  TuneOptions with = tiles({4, 2, 8});
  with.progress = [&](const Trial&, std::size_t, std::size_t) { return ++reports != 0; };
  const Tuner common(loader, "k", "k", with);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&, i] {
      Buffer<float> own(std::vector<float>{1, 2, 3, 4});
      (i < 2 ? common : Tuner(loader, "k", "k", with)).launch({}, config, own, 4);
      CHECK(own.download() == std::vector<float>{2, 3, 4, 5});
    });
  }
  threads.clear();
  CHECK(reports == 3);
}

TEST_CASE_FIXTURE(test::Tuning,
                  "an error of the user's leaves the launch, and the data as it was") {
  TuneOptions with = tiles({2, 4});
  with.progress = [&](const Trial&, std::size_t, std::size_t) {
    Tuner(loader, "k", "k", tiles({8})).launch({}, config, data, 4);
    return true;
  };
  CHECK_ERROR(ArgumentError, run_with(with), "from a function of another search");
  with = tiles({2, 4});
  with.prepare = [](const Module& module, const Candidate& c) {
    if (c["TILE"] == 4) (void)module.variable<int>("missing");
  };
  CHECK_ERROR(NotFoundError, run_with(with), "missing");
  CHECK(data.download() == std::vector<float>{1, 2, 3, 4});
}

TEST_CASE("a choice takes one text, or any integers") {
  enum Tile { small = 8, large = 16 };
  using Texts = std::vector<std::string>;
  CHECK(Choice("T", std::string("float")).values == Texts{"float"});
  CHECK(Choice("T", "float").values == Texts{"float"});
  CHECK(Choice("T", {"a", "b"}).values == Texts{"a", "b"});
  CHECK(Choice("T", Texts{"a", "b"}).values == Texts{"a", "b"});
  CHECK(Choice("T", std::vector{small, large}).values == Texts{"8", "16"});
  CHECK(Problem{large}[0] == 16);
}

TEST_CASE_FIXTURE(test::Tuning,
                  "deduced instances are tuned apart, and past a first one that does not compile") {
  write("k.cu", R"(template <int N, class T> __global__ void k(float* data, T n) {
    static_assert(N != 13); asm volatile("// tile %0" :: "n"(N)); *data += n; })");
  const Tuner tuner(loader, "k", "k<N>",
                    {.choices = {{"N", {13, 8, 4}}}, .compile = {.arch = "compute_90"}});
  tuner.launch({}, config, data, 1.0F);
  CHECK(last == 4);
  outcomes[8] = {1};
  tuner.launch({}, config, data, 1.0);
  CHECK(last == 8);
}

TEST_CASE_FIXTURE(test::Tuning, "a block of another height is another problem") {
  const Tuner tuner(loader, Source{.text = "__global__ void k(float*) {}"}, "k");
  outcomes[1024] = {1};
  tuner.launch(cover({4096, 64}), data);
  CHECK(last == 1024);
  tuner.launch(cover({4096, 64}, {.block = {1, 4}}), data);
  CHECK(last == 32);
}

TEST_CASE_FIXTURE(test::Tuning, "a macro that the kernel never reads is named, in every run") {
  TuneOptions with = tiles({2, 4});
  with.defines.push_back({"TILE_SIZE", {8, 16}});
  for (int round = 0; round < 2; ++round)
    CHECK_ERROR(ArgumentError, run_with(with), "never reads the macro TILE_SIZE");
  CHECK(data.download() == std::vector<float>{1, 2, 3, 4});
  // Neither values that give the same code nor a name that ## makes are that mistake.
  write("k.cu", tiled_source + std::string("\n#if TILE_SIZE > 99\n#error\n#endif"));
  CHECK(run_with(with) == 2);
  write("k.cu",
        tiled_source + std::string("\n#define SIZE(of) of##_SIZE\n__device__ int n = SIZE(TILE);"));
  CHECK(run_with(with) == 2);
}

TEST_CASE_FIXTURE(test::Tuning,
                  "a refresh of any module reaches a tuned kernel whose files have changed") {
  write("physics.h", "#define GAIN 1");
  const std::string text = std::string("#include \"physics.h\"\n") + tiled_source;
  write("k.cu", text + "\n__device__ int gain = GAIN;");
  write("plain.cu", "#include \"physics.h\"\n__device__ int gain = GAIN;");
  const Module plain = loader.load("plain");
  const Tuner tuner(loader, "k", "k", tiles({4, 2}));
  const auto launch = [&] {
    launches.clear();
    tuner.launch({4}, config, data, 4);
    return driver.work.back().image;
  };
  launch();
  write("physics.h", "#define GAIN 77");
  CHECK(!test::has(launch(), "= 77"));
  REQUIRE(plain.refresh());
  outcomes[4] = {1};
  CHECK(test::has(launch(), "= 77"));
  CHECK(last == 4);
  CHECK(tuner.results().size() == 1);

  write("plain.cu", "");
  REQUIRE(plain.refresh());
  launch();
  CHECK(only_launched());

  const test::LogCapture log;
  write("physics.h", "#error broken");
  write("plain.cu", "\n");
  REQUIRE(plain.refresh());
  CHECK(test::has(launch(), "= 77"));
  CHECK(log.count("keeps its old code") == 1);
  write("physics.h", "#define GAIN 88");
  REQUIRE(tuner.results().at(0).module.refresh());
  CHECK(test::has(launch(), "= 88"));
  CHECK(!only_launched());
}
