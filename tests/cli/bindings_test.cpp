#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "shapes_kernels.hpp"

using namespace cukiln;

namespace {

template <class... Args>
concept Movable = requires(const shapes_kernels& kernels, Args&... args) {
  kernels.move({}, args...);
};

static_assert(Movable<Vector<Point>, Point, long, int>);
static_assert(!Movable<Vector<float>, Point, int, int>);
static_assert(!Movable<const Vector<Point>, Point, int, int>);
static_assert(!Movable<Vector<Point>, Point, double, int>);
static_assert(!Movable<Vector<Point>, Point, int>);

}  // namespace

TEST_CASE_FIXTURE(test::Scratch,
                  "generated functions load the file with its options and launch its kernels") {
  auto& driver = fake::reset();
  const shapes_kernels kernels(
      Loader({.search_paths = {SOURCE_DIR "/tests/bindings"}, .cache_dir = root()}));
  Vector<Point> points(2);
  kernels.move({}, points, Point{}, 1, 2);
  CHECK(driver.work.back().name == "move");
  CHECK_ERROR(ArgumentError, kernels.move({}, points, Point{}, 70000, 2), "70000", "short");
  kernels.phys_drift({}, nullptr);
  kernels.twin_int({}, Vector<int>(1));
  CHECK(driver.work.back().name == "_Z4twinPi");
  kernels.scale_float_4({}, Buffer<float>(1));
  CHECK(driver.work.back().name == "_Z5scaleIfLi4EEvPT_");
}

TEST_CASE_FIXTURE(test::Scratch, "odd names stay text, and failures have their status") {
  write("3 d.cu", "__global__ void k() {}");
  write("bad.cu", "oops");
  test::check_has(test::run(*this, "cukiln bindings '3 d.cu' '-DA=\"\\n\"'").out,
                  {"struct k3_d_kernels", R"("\042\134n\042")"});
  CHECK(test::run(*this, "cukiln bindings bad.cu").status == 1);
  CHECK(test::run(*this, "cukiln bindings '3 d.cu' --name 'a; b'").status == 2);
}

TEST_CASE_FIXTURE(test::Scratch, "a depfile escapes what Make would take for syntax") {
  write("a:b #$/k.cu", "__global__ void k() {}");
  write("k.d", "k\\:1.hpp: old.cu\n");
  CHECK(test::run(*this, "cukiln bindings a*/k.cu -o k:1.hpp --depfile k.d").status == 0);
  test::check_has(test::read(root() / "k.d"), {R"(k\:1.hpp: )", R"(/a\:b\ \#$$/k.cu)"});
}

TEST_CASE_FIXTURE(test::Scratch, "two kernels never compete for one function's name") {
  write("shift.cu", "template <int> __global__ void shift() {}");
  test::check_has(
      test::run(*this, "cukiln bindings shift.cu --kernel 'shift<1>' --kernel 'shift<-1>'").out,
      {"void shift_1(", "void shift_minus_1("});
  write("clash.cu", "namespace md { __global__ void step() {} } __global__ void md_step() {}");
  test::check_has(test::run(*this, "cukiln bindings clash.cu").err,
                  {"md_step, which is already taken"});
}

TEST_CASE_FIXTURE(test::Scratch,
                  "bindings compile whatever kernels, parameters and types are called") {
  write("types.hpp",
        "struct Point { int x; }; struct module { int y; }; enum config { on };\n"
        "template <class T, config C> struct loader { T t; };");
  write("k.cu", R"(
#include <complex>
#include "types.hpp"
__global__ void k(int concept, int* errno, int EOF_, float defined, int stdin, int requires) {}
namespace dynamic { __global__ void cast() {} }
namespace of { __global__ void Point(::Point Point, const ::Point* next) {} }
__global__ void Point(struct Point p) {}
__global__ void co_await(module module, config config, loader<struct Point, on>* loader) {}
__global__ void offsetof_(int cukiln, int std, std::complex<float>* z, int* __restrict__* rows) {}
__global__ void stdout(int, int argument1) {}
__global__ void k_kernel() {}
__global__ void k_kernels() {})");
  write("main.cpp", R"(
#include <cerrno>
#include <cstdio>
#include "k.hpp"
void use(const k_kernels& all) {
  all.k({}, 1, NULL, errno, EOF, 0, 0);
  all.dynamic_cast_({});
  all.Point({}, Point{});
  all.co_await_({}, module{}, on, nullptr);
  all.k_kernel({});
  all.k_kernels_({});
})");
  const test::Run made = test::run(*this, "cukiln bindings k.cu --header types.hpp -o k.hpp");
  REQUIRE_MESSAGE(made.status == 0, made.err);
  const test::Run built =
      test::run(*this, CXX " -std=c++20 -Wall -Wextra -Werror -fsyntax-only -I'" SOURCE_DIR
                           "/include' main.cpp");
  CHECK_MESSAGE(built.status == 0, built.err);

  write("odd.cu", "struct concept; __global__ void k(concept*) {}");
  test::check_has(test::run(*this, "cukiln bindings odd.cu").err, {"concept is a keyword"});
}

TEST_CASE_FIXTURE(test::Scratch, "paths in the flags of bindings do not depend on where they run") {
  write("a,b/inc/v.h", "");
  write("a,b/sys/w.h", "");
  write("a,b/first.h", "");
  write("a,b/k.cu", "#include <v.h>\n#include <w.h>\n__global__ void k() {}");
  const test::Run made = test::run(
      *this, "cd a,b && cukiln bindings k.cu -- '-DA=1 -Iinc' -isystem sys -O3 -include first.h");
  REQUIRE_MESSAGE(made.status == 0, made.err);
  test::check_has(made.out, {R"("--define-macro=A=1", "--include-path", "/)",
                             R"(/a\134,b/inc", "--system-include", "/)",
                             R"(/a\134,b/sys", "-O3", "--pre-include", "/)", "b/first.h\"}"});
}
