#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <malloc.h>

#include <thread>

using namespace cukiln;

namespace {

struct Released : test::Project {
  const Source source{.text = "__device__ int gain; __global__ void k() { ++gain; }"};
  const fake::State& driver = fake::reset();
};

}  // namespace

TEST_CASE_FIXTURE(Released, "a released module is the same one until its last handle goes") {
  std::optional<Kernel> kernel = loader.load(source).kernel("k");
  const auto* const native = loader.load(source).native();
  loader.release(loader.load(source));
  CHECK(loader.load_async(source, {}, {.hold = false}).get().native() == native);
  CHECK(driver.modules_loaded == 1);
  CHECK(driver.modules_unloaded == 0);
  kernel.reset();
  CHECK(driver.modules_unloaded == 1);

  loader.load(source).kernel("k").launch({});
  CHECK(driver.modules_loaded == 2);
  CHECK(driver.modules_unloaded == 1);
}

TEST_CASE_FIXTURE(Released, "a load holds a released module again") {
  {
    const Module module = loader.load(source);
    CHECK(module.native());
    loader.release(module);
    loader.release(module);
    CHECK(loader.load(source));
    Loader(options()).release(module);
  }
  // Nor does a load that keeps nothing undo what another has asked for.
  CHECK(loader.load_async(source, {}, {.hold = false}).get());
  CHECK(driver.modules_unloaded == 0);
  CHECK_ERROR(ArgumentError, loader.release(Module()), "empty");
}

TEST_CASE_FIXTURE(Released, "releasing a module from before an edit spares the new one") {
  write("k.cu", "__global__ void k() {}");
  std::optional<Module> old = loader.load("k");
  write("k.cu", "__global__ void k(int) {}");
  CHECK(loader.load("k").native() != old->native());
  loader.release(*old);
  old.reset();
  CHECK(driver.modules_unloaded == 1);
}

TEST_CASE_FIXTURE(Released, "threads that load and release never hold two modules for one file") {
  std::atomic<int> differences = 0;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      for (int round = 0; round < 100; ++round) {
        const Module module = loader.load(source);
        loader.release(module);
        const Module again = loader.load_async(source, {}, {.hold = false}).get();
        differences += static_cast<int>(again.native() != module.native());
      }
    });
  }
  threads.clear();
  CHECK(differences == 0);
  CHECK(driver.modules_unloaded == driver.modules_loaded);
}

TEST_CASE_FIXTURE(Released, "memory stays flat over 10,000 generated kernels") {
  const std::string ptx = compile_text("extern \"C\" __global__ void k() {}").image;
#if __GLIBC_PREREQ(2, 33)
  const auto in_use = [] { return static_cast<long>(::mallinfo2().uordblks); };
#else
  const auto in_use = [] { return static_cast<long>(::mallinfo().uordblks); };
#endif
  long early = 0;
  int unloaded = 0;
  for (int i = 0; i < 10'000; ++i) {
    if (i == 1000) early = in_use();
    const auto file = write(std::to_string(i) + ".ptx", ptx + "// " + std::to_string(i));
    {
      const Module module = loader.load(file);
      loader.release(module);
      module.kernel("k").launch({});
    }
    std::filesystem::remove(file);
    unloaded += driver.modules_unloaded;
    fake::reset();
  }
  CHECK(unloaded == 10'000);
  // Less than 8 bytes each.
  CHECK(in_use() - early < 64 * 1024);
}
