#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <thread>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Project, "a file is one module until it changes") {
  auto& driver = fake::reset();
  write("k.cu", "#include \"n.h\"\n__global__ void a(int* o) { *o = N; } __global__ void b() {}");
  write("n.h", "#define N 111");
  const CompileOptions ptx{.arch = "compute_90"};
  const Kernel old = loader.load("k", ptx).kernel("a");
  CHECK(driver.modules_loaded == 0);
  old.launch({}, nullptr);
  loader.load("k", ptx).kernel("b").launch({});
  CHECK(driver.modules_loaded == 1);

  write("n.h", "#define N 222");
  loader.load("k", ptx).kernel("a").launch({}, nullptr);
  CHECK(test::has(driver.work.back().image, "222"));
  old.launch({}, nullptr);
  CHECK(test::has(driver.work.back().image, "111"));
}

TEST_CASE_FIXTURE(test::Scratch, "a kernel keeps its module alive, and no longer") {
  auto& driver = fake::reset();
  Kernel kernel = Loader(options())
                      .load(Source{.text = "template <int> __global__ void k() {}"})
                      .kernel("k<1>");
  kernel.launch({});
  CHECK(driver.modules_unloaded == 0);
  kernel = {};
  CHECK(driver.modules_unloaded == 1);
  CHECK_ERROR(ArgumentError, kernel.launch({}), "empty");
  CHECK_ERROR(ArgumentError, Module().kernel("k"), "empty");
}

TEST_CASE_FIXTURE(test::Project, "a late instance shares the module's variables, or is refused") {
  const std::string text = R"(
    __device__ int total; __device__ const int table[2] = {1, 2};
    __device__ __noinline__ void add() { ++total; }
    template <class T> __global__ void shares() { add(); }
    template <class T> __global__ void alone(T* out) { *out = table[*out]; printf("text"); })";
  write("other.cu", "");
  CHECK_ERROR(ArgumentError, load(text, {.link = {"other"}}).kernel("shares<int>"),
              "variable total", ".kernels = {\"shares<int>\"}");
  const Module late = load(text, {.arch = "compute_90"});
  const auto& record = fake::reset();
  late.kernel("shares<int>").launch({});
  CHECK(record.modules_loaded == 2);
  test::check_has(record.work.back().image, {"[__cukiln_shared+0]", "[%ck_shared0]"});
  CHECK(load(text).kernel("alone<int>"));

  auto& driver = fake::reset();
  const Module listed = load(text, {.kernels = {"shares<unsigned>"}});
  listed.kernel("shares<unsigned>").launch({});
  listed.variable<int>("total").set(1);
  CHECK(driver.modules_loaded == 1);
}

TEST_CASE_FIXTURE(test::Project, "each context loads the module, built for its own device") {
  auto& driver = fake::reset();
  const Kernel kernel = load("__global__ void k() {}").kernel("k");
  const auto image_on = [&](int device) {
    const fake::Context context(device);
    kernel.launch({});
    kernel.launch({});
    CHECK(driver.work.back().context == context.get());
    return driver.work.back().image;
  };
  const std::string hopper = image_on(0);
  CHECK(image_on(0) == hopper);
  CHECK(image_on(1) != hopper);
  CHECK(test::has(image_on(2), ".target"));
  CHECK(driver.modules_loaded == 4);
  CHECK_ERROR(ArgumentError, load("__global__ void k() {}", {.arch = "sm_990"}),
              "no target sm_990");
}

TEST_CASE_FIXTURE(test::Project, "a signature that differs on another device is refused there") {
  const Kernel kernel =
      load(
          "#if __CUDA_ARCH__ >= 900\n#define T float\n#else\n#define T int\n#endif\n"
          "extern \"C\" __global__ void k(T) {}")
          .kernel("k");
  const fake::Context ampere(1);
  CHECK_ERROR(ArgumentError, kernel.launch({}, 1), "no k(float)", "sm_80");
}

TEST_CASE_FIXTURE(test::Project,
                  "threads share a loader, a compile, a kernel and a constant vector") {
  auto& driver = fake::reset();
  const test::LogCapture log(LogLevel::info);
  write("k.cu", "extern \"C\" __global__ void k(const int*, long) {}");
  const Vector<int> shared(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(8);
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back([&, i] {
        const Stream stream;
        const Kernel kernel = loader.load("k").kernel("k");
        for (int n = 0; n < 20; ++n) kernel.launch({.stream = stream}, shared, i + shared[0]);
      });
    }
  }
  CHECK(log.count("compiling") == 1);
  CHECK(driver.count("k") == 160);
  CHECK(driver.count("upload") == 1);
  CHECK(driver.modules_loaded == 1);
}

TEST_CASE_FIXTURE(test::Project,
                  "what a module compiles later is never stale, and never of another version") {
  auto& driver = fake::reset();
  write("k.cu", "#include \"n.h\"\ntemplate <class T> __global__ void k(T* o) { *o = N; }");
  const CompileOptions ptx{.arch = "compute_90"};
  write("n.h", "#define N 111");
  const Module old = loader.load("k", ptx);
  old.kernel("k<int>").launch({}, nullptr);
  write("n.h", "#define N 222");
  loader.load("k", ptx).kernel("k<int>").launch({}, nullptr);
  CHECK(test::has(driver.work.back().image, "222"));
  CHECK_ERROR(ArgumentError, old.kernel("k<long>"), "has changed since it was loaded");
}

TEST_CASE_FIXTURE(test::Project, "a header that only another device reads is tracked too") {
  auto& driver = fake::reset();
  write("k.cu",
        "#if __CUDA_ARCH__ != 800\n#include \"n.h\"\n#else\n#define N 0\n#endif\n__global__ void "
        "k(int* o) { *o = N; }");
  for (const std::string value : {"111", "222"}) {
    write("n.h", "#define N " + value);
    const fake::Context ampere(1);
    const Kernel kernel = loader.load("k").kernel("k");
    const fake::Context newer(2);
    kernel.launch({}, nullptr);
    CHECK(test::has(driver.work.back().image, value));
  }
}

TEST_CASE_FIXTURE(test::Project,
                  "a file is one module however it is spelled, and from whichever device") {
  write("a/k.cu", "__device__ int shared;");
  const Module first = loader.load("a/k");
  CHECK(loader.load("a/../a/k.cu").native() == first.native());
  const fake::Context ampere(1);
  CHECK(loader.load("a/k").native() == first.native());
  const Loader taken = std::move(loader);
  CHECK_ERROR(ArgumentError, loader.load("a/k"), "moved from");
}
