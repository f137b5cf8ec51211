// Candidates in a process of their own, which plays them on a fake driver of its own.

#include "harness/tuning.hpp"

#include <unistd.h>

using namespace cukiln;
using namespace std::chrono_literals;

// The worker is never sanitised, and so cannot load a fake driver that is.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
namespace {

struct Sandboxed : test::Tuning {
  Sandboxed() {
    driver.takes_one_process = false;
    driver.on_launch = nullptr;
    write("k.cu", R"(__global__ void k(void* data) { asm volatile("// play %0" :: "n"(TILE)); })");
  }

  /// Gives the winner.
  int tune(const std::vector<int>& plays, const auto& memory, int problem = 0) {
    TuneOptions with = tiles(plays);
    with.launch_time_limit = 200ms;
    const Tuner tuner(loader, "k", "k", with);
    tuner.launch({problem}, config, memory.data());
    trials = tuner.results().at(0).trials;
    return tuner.results().at(0).winner["TILE"];
  }

  const test::LogCapture log;
};

}  // namespace

TEST_CASE_FIXTURE(Sandboxed, "the search goes on past all that a candidate can do, in one call") {
  using namespace fake;
  CHECK(tune({faults, adds_slowly, hangs, overruns, kills_process, adds}, View(data.data(), 4)) ==
        adds);
  CHECK(data.download() == std::vector<float>{2, 3, 4, 5});
  CHECK(driver.count("_Z1kPv") == 1);
  CHECK(driver.modules_loaded == 1);
  CHECK(driver.allocations - driver.frees == 1);
  test::check_has(failure_of(faults), {"faulted"});
  test::check_has(failure_of(hangs), {"hung", "0.2 s"});
  test::check_has(failure_of(overruns), {"overran", "past the end of argument 1 (data)"});
  test::check_has(failure_of(kills_process), {"faulted", "its process died"});
  CHECK(log.count("TILE=3 hung") == 1);
}

TEST_CASE_FIXTURE(Sandboxed, "if all fault, the launch throws, and the program goes on") {
  for (int round = 0; round < 2; ++round)
    CHECK_ERROR(DriverError, tune({fake::faults, fake::hangs}, View(data.data(), 4)),
                "TILE=2 faulted");
  CHECK_ERROR(ArgumentError, tune({fake::overruns}, View(data.data(), 4)), "past the end");
  CHECK(data.download() == std::vector<float>{1, 2, 3, 4});
  CHECK(driver.count("_Z1kPv") == 0);
}

TEST_CASE_FIXTURE(Sandboxed, "the other process compares by type too") {
  CHECK(tune({fake::adds, fake::rounds}, View(data.data(), 4)) == fake::rounds);
}

TEST_CASE_FIXTURE(Sandboxed, "a linked list is tuned as it is") {
  std::vector<Buffer<fake::Node>> nodes;
  nodes.reserve(50);
  for (int i = 0; i < 50; ++i)
    nodes.emplace_back(std::vector<fake::Node>{{i == 0 ? nullptr : nodes.back().data(), 0}});
  CHECK(tune({fake::chases}, View(nodes.back().data(), 1)) == fake::chases);
  CHECK(trials.size() == 1);
  for (const auto& node : nodes) CHECK(node.download()[0].value == 1);
}

TEST_CASE_FIXTURE(Sandboxed,
                  "a later run starts no process, and one that cannot start runs the default") {
  const std::vector<int> plays{fake::adds_slowly, fake::adds};
  tune(plays, View(data.data(), 4));
  const test::Environment nothing("CUKILN_WORKER", "/none");
  CHECK(tune(plays, View(data.data(), 4)) == fake::adds);
  CHECK(log.count("is not tuned") == 0);
  CHECK(tune(plays, View(data.data(), 4), 1) == fake::adds_slowly);
  CHECK(log.count("/none") == 1);
  CHECK(data.download() == std::vector<float>{4, 5, 6, 7});
}
#endif
