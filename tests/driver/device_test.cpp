#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <thread>

using namespace cukiln;

TEST_CASE("a device tells its name and limits") {
  fake::reset();
  CHECK(device_count() == 3);
  const DeviceInfo info = device_info(1);
  CHECK(info.ordinal == 1);
  CHECK(info.name == "Fake");
  CHECK(info.arch == "sm_80");
  CHECK(info.memory_bytes == std::size_t{80} << 30);
  CHECK(info.l2_bytes == 1 << 20);
  CHECK(info.multiprocessors == 132);
  CHECK(info.max_block_threads == 1024);
  CHECK(info.max_block == Dim3(1024, 1024, 64));
  CHECK(info.max_grid == Dim3(2147483647, 65535, 65535));
  CHECK(info.max_shared_bytes == 232448);
  CHECK_ERROR(ArgumentError, device_info(3), "no GPU 3", "sees 3");
  CHECK_ERROR(ArgumentError, set_device(-1), "no GPU -1");
}

TEST_CASE_FIXTURE(test::Project, "set_device chooses where one thread compiles and launches") {
  auto& driver = fake::reset();
  const Source source{.text = "__global__ void k() {}"};
  const Kernel kernel = loader.load(source).kernel("k");
  std::thread([&] {
    set_device(1);
    const int references = driver.primary_references;
    for (int i = 0; i < 5; ++i) set_device(1);
    CHECK(driver.primary_references == references);
    CHECK(device_info().ordinal == 1);
    CHECK(loader.compile(source).arch == "sm_80");
    kernel.launch({});
  }).join();
  CUcontext primary = nullptr;
  cuDevicePrimaryCtxRetain(&primary, 1);
  CHECK(driver.work.at(0).context == primary);
  CHECK(device_info().ordinal == 0);
}

TEST_CASE_FIXTURE(test::Project, "native and native_a are the target of each device") {
  fake::reset();
  const Source source{.text = "__global__ void k() {}"};
  const auto target = [&](const CompileOptions& options) {
    const Compiled compiled = loader.compile(source, options);
    CHECK(compiled.log == "");
    return compiled.arch;
  };
  CHECK(target({.arch = "native"}) == "sm_90");
  CHECK(target({.arch = "native_a"}) == "sm_90a");
  CHECK(target({.flags = {"-arch=native_a"}}) == "sm_90a");
  CHECK(target({.arch = "native_a", .flags = {"-arch=native"}}) == "sm_90");
  CHECK_ERROR(ArgumentError, target({.arch = "nativea"}), "native_a");

  const Module plain = loader.load(source, {.arch = "native"});
  const Module featured = loader.load(source, {.arch = "native_a"});
  constexpr const char* suffix = "__CUDA_ARCH_FEAT_SM90_ALL";
  CHECK(featured.constant<int>(suffix) == 1);
  CHECK_ERROR(NotFoundError, plain.constant<int>(suffix), suffix);
  {
    const fake::Context older(1);
    CHECK(target({.arch = "native_a"}) == "sm_80");
    CHECK(featured.constant<int>("__CUDA_ARCH__") == 800);
  }
  const fake::Context newer(2);
  CHECK(target({.arch = "native_a"}).starts_with("compute_"));
}

TEST_CASE_FIXTURE(test::Scratch, "the command takes native targets, and a bundle answers them") {
  fake::reset();
  write("src/k.cu", "__global__ void k() {}");
  const test::Run done = test::run(*this, "export LD_LIBRARY_PATH='" BINARY_DIR
                                          "/tests/fake':$LD_LIBRARY_PATH\n"
                                          "cukiln compile src/k.cu --arch native_a -o k.ptx &&"
                                          "cukiln bundle src/k.cu --arch native_a -o a.bundle &&"
                                          "cukiln bundle src/k.cu --arch native -o plain.bundle");
  REQUIRE_MESSAGE(done.status == 0, done.err);
  CHECK(test::has(test::read(root() / "k.ptx"), ".target sm_90a"));
  const auto from = [&](const char* bundle) {
    LoaderOptions with = options();
    with.bundles = {root() / bundle};
    return Loader(with).compile("k", {.arch = "native_a"}).arch;
  };
  CHECK(from("a.bundle") == "sm_90a");
  CHECK_ERROR(NotFoundError, from("plain.bundle"), "not sm_90a");
}
