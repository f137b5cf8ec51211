#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <unistd.h>

#include <csignal>
#include <thread>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Scratch,
                  "one request from many threads compiles once, even with no cache") {
  const test::LogCapture log(LogLevel::info);
  const Loader loader({.cache_dir = write("file", "") / "cache", .jobs = 4});
  const auto file = write("k.cu", "#include <cuda/std/complex>\n__global__ void k() {}");
  std::vector<std::future<Compiled>> results;
  results.reserve(8);
  for (int i = 0; i < 8; ++i) results.push_back(loader.compile_async(file, {.arch = "sm_90"}));
  for (auto& result : results) CHECK(result.get().kernels.size() == 1);
  CHECK(log.count("compiling") == 1);

  write(file, "#include <cuda/std/complex>\noops");
  for (auto& result : results) result = loader.compile_async(file, {.arch = "sm_90"});
  for (auto& result : results) CHECK_ERROR(CompileError, result.get(), "oops");
  CHECK(log.count("compiling") == 2);
}

TEST_CASE_FIXTURE(test::Scratch, "compiles run side by side, and a hit waits for none of them") {
  auto limited = options();
  limited.jobs = 2;
  limited.compile_time_limit = std::chrono::minutes(1);
  const Loader loader(limited);
  const Source quick{.text = "__global__ void k() {}"};
  CHECK(loader.load(quick));

  std::vector<std::future<Module>> stuck;
  for (const char* name : {"a.cu", "b.cu"})
    stuck.push_back(loader.load_async(Source{name, test::endless_source()}));
  while (test::workers_of(::getpid()).size() < 2) std::this_thread::yield();
  CHECK(loader.load(quick).kernel("k").native());
  for (const auto& one : stuck)
    CHECK(one.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);

  // A worker that had been used before is given a second chance.
  for (auto& one : stuck) {
    while (one.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      for (const int worker : test::workers_of(::getpid())) ::kill(worker, SIGKILL);
    }
    CHECK_ERROR(CompileError, one.get(), "the compiler died");
  }
}

TEST_CASE_FIXTURE(test::Project,
                  "an asynchronous load is for the caller's device, and may outlive its loader") {
  const fake::Context ampere(1);
  auto compiled =
      Loader(options()).compile_async(Source{.text = "static_assert(__CUDA_ARCH__ == 800);"});
  CHECK(compiled.get().arch == "sm_80");
  CHECK_ERROR(NotFoundError, loader.load_async("absent"), "absent.cu");
}
