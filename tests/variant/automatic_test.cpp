// LoaderOptions::specialise. Each launch of the fake driver takes a millisecond unless a test says
// otherwise.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

#include <thread>

using namespace cukiln;

struct Tensor {
  float* data;
  int rows;
  int columns;
};

namespace {

using Stage = VariantInfo::Stage;

struct Specialising : test::Scratch {
  fake::State& driver = fake::reset();
  Buffer<float> data{64};
  const std::string usual =
      "__global__ void k(float* p, int n, long step, float x) { p[step % n] = x; }";

  /// The plain kernel takes `milliseconds`, and a variant with a limit of 40 registers half as
  /// long.
  explicit Specialising(double milliseconds = 10) {
    driver.finishes_at_once = true;
    driver.on_launch = [=](const fake::Work& work, void**) {
      const bool is_folded = !test::has(work.image, "rem.");
      return fake::Outcome{milliseconds *
                           (is_folded && test::has(work.image, ".maxnreg 40") ? 0.5 : 1)};
    };
  }
  ~Specialising() { driver.on_launch = nullptr; }
  Specialising(const Specialising&) = delete;
  Specialising& operator=(const Specialising&) = delete;

  /// As a new run of the program would get it. The fake driver keeps PTX, so what ran can be read.
  [[nodiscard]] Kernel fresh(const std::string& text) const {
    LoaderOptions with = options();
    with.specialise.reset();
    return Loader(with).load(Source{.text = text}, {.arch = "compute_90"}).kernel("k");
  }

  static void lull() { const Buffer<char> freed(1); }

  static std::size_t count_at(const Kernel& k, Stage stage) {
    return static_cast<std::size_t>(std::ranges::count(k.variants(), stage, &VariantInfo::stage));
  }

  /// Calls `launch` with a count until `enough` variants are at `stage`.
  static void run_until(const Kernel& k, Stage stage, std::size_t enough,
                        const std::function<void(int)>& launch) {
    int count = 0;
    REQUIRE(test::eventually([&] {
      if (stage == Stage::settled) lull();
      // Launches earn variants, so they rest while one is compiled.
      for (int i = 0; i < (count_at(k, Stage::compiling) == 0 ? 8 : 1); ++i) launch(count++);
      return count_at(k, stage) >= enough;
    }));
  }

  /// What the first `enough` variants are to know, but for the block.
  static std::set<std::string> learn(const Kernel& k, std::size_t enough,
                                     const std::function<void(int)>& launch) {
    int count = 0;
    REQUIRE(test::eventually([&] {
      for (int i = 0; i < 8; ++i) launch(count++);
      return k.variants().size() >= enough;
    }));
    std::set<std::string> all;
    for (const VariantInfo& variant : k.variants())
      all.insert(detail::join(std::span(variant.folded).subspan(1), ", "));
    return all;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Specialising,
                  "the fastest form of a variant wins, and the next run starts with it") {
  {
    const Kernel k = fresh(usual);
    run_until(k, Stage::settled, 1, [&](int step) { k.launch({}, data, 48, step, 1.5); });
    const VariantInfo won = k.variants().at(0);
    CHECK(detail::join(won.folded, ", ") ==
          "block = 1 x 1 x 1, p is a multiple of 16, n = 48, 0 <= step < 2^31, x = 1.5");
    CHECK(won.register_limit == 40);
    CHECK(won.speedup == doctest::Approx(2));
    CHECK(won.failure == "");
    k.launch({}, data, 49, 0, 1.5);
    k.launch({}, data, 48, -1, 1.5);
    k.launch({}, data.data() + 1, 48, 0, 1.5);
    k.launch({.block = 2}, data, 48, 0, 1.5);
    k.launch({}, data, 48, 7, 2.5);
    k.launch({}, data.data() + 4, 48, 7, 1.5);
    CHECK(k.variants().at(0).launches == won.launches + 1);

    // The program may give what it has recorded other arguments.
    const Stream stream;
    cuStreamBeginCapture(stream.native(), CU_STREAM_CAPTURE_MODE_GLOBAL);
    k.launch({.stream = stream}, data, 48, 7, 1.5);
    CUgraph graph = nullptr;
    CHECK(cuStreamEndCapture(stream.native(), &graph) == CUDA_SUCCESS);
    cuGraphDestroy(graph);
    CHECK(test::has(driver.work.back().image, "rem."));
    CHECK(driver.captures_ruined == 0);
  }
  const test::LogCapture log(LogLevel::info);
  const int loaded = driver.modules_loaded;
  const Kernel later = fresh(usual);
  later.launch({}, data, 48, 0, 1.5);
  CHECK(later.variants().at(0).launches == 1);
  CHECK(test::has(driver.work.back().image, ".maxnreg 40"));
  CHECK(driver.modules_loaded == loaded + 2);
  CHECK(log.count("compiling") == 0);

  test::check_has(test::run(*this, "cukiln variants k").out,
                  {"k in ", "2.00 times as fast", "n = 48", "at most 40 registers"});
  const auto row = nlohmann::json::parse(test::run(*this, "cukiln variants --json").out);
  CHECK(row.at("variants").at(0).at("register_limit") == 40);
  CHECK(row.at("seconds") > 0.5);
  test::check_has(test::run(*this, "cukiln variants other").err, {"no run of other"});
}

TEST_CASE_FIXTURE(Specialising, "nothing is loaded until the program waits for the whole GPU") {
  const Kernel k = fresh(usual);
  const auto launch = [&](int) { k.launch({}, data, 48, 3, 0); };
  run_until(k, Stage::waiting, 1, launch);
  for (int i = 0; i < 100; ++i) launch(i);
  StreamView().synchronize();
  CHECK(driver.modules_loaded == 1);
  CHECK(test::has(k.variants().at(0).failure, "not loaded"));
  {
    const fake::Context other;
    lull();
  }
  CHECK(driver.modules_loaded == 1);
  CHECK(test::eventually([&] { return lull(), k.variants().at(0).stage == Stage::racing; }));
  CHECK(driver.modules_unloaded == 0);
}

TEST_CASE_FIXTURE(Specialising, "a kernel must earn its variant, and short runs add up") {
  const test::LogCapture log(LogLevel::info);
  const auto run = [&](int launches) {
    Kernel k = fresh(usual);
    for (int i = 0; i < launches; ++i) k.launch({}, data, 48, 3, 0);
    return k;
  };
  for (int i = 0; i < 4; ++i) CHECK(run(10).variants().empty());
  CHECK(log.count("variant") == 0);
  test::check_has(test::run(*this, "cukiln variants").out, {"0.40 s", "too little time"});
  run(11);
  {
    const Kernel k = run(4);
    CHECK(test::eventually([&] { return k.variants().size() == 1; }));
  }
  // Each of these runs ends as soon as one more step of the compile has.
  for (bool is_built = false; !is_built;) {
    const auto steps = log.count("step towards");
    const Kernel k = run(1);
    REQUIRE(test::eventually([&] {
      is_built = k.variants().at(0).stage != Stage::compiling;
      return is_built || log.count("step towards") >= steps + 3;
    }));
  }
  int runs = 0;
  while (run(10).variants().at(0).stage != Stage::settled) REQUIRE(++runs < 9);
  CHECK(runs > 1);
  CHECK(run(1).variants().at(0).register_limit == 40);
}

TEST_CASE_FIXTURE(Specialising, "a slow first launch earns nothing") {
  double milliseconds = 100;
  driver.on_launch = [&](const fake::Work&, void**) {
    return fake::Outcome{std::exchange(milliseconds, 0.108)};
  };
  {
    const Kernel k = fresh(usual);
    for (int i = 0; i < 1000; ++i) k.launch({}, data, 48, 3, 0);
  }
  test::check_has(test::run(*this, "cukiln variants").out, {"0.10 s", "too little time"});
}

TEST_CASE_FIXTURE(Specialising, "one long launch in each run is enough") {
  driver.on_launch = [](const fake::Work&, void**) { return fake::Outcome{2000}; };
  fresh(usual).launch({}, data, 48, 3, 0);
  const Kernel k = fresh(usual);
  k.launch({}, data, 48, 3, 0);
  CHECK(test::eventually([&] { return k.variants().size() == 1; }));
}

TEST_CASE_FIXTURE(Specialising, "the plain kernel stays where no variant is faster") {
  driver.on_launch = [](const fake::Work& work, void**) {
    return fake::Outcome{
        test::has(work.image, "rem.") && !test::has(work.image, ".maxnreg") ? 10.0 : 11.0};
  };
  {
    const Kernel k = fresh(usual);
    run_until(k, Stage::settled, 1, [&](int step) { k.launch({}, data, 48, step, 0); });
    const double before = driver.clock;
    k.launch({}, data, 48, 3, 0);
    CHECK(driver.clock - before == 10);
    test::check_has(k.variants().at(0).failure, {"no variant was clearly faster", "0.91"});
  }
  const int loaded = driver.modules_loaded;
  fresh(usual).launch({}, data, 48, 3, 0);
  CHECK(driver.modules_loaded == loaded + 1);
}

TEST_CASE_FIXTURE(Specialising, "a race that noise has spoiled is held again in the next run") {
  const auto winner_of_a_run = [&] {
    const Kernel k = fresh(usual);
    run_until(k, Stage::settled, 1, [&](int step) { k.launch({}, data, 48, step, 0); });
    return k.variants().at(0);
  };
  const auto steady = driver.on_launch;
  std::map<std::string, int> launches;
  driver.on_launch = [&](const fake::Work& work, void** params) {
    const double wait = ++launches[std::string(work.image)] % 3 == 0 ? 100 : 0;
    return fake::Outcome{steady(work, params).milliseconds + wait};
  };
  test::check_has(winner_of_a_run().failure, {"no variant was clearly faster", "2.00"});
  driver.on_launch = steady;
  CHECK(winner_of_a_run().register_limit == 40);
}

TEST_CASE_FIXTURE(Specialising, "a huge kernel is not folded unasked") {
  const Kernel k = fresh(R"(__global__ void k(float* p, int n, long step, float) {
    #pragma unroll
    for (int i = 0; i < 300; ++i) asm volatile(")" +
                         detail::join(std::vector<std::string>(100, "membar.cta;        "), "") +
                         "\"); p[step % n] = 0; }");
  driver.on_launch = [](const fake::Work& work, void**) {
    CHECK(test::has(work.image, "rem."));
    return fake::Outcome{test::has(work.image, ".maxnreg") ? 5.0 : 10.0};
  };
  run_until(k, Stage::settled, 1, [&](int step) { k.launch({}, data, 48, step, 0); });
  CHECK(k.variants().at(0).register_limit != 0);
}

TEST_CASE_FIXTURE(Specialising, "registers are raced where nothing can be folded") {
  driver.on_launch = [](const fake::Work& work, void**) {
    return fake::Outcome{test::has(work.image, ".maxnreg 64") ? 5.0 : 10.0};
  };
  const Kernel k =
      fresh(R"(__global__ void __maxnreg__(64) k(int) { asm volatile(".reg .b8 unusual;"); })");
  const Kernel free = fresh(R"(__global__ void k(int) { asm volatile(".reg .b8 unusual;"); })");
  run_until(free, Stage::settled, 1, [&](int) { free.launch({}, 1); });
  CHECK(free.variants().at(0).register_limit == 64);
  CHECK(free.variants().at(0).folded.empty());

  // Other kernels may need the room that the user's limit leaves.
  const std::size_t first = driver.work.size();
  run_until(k, Stage::settled, 1, [&](int) { k.launch({}, 1); });
  for (const fake::Work& work : std::span(driver.work).subspan(first))
    CHECK(!test::has(work.image, ".maxnreg 255"));
}

TEST_CASE_FIXTURE(Specialising, "each of a few shapes gets its variant") {
  const Kernel k = fresh(usual);
  const auto used =
      learn(k, 3, [&](int i) { k.launch({}, data, 10 + i % 3, i % 3 == 0 ? 5 : 6, 0); });
  CHECK(used == std::set<std::string>{"p is a multiple of 16, n = 10, step = 5, x = 0",
                                      "p is a multiple of 16, n = 11, step = 6, x = 0",
                                      "p is a multiple of 16, n = 12, step = 6, x = 0"});
}

TEST_CASE_FIXTURE(Specialising, "a slow counter is soon left an argument") {
  const Kernel k = fresh(usual);
  const auto is_free = [](const VariantInfo& one) {
    return one.folded.at(3) == "0 <= step < 2^31";
  };
  int step = 1;
  REQUIRE(test::eventually([&] {
    for (int i = 0; i < 40; ++i) k.launch({}, data, 48, step, 0);
    step += 2;
    return std::ranges::any_of(k.variants(), is_free);
  }));
  CHECK(k.variants().size() <= 5);
  CHECK(k.variants().back().folded.at(2) == "n = 48");
}

TEST_CASE_FIXTURE(Specialising, "a struct's sizes are folded, and its pointer is not") {
  const Kernel k = fresh(
      "struct Tensor { float* data; int rows, columns; };\n__global__ void k(Tensor t) { "
      "t.data[t.rows] = t.columns; }");
  CHECK(learn(k, 1, [&](int) {
          k.launch({}, Tensor{data.data(), 3, 70'000});
        }) == std::set<std::string>{"t = {?, ?, 3, 70000}"});
}

TEST_CASE_FIXTURE(Specialising, "a size that settles after a warm-up is folded then") {
  const Kernel k = fresh(usual);
  CHECK(learn(k, 1, [&](int i) { k.launch({}, data, i + 1, 3, 0); }) ==
        std::set<std::string>{"p is a multiple of 16, 0 <= n < 2^31, step = 3, x = 0"});
  CHECK(learn(k, 2, [&](int) {
          k.launch({}, data, 48, 3, 0);
        }).contains("p is a multiple of 16, n = 48, step = 3, x = 0"));
}

TEST_CASE_FIXTURE(Specialising, "threads launch while variants come") {
  const Kernel k = fresh(usual);
  std::vector<std::jthread> threads;
  for (const int n : {5, 6})
    threads.emplace_back(
        [&, n] { run_until(k, Stage::settled, 1, [&](int) { k.launch({}, data, n, 1, 0); }); });
}

TEST_CASE_FIXTURE(Specialising, "it can be turned off, and nothing is timed under a profiler") {
  for (const auto& [name, value] :
       {std::pair("CUKILN_SPECIALISE", "0"), {"NSYS_PROFILING_SESSION_ID", "1"}}) {
    const test::Environment set(name, value);
    const Kernel k = fresh(usual);
    for (int i = 0; i < 200; ++i) k.launch({}, data, 48, 3, 0);
  }
  LoaderOptions off = options();
  off.specialise = false;
  for (int i = 0; i < 20; ++i)
    Loader(off).load(Source{.text = usual}).kernel("k").launch({}, data, 48, 3, 0);
  test::check_has(test::run(*this, "cukiln variants").out, {"knows of no kernel"});
}
