// What lasts from one run to the next, however the first one ends.

#include "cache/store.hpp"
#include "harness/faults.hpp"
#include "harness/tuning.hpp"
#include "tune/results/result_store.hpp"

#include <unistd.h>

#include <thread>

using namespace cukiln;
using namespace std::chrono_literals;
namespace fs = test::fs;

namespace {

struct Runs : test::Tuning {
  /// In a process that ends, with no chance to tidy up, as soon as it launches that tile.
  void die_at(int tile, const TuneOptions& with) {
    test::Child child([&] {
      effect = [&, usual = effect](int now, void** params) {
        if (now == tile) ::_exit(0);
        usual(now, params);
      };
      return run_with(with) < 0;
    });
    REQUIRE(child.succeeded());
  }
  [[nodiscard]] static TuneOptions forbidden(TuneOptions with) {
    with.retune = Rebuild::never;
    return with;
  }
  /// Makes the stored results those of another build of this program.
  void rebuild() const {
    detail::Cache cache{detail::CacheSettings(options())};
    detail::tuning::ResultStore store(cache);
    for (detail::tuning::Record& record : store.all()) {
      record.programs = {"another"};
      store.save(record);
    }
  }
  const TuneOptions three = tiles({8, 4, 2});
};

}  // namespace

TEST_CASE_FIXTURE(Runs, "a later run launches the winner at once, on that model of device") {
  run_with(three);
  const int loaded = driver.modules_loaded;
  CHECK(run_with(three) == 2);
  CHECK(only_launched());
  CHECK(driver.modules_loaded == loaded + 1);
  CHECK(trials.size() == 3);

  outcomes[4] = {1};
  driver.device_name = "Another";
  CHECK(run_with(three) == 4);
  driver.device_name = "Fake";
  CHECK(run_with(three) == 2);
  TuneOptions other = three;
  other.valid = [](const Candidate& c, const Problem&) { return c["TILE"] != 2; };
  CHECK(run_with(other) == 4);
  outcomes[8] = {0.5};
  const test::Environment policy("CUKILN_RETUNE", "always");
  CHECK(run_with(three) == 8);
}

TEST_CASE_FIXTURE(Runs, "an edit to any candidate's input tunes again, and undoing it does not") {
  write("k.cu", std::string("#if TILE == 4\n#include \"four.h\"\n#endif\n") + tiled_source);
  write("inc/four.h", "#error not yet");
  TuneOptions with = three;
  with.compile.include_paths = {root() / "inc"};
  outcomes[4] = {1};
  CHECK(run_with(with) == 2);
  write("inc/four.h", "");
  CHECK(run_with(forbidden(with)) == 8);
  CHECK(run_with(with) == 4);
  write("four.h", "#error this one comes first");
  CHECK(run_with(with) == 2);
  CHECK(!only_launched());
  fs::remove(root() / "four.h");
  CHECK(run_with(with) == 4);
  CHECK(only_launched());

  fs::create_directory(root() / "moved");
  for (const char* name : {"k.cu", "inc"}) fs::rename(root() / name, root() / "moved" / name);
  with.compile.include_paths = {root() / "moved/inc"};
  CHECK(run_with(Loader({.search_paths = {root() / "moved"}, .cache_dir = root() / "cache"}),
                 with) == 4);
  CHECK(only_launched());
}

TEST_CASE_FIXTURE(Runs, "after an edit, the search starts from the old winner") {
  outcomes[7] = {1};
  run_with(tiles({1, 7}));
  write("k.cu", tiled_source + std::string("\n// edited"));
  TuneOptions with = tiles({1, 2, 3, 4, 5, 6, 7, 8, 9});
  with.max_candidates = 2;
  CHECK(run_with(with) == 7);
  CHECK(launches.size() == 2);
}

TEST_CASE_FIXTURE(Runs, "where tuning is forbidden, the nearest problem's winner runs") {
  CHECK(run_with(forbidden(three), {100}) == 8);
  run_with(three, {100});
  outcomes[4] = {1};
  run_with(three, {1000});
  CHECK(run_with(forbidden(three), {200}) == 2);
  CHECK(run_with(forbidden(three), {400}) == 4);
  CHECK(only_launched());
  CHECK(trials.empty());
  TuneOptions with = forbidden(three);
  with.valid = [](const Candidate& c, const Problem& p) { return p[0] % c["TILE"] == 0; };
  CHECK(run_with(with, {1002}) == 2);
}

TEST_CASE_FIXTURE(Runs, "a search that is cancelled runs its best, and is resumed") {
  TuneOptions with = three;
  std::vector<std::size_t> counts;
  with.progress = [&](const Trial&, std::size_t done, std::size_t planned) {
    CHECK(planned == 3);
    return counts.emplace_back(done) != 1;
  };
  CHECK(run_with(with) == 8);
  CHECK(data.download() == std::vector<float>{2, 3, 4, 5});
  CHECK(run_with(with) == 2);
  CHECK(counts == std::vector<std::size_t>{1, 2, 3});
}

TEST_CASE_FIXTURE(Runs,
                  "in the program's context, a fault is named, and the next run goes on past it") {
  int tile = 0;
  SUBCASE("the reference") { tile = 8; }
  SUBCASE("another") { tile = 2; }
  outcomes[tile].fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK_ERROR(DriverError, run_with(three), "TILE=" + std::to_string(tile) + " faulted",
              "next run");
  driver.fault = CUDA_SUCCESS;
  TuneOptions with = three;
  for (int round = 0; round < 2; ++round, with.retune = Rebuild::always) {
    CHECK(run_with(with) == (tile == 2 ? 4 : 2));
    CHECK(!launches.contains(tile));
  }
}

TEST_CASE_FIXTURE(Runs, "an earlier fault is no candidate's") {
  driver.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  CHECK_ERROR(DriverError, run_with(three), "waiting for a stream");
  driver.fault = CUDA_SUCCESS;
  run_with(three);
  CHECK(failure_of(8).empty());
}

TEST_CASE_FIXTURE(
    Runs, "there a hang is named without waiting for it, and the next run goes on past it") {
  TuneOptions with = three;
  with.launch_time_limit = 50ms;
  test::Child child([&] {
    outcomes[2].hangs = true;
    const test::LogCapture log;
    effect = [&, usual = effect](int tile, void** params) {
      usual(tile, params);
      driver.modules_unloaded = driver.waiting_frees = 0;
    };
    try {
      run_with(with);
    } catch (const DriverError& error) {
      return test::has(error.what(), "TILE=2 hung") && log.count("TILE=2 hung") == 1 &&
             driver.endless_waits + driver.modules_unloaded + driver.waiting_frees == 0;
    }
    return false;
  });
  CHECK(child.succeeded());
  CHECK(run_with(with) == 4);
  test::check_has(failure_of(2), {"hung", "after 0.05 s"});
}

TEST_CASE_FIXTURE(Runs, "a search whose process is killed is resumed, and blames no candidate") {
  die_at(2, three);
  die_at(2, three);
  CHECK(run_with(three) == 2);
  CHECK(launches[8] == 2);  // for its output, with two patterns in the guards; its time is known
}

TEST_CASE_FIXTURE(Runs,
                  "another build of the program checks the winner, and tries the rejected again") {
  int broken = 2;
  effect = [&, usual = effect](int tile, void** params) {
    if (tile != broken) usual(tile, params);
  };
  CHECK(run_with(three) == 4);
  rebuild();
  broken = 4;
  SUBCASE("in a search") {
    CHECK(run_with(three) == 2);
    CHECK(run_with(three) == 2);
    CHECK(only_launched());
  }
  SUBCASE("where tuning is forbidden") {
    const test::LogCapture log;
    CHECK(run_with(forbidden(three)) == 8);
    CHECK(log.count("fails the check in this program") == 1);
    broken = 0;
    CHECK(run_with(forbidden(three)) == 4);
    CHECK(launches == std::map<int, int>{{4, 2}, {8, 2}});
    CHECK(run_with(forbidden(three)) == 4);
    CHECK(only_launched());
  }
}

TEST_CASE_FIXTURE(Runs, "a passing shortage of memory is no verdict") {
  outcomes[2].refusal = CUDA_ERROR_OUT_OF_MEMORY;
  CHECK(run_with(three) == 4);
  outcomes.clear();
  CHECK(run_with(three) == 2);
}

TEST_CASE_FIXTURE(Runs,
                  "times under a tool are not stored, and line tables run the stored winner") {
  for (const char* name : {"CUDA_LAUNCH_BLOCKING", "CUDA_INJECTION64_PATH"}) {
    const test::Environment tool(name, "1");
    CHECK(run_with(three) == 2);
    CHECK(test::run(*this, "cukiln tuning list").out == "");
  }
  run_with(three);
  const test::Environment lines("CUKILN_DEBUG_INFO", "lines");
  CHECK(run_with(three) == 2);
  CHECK(only_launched());
}

TEST_CASE_FIXTURE(Runs, "the list of problems stays short, however many are tuned" *
                            doctest::test_suite("slow")) {
  for (int size = 1000; size < 1040; ++size) run_with(tiles({2}), {size});
  detail::Cache cache{detail::CacheSettings(options())};
  detail::tuning::ResultStore store(cache);
  REQUIRE(store.all().size() == 40);
  CHECK(store.problems(store.all()[0].family).size() <= 2);
}

TEST_CASE_FIXTURE(Runs, "processes share one search") {
  TuneOptions with = three;
  with.progress = [&](const Trial&, std::size_t done, std::size_t) {
    write(std::to_string(done) + '.' + std::to_string(::getpid()) + ".tried", "");
    return true;
  };
  const auto body = [&] { return run_with(with) == 2; };
  test::Child first(body), second(body), third(body);
  CHECK((first.succeeded() && second.succeeded() && third.succeeded()));
  CHECK(test::run(*this, "ls *.tried | wc -l").out == "3\n");
}

TEST_CASE_FIXTURE(Runs, "results outlast the cache's entries, and are found in its layers") {
  run_with(three);
  CHECK(test::run(*this, "cukiln cache clear && cukiln cache verify").status == 0);
  LoaderOptions tiny = options();
  tiny.cache_size_limit = 1;
  for (int round = 0; round < 2; ++round) {
    run_with(Loader(tiny), three);
    CHECK(only_launched());
  }
  run_with(Loader({.search_paths = {root()},
                   .cache_dir = root() / "own",
                   .cache_layers = {root() / "cache"}}),
           three);
  CHECK(only_launched());
  const test::LogCapture log;
  CHECK(run_with(Loader({.search_paths = {root()}, .cache_dir = root() / "k.cu/none"}), three) ==
        2);
}

TEST_CASE_FIXTURE(Runs, "a damaged result is made again, and a later release's is left alone") {
  run_with(three);
  fs::path path;
  for (const auto& entry : fs::recursive_directory_iterator(root() / "cache/tuning")) {
    if (entry.path().extension() == ".tuned") path = entry.path();
  }
  const test::LogCapture log;
  write(path, test::read(path).substr(0, 100));
  CHECK(run_with(three) == 2);
  CHECK(log.count("damaged") == 1);

  const std::string hex = path.parent_path().filename().native() + path.stem().native();
  const detail::Hash key{std::stoull(hex.substr(0, 16), nullptr, 16),
                         std::stoull(hex.substr(16), nullptr, 16)};
  detail::Store(root() / "cache/tuning")
      .put({"tuned", key}, std::string("cukilnT\n\2\0\0\0new", 15));
  const std::string later = test::read(path);
  CHECK(run_with(three) == 2);
  CHECK(test::read(path) == later);
}

TEST_CASE_FIXTURE(Runs, "the command lists results, and forgets them") {
  const TuneOptions with = tiles({8, 13, 2});
  run_with(with);
  const auto out = [&](const std::string& words) {
    return test::run(*this, "cukiln tuning " + words).out;
  };
  test::check_has(out("list"),
                  {"k in k.cu for {4} on Fake (132 SMs): 3 tried", "* TILE=2", "12 ms"});
  CHECK(!test::has(out("list"), "TILE=8"));
  test::check_has(out("list k.cu --all"), {"TILE=8", "not compiled: k.cu:2"});
  test::check_has(
      out("list --all --csv"),
      {"candidate,outcome,seconds,spread,registers,local_bytes,failure\n",
       "TILE=2,won,0.012,0.0,32,0,\n", "TILE=13,not compiled,,,,,\"k.cu:2", "\"\"unlucky\"\""});
  test::check_has(out("list --json"),
                  {R"("problem":[4])", R"("candidate":{"TILE":"2"},"outcome":"won")"});

  CHECK(test::run(*this, "cukiln tuning forget").status == 2);
  CHECK(test::run(*this, "cukiln tuning forget other").status == 2);
  CHECK(out("forget k") == "forgot 1 result\n");
  CHECK(out("list").empty());
  CHECK(run_with(forbidden(with)) == 8);
}

TEST_CASE_FIXTURE(Runs, "a bundle carries results and winners, so its program never tunes") {
  const std::string pack = "cukiln bundle k.cu --arch compute_90 --with-tuning -o k.bundle";
  test::check_has(test::run(*this, pack + " -DTILE=1").err, {"no results"});
  const TuneOptions with = tiles({13, 8, 4, 2, 16});
  run_with(with, {100});
  outcomes[4] = {1};
  run_with(with, {1000});
  const test::Run packed = test::run(*this, pack);
  test::check_has(packed.out + packed.err, {"k.cu -DTILE=2: packed", "-DTILE=4", "-DTILE=8"});
  CHECK(!test::has(packed.out, "-DTILE=16"));
  write("k.cu", tiled_source + std::string("\n"));
  test::check_has(test::run(*this, pack).err, {"the files as they are now"});

  fs::remove(root() / "k.cu");
  const Loader shipped({.search_paths = {root()},
                        .cache_dir = root() / "empty",
                        .cuda_home = root() / "none",
                        .bundles = {root() / "k.bundle"}});
  for (const auto& [problem, tile] : std::map<int, int>{{100, 2}, {1000, 4}, {5000, 4}}) {
    CHECK(run_with(shipped, with, {problem}) == tile);
    CHECK(only_launched());
  }
  driver.device_name = "Another";
  CHECK(run_with(shipped, with, {100}) == 8);
  CHECK(only_launched());
}

TEST_CASE_FIXTURE(Runs, "a bundle carries the winners' instances and variants") {
  write("k.cu", R"(template <int N> __global__ void k(float* data, int n) {
    asm volatile("nanosleep.u32 %0;" :: "n"(N)); *data = n; })");
  const auto launch = [&](const Loader& from) {
    launches.clear();
    Tuner(from, "k", "k<N>", {.choices = {{"N", {8, 2, 4}}}, .compile = {.arch = "compute_90"}})
        .launch({}, config, data, baked(4));
  };
  launch(loader);
  CHECK(test::run(*this,
                  "cukiln bundle k.cu --arch compute_90 --with-tuning --with-variants -o k.bundle")
            .status == 0);
  fs::remove(root() / "k.cu");
  launch(Loader({.cache_dir = root() / "empty",
                 .cuda_home = root() / "none",
                 .bundles = {root() / "k.bundle"}}));
  CHECK(launches == std::map<int, int>{{2, 1}});
  CHECK(!test::has(driver.work.back().image, "_param_1]"));
}

TEST_CASE_FIXTURE(Runs,
                  "arguments choose each candidate's instance and defaults, also in a bundle") {
  std::string name;
  TuneOptions with{.compile = {.arch = "compute_90"}};
  const std::string body = R"( __global__ void k(T* data, int n, float gain = 2) {
    asm volatile("// tile %0" :: "n"(N)); *data = n * gain; })";
  SUBCASE("a partial list") { name = "k<N>", write("k.cu", "template <int N, class T>" + body); }
  SUBCASE("no list") { name = "k", write("k.cu", "template <class T>" + body); }
  SUBCASE("no template") { name = "k", write("k.cu", "using T = float;" + body); }
  (name == "k" ? with.defines : with.choices) = {{"N", {8, 2, 4}}};
  Tuner(loader, "k", name, with).launch({}, config, data, 4);
  CHECK(last == 2);
  CHECK(test::run(*this, "cukiln bundle k.cu --arch compute_90 --with-tuning -o k.bundle").err ==
        "");
  fs::remove(root() / "k.cu");
  launches.clear();
  const Loader shipped({.cache_dir = root() / "empty",
                        .cuda_home = root() / "none",
                        .bundles = {root() / "k.bundle"}});
  Tuner(shipped, "k", name, with).launch({}, config, data, 4);
  CHECK(launches == std::map<int, int>{{2, 1}});
  CHECK(data.download() == std::vector<float>{3, 4, 5, 6});
}

TEST_CASE_FIXTURE(Runs, "the golden results and bundle are read") {
  const fs::path golden = SOURCE_DIR "/tests/golden";
  fs::copy(golden / "tuned", root() / "cache", fs::copy_options::recursive);
  test::check_has(test::run(*this, "cukiln tuning list --all --csv").out,
                  {"k.cu,k,,Fake (132 SMs),4,", "TILE=2,won,0.012,0.0,32,0,", "TILE=8,timed,0.018",
                   "TILE=13,not compiled", "TILE=4,wrong"});
  fs::remove(root() / "k.cu");
  const Loader shipped({.cache_dir = root() / "empty", .bundles = {golden / "tuned.bundle"}});
  // The program that made it was another, so its winner is checked once.
  driver.takes_one_process = false;
  for (int run = 0; run < 2; ++run) {
    CHECK(run_with(shipped, tiles({8, 13, 4, 2})) == 2);
    CHECK(only_launched());
    CHECK(trials.size() == 4);
    CHECK(fs::exists(root() / "empty/tuning"));
  }
}

TEST_CASE_FIXTURE(
    Runs, "a header that an option adds tunes again, and so does a candidate that becomes valid") {
  TuneOptions with = tiles({8, 4, 2});
  with.valid = [](const Candidate& c, const Problem&) { return c["TILE"] != 2; };
  CHECK(run_with(with) == 4);
  with.valid = nullptr;
  CHECK(run_with(with) == 2);
  write("inc/v.h", "");
  SUBCASE("a pre-include") { with.compile.flags = {"-include", root() / "inc/v.h"}; }
  SUBCASE("a folder") { with.compile.include_paths = {root() / "inc"}; }
  run_with(with);
  CHECK(!only_launched());
  run_with(with);
  CHECK(only_launched());
}

TEST_CASE_FIXTURE(Runs, "the code that runs is the code that was checked, across edits") {
  const std::string edited = std::string(tiled_source) + "\n__device__ int edited;";
  TuneOptions with = tiles({8, 4, 2});
  SUBCASE("between two problems") {
    const Tuner tuner(loader, "k", "k", with);
    tuner.launch({1}, config, data, 4);
    write("k.cu", edited);
    tuner.launch({2}, config, data, 4);
    CHECK(test::has(driver.work.back().image, "edited"));
  }
  SUBCASE("during a search") {
    bool is_edited = false;
    with.progress = [&](const Trial&, std::size_t, std::size_t) {
      if (!std::exchange(is_edited, true)) write("k.cu", edited);
      return true;
    };
    CHECK(run_with(with) == 2);
    CHECK(test::has(driver.work.back().image, "edited"));
    write("k.cu", tiled_source);
    run_with(with);
    CHECK(!only_launched());
  }
}

TEST_CASE_FIXTURE(
    Runs, "a program whose own mistake faulted every candidate is tuned once it is mended") {
  for (const int tile : {8, 4}) outcomes[tile] = {.fault = CUDA_ERROR_ILLEGAL_ADDRESS};
  for (int run = 0; run < 2; ++run) {
    CHECK_ERROR(DriverError, run_with(tiles({8, 4})), "faulted");
    driver.fault = CUDA_SUCCESS;
  }
  outcomes.clear();
  CHECK(run_with(tiles({8, 4})) == 4);
}
