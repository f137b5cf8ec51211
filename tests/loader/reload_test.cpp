#include "fake_driver/fake_driver.hpp"
#include "harness/faults.hpp"

#include <barrier>
#include <condition_variable>
#include <deque>
#include <thread>

using namespace cukiln;
namespace fs = std::filesystem;

namespace {

struct Reloading : test::Project {
  fake::State& driver = fake::reset();
  const fs::path source = write("k.cu",
                                "#include <n.h>\n__global__ void k(T* o) { *o = N; }\ntemplate "
                                "<int> __global__ void late(int* o) { *o = N; }");
  const fs::path header = write("second/n.h", "#define T int\n#define N 111");
  Module module = loader.load(
      "k", {.include_paths = {root() / "first/inc", root() / "second"}, .arch = "compute_90"});
  Kernel kernel = module.kernel("k");

  [[nodiscard]] bool runs(const Kernel& which, const std::string& value) const {
    which.launch({}, nullptr);
    return test::has(driver.work.back().image, ", " + value + ';');
  }
};

/// What a Watch reports: "new code", or the failure.
class Reports {
public:
  void operator()(const Error* failure) {
    const std::lock_guard lock(mutex_);
    reports_.emplace_back(failure ? failure->what() : "new code");
    arrived_.notify_all();
  }
  /// Whether one that has `part` comes. Others may come first, from a file that was half written.
  bool await(const std::string& part) {
    std::unique_lock lock(mutex_);
    const bool found = arrived_.wait_for(lock, std::chrono::minutes(1), [&] {
      return !reports_.empty() && test::has(reports_.back(), part);
    });
    reports_.clear();
    return found;
  }

private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::string> reports_;
};

}  // namespace

TEST_CASE_FIXTURE(
    Reloading,
    "refresh switches existing handles, and keeps the old code for what may still use it") {
  const Kernel late = module.kernel("late<1>");
  CHECK(!module.refresh());
  CHECK(runs(kernel, "111"));
  CHECK(module.constant<int>("N") == 111);
  write(header, "#define T int\n#define N 222");
  CHECK(module.refresh());
  CHECK(runs(kernel, "222"));
  CHECK(runs(late, "222"));
  CHECK(driver.modules_unloaded == 0);
  CHECK(!module.refresh());
  write(header, "oops");
  CHECK(module.constant<int>("N") == 222);
}

TEST_CASE_FIXTURE(Reloading, "a compile error or a changed signature keeps the old code") {
  write(header, "#define T int\n#define N oops");
  CHECK_ERROR(CompileError, module.refresh(), "oops");
  CHECK(runs(kernel, "111"));
  write(header, "#define T float\n#define N 222");
  CHECK_ERROR(ArgumentError, module.refresh(), "no k(int*)", "but k(float*)");
  CHECK(runs(kernel, "111"));
  fs::remove(source);
  CHECK_ERROR(NotFoundError, module.refresh(), "k.cu");
  CHECK(runs(kernel, "111"));
}

TEST_CASE_FIXTURE(Reloading, "a refresh neither waits for a launch, nor takes its code away") {
  std::promise<void> entered;
  std::promise<void> refreshed;
  driver.kernel = [&](void**) {
    entered.set_value();
    CHECK(refreshed.get_future().wait_for(std::chrono::minutes(1)) == std::future_status::ready);
    CHECK(driver.modules_unloaded == 0);
  };
  std::jthread launcher([&] { kernel.launch({}, nullptr); });
  entered.get_future().wait();
  for (const std::string value : {"222", "333"}) {
    write(header, "#define T int\n#define N " + value);
    CHECK(module.refresh());
  }
  refreshed.set_value();
  launcher.join();
  driver.kernel = nullptr;
  CHECK(test::has(driver.work.back().image, ", 111;"));
  CHECK(runs(kernel, "333"));
}

TEST_CASE_FIXTURE(Reloading, "a launch that follows a refresh has its code, on every thread") {
  constexpr int threads = 4;
  constexpr int edits = 5;
  // Each round, the threads launch while the module is refreshed, and then once more.
  std::barrier step(threads + 1);
  std::atomic<int> in_place = 111;
  static thread_local int at_least = 0;
  int stale = 0;
  driver.kernel = [&](void**) {
    const std::string& image = driver.work.back().image;
    stale += static_cast<int>(
        std::stoi(image.substr(image.rfind(", ", image.find("st.global")) + 2)) < at_least);
    driver.work.clear();
  };
  {
    std::vector<std::jthread> launchers(threads);
    for (std::jthread& launcher : launchers) {
      launcher = std::jthread([&] {
        for (int edit = 1; edit <= edits; ++edit) {
          do {
            at_least = in_place;
            kernel.launch({}, nullptr);
            std::this_thread::sleep_for(std::chrono::microseconds(200));
          } while (at_least < 111 + edit);
          step.arrive_and_wait();
        }
      });
    }
    for (int edit = 1; edit <= edits; ++edit) {
      write(header, "#define T int\n#define N " + std::to_string(111 + edit));
      CHECK(module.refresh());
      in_place = 111 + edit;
      step.arrive_and_wait();
    }
  }
  driver.kernel = nullptr;
  CHECK(stale == 0);
  CHECK(driver.modules_loaded <= edits + 1);
}

TEST_CASE_FIXTURE(Reloading, "a watch sees each way in which an input can change") {
  Reports reports;
  const Watch watch(module, std::ref(reports));
  const auto then_runs = [&](const std::string& value) {
    return reports.await("new code") && runs(kernel, value);
  };
  write(header, "#define T int\n#define N 222");
  CHECK(then_runs("222"));
  fs::rename(write("saved.tmp", "#define T int\n#define N 333"), header);
  CHECK(then_runs("333"));
  const auto shadow = write("first/inc/n.h", "#define T int\n#define N 444");
  CHECK(then_runs("444"));

  // Only the compile that failed knows of this header.
  write(shadow, "#define T int\n#include \"new.h\"");
  CHECK(reports.await("new.h"));
  CHECK(runs(kernel, "444"));
  fs::create_symlink(write("elsewhere/real.h", "#define N 555"), root() / "first/inc/new.h");
  CHECK(then_runs("555"));
  write("elsewhere/real.h", "#define N 666");
  CHECK(then_runs("666"));
}

TEST_CASE_FIXTURE(Reloading, "a watch sees every link on the way to a file") {
  const auto point = [&](const fs::path& link, const char* target) {
    fs::create_symlink(target, root() / "next");
    fs::rename(root() / "next", root() / link);
  };
  const auto version = [&](const std::string& value) {
    return write("v" + value + "/n.h", "#define T int\n#define N " + value);
  };
  Reports reports;
  const auto then_runs = [&](const std::string& value) {
    return reports.await("new code") && runs(kernel, value);
  };
  version("222");
  fs::create_hard_link(version("333"), root() / "other name");
  point("release", "v222");
  point("current", "release");
  point(header, "../current/n.h");
  const Watch watch(module, std::ref(reports));
  CHECK(then_runs("222"));
  point("release", "v333");
  CHECK(then_runs("333"));
  write("other name", "#define T int\n#define N 444");
  CHECK(then_runs("444"));
  point("release", "current");
  CHECK(reports.await("n.h"));
  point("release", "v555");
  version("555");
  CHECK(then_runs("555"));
}

TEST_CASE_FIXTURE(Reloading,
                  "a watch's callback sets each context's variables before they are used") {
  const std::string text = "__device__ int gain; __global__ void k(int* o) { *o = gain + N; }";
  write(source, "#include <n.h>\n" + text);
  REQUIRE(module.refresh());
  const Variable<int> gain = module.variable<int>("gain");
  const fake::Context first(1);
  gain.set(7);
  const fake::Context second(0);
  gain.set(7);
  std::vector<CUcontext> called_in;
  std::atomic<bool> started = false;
  std::atomic<bool> may_go_on = false;
  const Watch watch(module, [&](const Error* failure) {
    if (failure) return;
    cuCtxGetCurrent(&called_in.emplace_back());
    started = true;
    test::eventually([&] { return may_go_on.load(); });
    gain.set(8);
  });
  fs::rename(write("saved.tmp", "#define N 222"), header);
  REQUIRE(test::eventually([&] { return started.load(); }));
  // The callback waits for this thread, which must neither hang nor have the new code.
  CHECK(gain.get() == 7);
  CHECK(runs(kernel, "111"));
  CHECK(!module.refresh());
  may_go_on = true;
  REQUIRE(test::eventually([&] { return runs(kernel, "222"); }));
  CHECK(gain.get() == 8);
  CHECK(called_in == std::vector{first.get(), second.get()});
}

TEST_CASE_FIXTURE(Reloading,
                  "a watch outlives what its callback throws, which keeps the old code") {
  const fake::Context made_in(1);
  Reports reports;
  std::atomic<bool> throws = true;
  std::atomic<CUcontext> called_in = nullptr;
  const test::LogCapture log;
  const Watch watch(module, [&](const Error* failure) {
    CUcontext context = nullptr;
    cuCtxGetCurrent(&context);
    called_in = context;
    if (failure || !throws) reports(failure);
    if (throws) throw std::logic_error(failure ? "cannot report" : "cannot set");
  });
  fs::rename(write("saved.tmp", "#define T int\n#define N 222"), header);
  CHECK(reports.await("cannot set"));
  CHECK(called_in.load() == made_in.get());
  CHECK(test::eventually([&] { return log.count("cannot report") == 1; }));
  CHECK(runs(kernel, "111"));
  throws = false;
  write(header, "#define T int\n#define N 333");
  CHECK(test::eventually([&] { return runs(kernel, "333"); }));
}

TEST_CASE_FIXTURE(Reloading, "a forked child's copy of a watch leaves the parent's alone") {
  Reports reports;
  std::optional<Watch> watch(std::in_place, module, std::ref(reports));
  write(header, "#define T int\n#define N 222");
  CHECK(reports.await("new code"));
  CHECK(test::Child([&] { return watch.reset(), true; }).succeeded());
  write(header, "#define T int\n#define N 333");
  CHECK(test::eventually([&] { return runs(kernel, "333"); }));
}

TEST_CASE_FIXTURE(test::Project, "a load that an edit overtook does not replace the newer module") {
  fake::reset();
  write("k.cu", "__global__ void newer() {}");
  const Module newer = loader.load("k");
  write("k.cu", "__global__ void older() {}");
  // It has read the file when it says that it compiles. The other load is a hit, and says nothing.
  const test::LogCapture restores(LogLevel::info);
  Module overtaking;
  set_log_handler([&](LogLevel, std::string_view) {
    write("k.cu", "__global__ void newer() {}");
    overtaking = loader.load_async("k").get();
  });
  const Module slow = loader.load("k");
  CHECK(overtaking.native() == newer.native());
  CHECK(slow.native() == newer.native());
  CHECK(loader.load("k").native() == newer.native());
}

TEST_CASE_FIXTURE(test::Scratch, "cukiln watch prints errors, registers and spills at each save") {
  write("k.cu", "oops");
  const auto result = test::run(*this, R"(cukiln watch k.cu --arch sm_90 >log & watcher=$!
    await() { for i in $(seq 600); do grep -q "$1" log && break; sleep 0.1; done; }
    await 'error'
    echo '__global__ void k(int* o) { *o = 1; }' >k.cu
    await 'registers'
    kill $watcher; cat log)");
  test::check_has(result.out, {"k.cu does not compile", "k.cu: compiled in",
                               " registers, 0 bytes of spill stores"});
  CHECK(!test::has(result.out, "k: 0 registers"));
}

TEST_CASE_FIXTURE(test::Project, "each of two Watches of a module hears of each edit") {
  write("two.cu", "__global__ void k() {}");
  std::atomic<int> first = 0;
  std::atomic<int> second = 0;
  const Watch a(loader.load("two"), [&](const Error* error) { first += static_cast<int>(!error); });
  const Watch b(loader.load("two"),
                [&](const Error* error) { second += static_cast<int>(!error); });
  for (int edit = 1; edit <= 3; ++edit) {
    test::fs::rename(write("new.cu", "__global__ void k() {} // " + std::to_string(edit)),
                     root() / "two.cu");
    REQUIRE(test::eventually([&] { return first == edit && second == edit; }));
  }
}
