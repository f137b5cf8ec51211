#include "fake_driver/fake_driver.hpp"
#include "harness/faults.hpp"

#include <unistd.h>

#include <thread>

using namespace cukiln;

namespace {

/// A loader with one job at a time, which block() fills until it is stopped.
struct Queued : test::Scratch {
  static Source numbered(int number) {
    const std::string name = "k" + std::to_string(number);
    return {name + ".cu", "__global__ void " + name + "() {}"};
  }
  static bool is_ready(const auto& future, int milliseconds = 0) {
    return future.wait_for(std::chrono::milliseconds(milliseconds)) == std::future_status::ready;
  }
  [[nodiscard]] Loader narrow() const {
    LoaderOptions one = options();
    one.jobs = 1;
    return Loader(one);
  }
  void block() {
    const int before = log.count("compiling endless.cu");
    blocker = loader.compile_async(endless, ptx, {.stop = unblock.get_token()});
    REQUIRE(test::eventually([&] { return log.count("compiling endless.cu") > before; }));
  }
  ~Queued() { unblock.request_stop(); }

  const test::LogCapture log{LogLevel::info};
  const Source endless{"endless.cu", test::endless_source()};
  const CompileOptions ptx{.arch = "compute_90"};
  const Loader loader = narrow();
  std::stop_source unblock;
  std::future<Compiled> blocker;
};

}  // namespace

TEST_CASE_FIXTURE(Queued, "calls that wait take no thread, and cancelling them compiles nothing") {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  block();
  const auto before = threads();
  std::stop_source stop;
  std::vector<std::future<Module>> pending;
  pending.reserve(3000);
  for (int i = 0; i < 3000; ++i)
    pending.push_back(loader.load_async(numbered(i), {}, {.stop = stop.get_token()}));
  // The one that looks in the cache, and any like it that are just ending.
  CHECK(threads() < before + 20);
  CHECK(pending[0].wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
  stop.request_stop();
  for (auto& one : pending) CHECK_THROWS_AS(one.get(), CancelledError);
  CHECK(log.count("compiling") == 1);
  CHECK(!is_ready(blocker));
}

TEST_CASE_FIXTURE(Queued, "the highest priority starts first, and among equals the oldest") {
  block();
  std::string order;
  set_log_handler([&](LogLevel, std::string_view text) {
    if (text.starts_with("compiling k")) order += text[11];
  });
  std::vector<std::future<Compiled>> pending;
  for (const int priority : {0, -1, 5, 0, INT_MIN, 5, INT_MAX}) {
    pending.push_back(loader.compile_async(numbered(static_cast<int>(pending.size())), ptx,
                                           {.priority = priority}));
  }
  unblock.request_stop();
  for (const auto& one : pending) one.wait();
  set_log_handler({});
  CHECK(order == "6250314");
}

TEST_CASE_FIXTURE(Queued, "what is in the cache waits for no compile") {
  const Module first = loader.load(numbered(1));
  block();
  auto miss = loader.load_async(numbered(2));
  auto hit = loader.load_async(numbered(1));
  CHECK(is_ready(hit, 60'000));
  CHECK(!is_ready(miss));
  unblock.request_stop();
  CHECK(hit.get().native() == first.native());
  CHECK(miss.get().kernel("k2"));
}

TEST_CASE_FIXTURE(Queued, "a stop ends a compile that runs, and only the calls that have it") {
  block();
  // Each of these waits for the first in another way: in the queue, and for the cache's lock.
  std::stop_source stop;
  auto twin = loader.compile_async(endless, ptx, {.stop = stop.get_token()});
  const Loader second = narrow();
  auto elsewhere = second.compile_async(endless, ptx, {.stop = stop.get_token()});
  auto other = loader.compile_async(numbered(1), ptx);
  CHECK(!is_ready(elsewhere, 300));
  stop.request_stop();
  CHECK_ERROR(CancelledError, twin.get(), "endless.cu");
  CHECK_ERROR(CancelledError, elsewhere.get(), "endless.cu");
  CHECK(!is_ready(blocker));

  unblock.request_stop();
  CHECK_ERROR(CancelledError, blocker.get(), "endless.cu", "cancelled");
  CHECK(other.get().kernels.size() == 1);
  CHECK_THROWS_AS(loader.compile_async(numbered(1), ptx, {.stop = stop.get_token()}).get(),
                  CancelledError);
}

TEST_CASE_FIXTURE(Queued, "a stop after the load leaves the module able to compile") {
  std::stop_source stop;
  auto pending = loader.load_async(Source{.text = "template <int> __global__ void k() {}"}, {},
                                   {.stop = stop.get_token()});
  pending.wait();
  stop.request_stop();
  CHECK(pending.get().kernel("k<3>"));
}

TEST_CASE_FIXTURE(Queued, "a call outlives its future, and its Loader waits for it") {
  std::optional<Loader> brief = narrow();
  const Tuner longer(*brief, numbered(2), "k2");
  (void)brief->compile_async(endless, ptx, {.stop = unblock.get_token()});
  (void)brief->compile_async(numbered(1), ptx);
  const std::jthread later([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    unblock.request_stop();
  });
  brief.reset();
  CHECK(loader.compile(numbered(1), {.arch = "compute_90", .rebuild = Rebuild::never}).cached);
}

TEST_CASE_FIXTURE(Queued,
                  "calls in the queue keep their device, and their results outlive their loader") {
  std::vector<std::future<Compiled>> pending;
  {
    const Loader brief = narrow();
    for (const int device : {0, 1, 0, 1}) {
      const fake::Context context(device);
      pending.push_back(brief.compile_async(numbered(1)));
    }
  }
  for (std::size_t i = 0; i < pending.size(); ++i)
    CHECK(pending[i].get().arch == (i % 2 == 0 ? "sm_90" : "sm_80"));
}

// ThreadSanitizer allows no new thread in the child of a process that has several.
#ifndef __SANITIZE_THREAD__
TEST_CASE_FIXTURE(Queued, "a forked child has a queue of its own") {
  auto inherited = loader.compile_async(numbered(1), ptx);
  inherited.wait();
  CHECK(test::Child([&] {
          return inherited.get().kernels.size() == 1 &&
                 loader.compile_async(numbered(2), ptx).get().kernels.size() == 1;
        }).succeeded());
  CHECK(loader.compile_async(numbered(2), ptx).get().cached);
}
#endif
