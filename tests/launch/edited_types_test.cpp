// A header changes a type, and the host is not rebuilt. This program stands for that host, and a
// new Loader for its next run.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

using namespace cukiln;

// The host cannot see into these.
namespace edited {
class P {
  [[maybe_unused]] alignas(8) char bytes_[16];
};
enum class Mode { add, scale };
}  // namespace edited

namespace {

struct Edited : test::Project {
  fake::State& driver = fake::reset();
  int files = 0;

  void define(const std::string& text) const {
    write("types.h", "namespace edited {\n" + text + "\n}");
  }
  /// Of a file that this program has not met.
  test::fs::path first_run(const std::string& text, const std::string& param = "const edited::P*") {
    define(text);
    return write(std::to_string(++files) + ".cu",
                 "#include \"types.h\"\n__global__ void k(" + param + ") {}");
  }
  void run(const test::fs::path& file, const CompileOptions& with = {}) const {
    (void)Loader(options()).load(file, with).kernel<void(const edited::P*)>("k");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Edited, "an edit that changes what the bytes mean is refused") {
  for (const auto& forms : std::initializer_list<std::pair<const char*, const char*>>{
           {"class P { int n; float gain; double x; };",
            "class P { float gain; int n; double x; };"},
           {"class P { int a, b; double x; };", "class P { int b, a; double x; };"},
           {"struct B { int n; float gain; }; struct P : B { double x; };",
            "struct B { float gain; int n; }; struct P : B { double x; };"},
           {"struct P { union { int a; float b; }; double x; };",
            "struct P { union { long a; float b; }; double x; };"},
           {"struct P { unsigned a : 4, b : 28; double x; };",
            "struct P { unsigned a : 8, b : 24; double x; };"},
           {"struct P { double x; int n; };", "struct P { double x; int n; int added; };"},
           {"struct P { double x; int n, reserved; };", "struct P { double x; int n, flags; };"},
           {"enum M { add, scale }; struct P { M m; double x; };",
            "enum M { none, add, scale }; struct P { M m; double x; };"},
           {"using real = float; class P { real* a; double x; };",
            "using real = double; class P { real* a; double x; };"},
           {"constexpr int n = 3; class P { char a[n], b; double x; };",
            "constexpr int n = 4; class P { char a[n], b; double x; };"},
           {"constexpr int n() { return 3; } class P { char a[n()], b[8 - n()]; double x; };",
            "constexpr int n() { return 4; } class P { char a[n()], b[8 - n()]; double x; };"},
           {"template <class A, class B> class Of { A a; B b; }; class P { Of<float, int> v; "
            "double x; };",
            "template <class B, class A> class Of { A a; B b; }; class P { Of<float, int> v; "
            "double x; };"},
           {"template <class T> class Of { T a; int b; }; class P { Of<float> v; double x; };",
            "template <class T> class Of { int b; T a; }; class P { Of<float> v; double x; };"},
       }) {
    INFO(std::string(forms.second));
    const auto file = first_run(forms.first);
    run(file);
    define(forms.second);
    CHECK_ERROR(ArgumentError, run(file), "since this build of the program first used it", " was `",
                "Rebuild");
    define(forms.first);
    CHECK_NOTHROW(run(file));
  }
}

TEST_CASE_FIXTURE(Edited, "a harmless edit is accepted") {
  const auto file = first_run(
      "enum M { add, scale }; struct Other { int a; }; class P { M m; int n; double x; };");
  run(file);
  define(
      "enum M { add = 0, scale, last }; struct Other { long b; };\n"
      "struct P { /* mode */ M m; const int count = 2; int size() const; static int "
      "made;\nprivate: double x; };");
  CHECK_NOTHROW(run(file));
}

TEST_CASE_FIXTURE(Edited, "other options may define a type otherwise") {
  const auto file = first_run("class P { REAL* a; double x; };");
  run(file, {.defines = {{"REAL", "float"}}});
  CHECK_NOTHROW(run(file, {.defines = {{"REAL", "double"}}}));
}

TEST_CASE_FIXTURE(Edited, "an enum that is passed as it is, at a launch and at a reload") {
  const auto file = first_run("enum class Mode { add, scale };", "edited::Mode");
  Module module = loader.load(file);
  module.kernel("k").launch({}, edited::Mode::scale);
  define("enum class Mode { scale, add };");
  CHECK_ERROR(ArgumentError, module.refresh(), "edited::Mode::add was `0`, and is now `1`");
  CHECK_ERROR(ArgumentError, Loader(options()).load(file).kernel("k").launch({}, edited::Mode::add),
              "edited::Mode::scale was `1`");
}
