#include "fake_driver/fake_driver.hpp"
#include "support/faults.hpp"

using namespace cukiln;
namespace fs = std::filesystem;

struct Point {
  float x, y;
};

namespace {

/// Packs from "src", which is then deleted.
struct Shipping : test::Scratch {
  Shipping() {
    write("src/a/k.cu", R"(#include "../n.h"
#include <lib.h>
#ifdef OTHER
#include "other.h"
#endif
template <int M> __global__ void t(int*) { asm volatile("// value %0" :: "n"(N * M)); }
extern "C" __global__ void k(const real* x) { asm volatile("// value %0" :: "n"(N)); })");
    write("src/a/other.h", "#undef N\n#define N OTHER");
    write("src/n.h", "#define N 5");
    write("src/inc/lib.h", "typedef float real;");
  }
  void pack(const std::string& arguments) const {
    const auto result = test::run(*this, "cukiln bundle -o k.bundle -Isrc/inc " + arguments);
    REQUIRE_MESSAGE(result.status == 0, result.err);
    fs::remove_all(root() / "src");
    fs::remove_all(root() / "cache");
  }
  [[nodiscard]] LoaderOptions deployed(bool with_nvrtc = false) const {
    return {.search_paths = {root()},
            .cache_dir = root() / "cache",
            .cuda_home = with_nvrtc ? fs::path() : root() / "no toolkit",
            .bundles = {root() / "k.bundle"}};
  }
  static int value(const std::string& ptx) { return test::Numbered::value(ptx); }
};

}  // namespace

TEST_CASE_FIXTURE(Shipping,
                  "a bundle needs no sources, NVRTC or folder, and launches are checked") {
  pack("src/a/k.cu --arch sm_80,sm_86 --kernel 't<2>' --constant 'N + 1'");
  write("k", "the program itself, which has the kernel's name");
  const Loader loader(deployed());
  auto& driver = fake::reset();
  const Module module = loader.load("k");
  module.kernel("k").launch({}, nullptr);
  CHECK(value(driver.work.back().image) == 5);
  CHECK(test::has(driver.work.back().image, ".target sm_86"));
  CHECK_ERROR(ArgumentError, module.kernel("k").launch({}, 1.0), "argument 1 (x)", "const float*");
  CHECK(module.kernel("t< 2 >"));
  CHECK(module.constant<int>("N + 1") == 6);
  CHECK(!module.refresh());
  CHECK(loader.load("./k.cu").native() == module.native());
  {
    const fake::Context older(1);
    module.kernel("k").launch({}, nullptr);
    CHECK(driver.work.back().image.starts_with("\177ELF"));
    CHECK(loader.compile("k", {.kernels = {"t<2>"}, .rebuild = Rebuild::never}).arch == "sm_80");
  }
  CHECK(!fs::exists(root() / "cache"));

  CHECK_ERROR(NotFoundError, loader.load("k", {.defines = {{"OTHER", 1}}}), "-DOTHER=1",
              "--sources");
  CHECK_ERROR(NotFoundError, loader.load("k", {.arch = "sm_75"}), "sm_75",
              "compute_86, sm_80, sm_86");
  CHECK_ERROR(NotFoundError, module.kernel("t<3>"), "--kernel 't<3>'");
  CHECK_ERROR(NotFoundError, module.constant<int>("N"), "--constant 'N'");
  CHECK_ERROR(NotFoundError, loader.load("typo"), "The bundles have k.cu");
}

TEST_CASE_FIXTURE(Shipping, "code that the device cannot run is not chosen") {
  pack("src/a/k.cu --arch sm_90a");
  CHECK(Loader(deployed()).compile("k").arch == "sm_90a");
  for (const int device : {1, 2}) {
    const fake::Context other(device);
    CHECK_ERROR(NotFoundError, Loader(deployed()).load("k"), "compute_90a, sm_90a");
  }
}

TEST_CASE_FIXTURE(Shipping, "with its sources, other defines and instances compile") {
  write("src/first.h", "#define FIRST 3");
  pack("src/a/k.cu --base src --arch sm_90 --sources -- -include src/first.h");
  const std::vector<std::string> flags{"-include", "src/first.h"};
  CHECK(Loader(deployed()).compile("a/k", {.flags = flags}).cached);
  CHECK_THROWS_AS(Loader(deployed()).compile("a/k"), SetupError);
  const Loader loader(deployed(true));
  const CompileOptions other{.defines = {{"OTHER", "FIRST"}}, .arch = "compute_90", .flags = flags};
  CHECK(value(loader.compile("a/k", other).image) == 3);
  CHECK(loader.compile("a/k", other).cached);
  CHECK(loader.load("a/k").kernel("t<7>"));
  CHECK(loader.load("a/k").constant<int>("N") == 5);
}

TEST_CASE_FIXTURE(Shipping, "a source on the search path wins") {
  pack("src/a/k.cu --arch compute_90");
  const test::Environment variable("CUKILN_BUNDLES", (root() / "k.bundle").c_str());
  const Loader loader(options());
  CHECK(value(loader.compile("k").image) == 5);
  write("k.cu", "__global__ void k() { asm volatile(\"// value 6\"); }");
  CHECK(value(loader.compile("k", {.arch = "compute_90"}).image) == 6);
  CHECK_THROWS_AS(Loader(deployed()).compile("k"), SetupError);
}

TEST_CASE_FIXTURE(Shipping, "linked files are packed as one, and one on the search path wins too") {
  write("src/main.cu", "extern __device__ int f(); __global__ void run(int* o) { *o = f(); }");
  write("src/part.cu",
        "#include \"n.h\"\n__device__ int f() { return N; } __global__ void old() {}");
  pack("src/main.cu --link src/part.cu --arch sm_90 --sources");
  CHECK(Loader(deployed()).load("main", {.link = {"part"}}).kernel("old"));
  const Loader loader(deployed(true));
  CHECK(loader.load("main", {.arch = "sm_80", .link = {"part"}}).kernel("old"));
  write("part.cu", "__device__ int f() { return 1; } __global__ void fresh() {}");
  CHECK(loader.load("main", {.link = {"part"}}).kernel("fresh"));
}

TEST_CASE_FIXTURE(Shipping, "the command refuses what would lose or confuse files") {
  write("src/k.cu", "");
  const auto fails = [&](const std::string& arguments, std::string_view message) {
    const auto result =
        test::run(*this, "cukiln bundle --arch sm_90 -Isrc/inc src/a/k.cu " + arguments);
    CHECK(result.status == 2);
    test::check_has(result.err, {message});
  };
  fails("src/k.cu -o out", "--base");
  fails("-o out --base src/inc", "not under the base");
  fails("-o out --arch 90", "is not a target");
  fails("-o out --constant NOTHING", "NOTHING");
  fails("-o src/n.h", "one of the sources");
  CHECK(test::read(root() / "src/n.h") == "#define N 5");
  CHECK(!fs::exists(root() / "out"));
}

TEST_CASE_FIXTURE(test::Scratch,
                  "a bundle that is missing, cut short or has any bit flipped says so") {
  const LoaderOptions options{.bundles = {root() / "k.bundle"}};
  CHECK_ERROR(NotFoundError, Loader(options).load("golden"), "no bundle", "k.bundle");
  const std::string whole = test::read(SOURCE_DIR "/tests/golden/v1.bundle");
  for (std::size_t at = 0; at < whole.size(); at += at < 64 ? 1 : 97) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    for (const std::string& bytes : {flipped, whole.substr(0, at)}) {
      write("k.bundle", bytes);
      CHECK_ERROR(SetupError, Loader(options).load("golden"), "k.bundle", "damaged");
    }
  }
}

TEST_CASE_FIXTURE(test::Scratch, "a bundle of version 1 opens whole") {
  const Loader loader({.cache_dir = root(), .bundles = {SOURCE_DIR "/tests/golden/v1.bundle"}});
  const CompileOptions options{.defines = {{"TILE", 4}}};
  const Compiled compiled = loader.compile("golden", options);
  CHECK(compiled.arch == "sm_90");
  CHECK(compiled.templates == std::vector<std::string>{"fill"});
  CHECK(test::signatures(compiled) ==
        std::vector<std::string>{"fill<short>(short*)",
                                 "phys::drift(bool, unsigned int, int, double, const Point&, "
                                 "Point, cukiln::View<Point>)"});
  const Module module = loader.load("golden", options);
  CHECK(module.constant<int>("TILE") == 4);
  CHECK_ERROR(ArgumentError, module.variable<int>("gain"), "float");
  Vector<Point> by(1);
  Vector<Point> points(1);
  const Kernel drift = module.kernel("phys::drift");
  drift.launch({}, true, 1, -1, 1, by, Point{}, points);
  CHECK_ERROR(ArgumentError, drift.launch({}, true, -1, -1, 1, by, Point{}, points),
              "argument 2 (n)");
  CHECK(fs::is_empty(root()));
  CHECK(loader.load("golden", {.defines = {{"TILE", 5}}}).constant<int>("TILE") == 5);
}
