#include "options/options.hpp"

#include "harness/support.hpp"

#include <limits>

using namespace cukiln;

namespace {

detail::Job job_for(const CompileOptions& options) {
  detail::Job job;
  detail::apply_options(options, job);
  return job;
}

}  // namespace

TEST_CASE("options and flags that say the same have one form") {
  const auto members = job_for({.defines = {{"B", 2}, {"A"}},
                                .include_paths = {"/x/", "/y"},
                                .arch = "sm_80",
                                .standard = 20,
                                .fast_math = true});
  const auto flags =
      job_for({.flags = {"-DA", "-D", "B=1", "-DB=2", "-I/x", "--include-path=/./y", "-I", "/x",
                         "-arch", "sm_80", "-std=c++20", "-use_fast_math"}});
  CHECK(members.settings.flags == flags.settings.flags);
  CHECK(members.include_dirs == flags.include_dirs);
  CHECK(members.arch == flags.arch);
}

TEST_CASE("text that would escape its place is refused") {
  CHECK_ERROR(ArgumentError, job_for({.defines = {{"A B", "1"}}}), "not the name of a macro");
  CHECK_ERROR(ArgumentError, job_for({.defines = {{"A", "1\n#include <x>"}}}), "one line");
  CHECK_ERROR(ArgumentError, job_for({.kernels = {"f<int>); int x = (1"}}), "one expression");
  CHECK_ERROR(ArgumentError, job_for({.arch = "hopper"}), "sm_90");
  CHECK_ERROR(ArgumentError, Define("A", std::numeric_limits<double>::infinity()), "inf");
  CHECK_ERROR(ArgumentError, job_for({.standard = 98}), "c++17");
  CHECK_ERROR(ArgumentError, job_for({.flags = {"-I"}}), "needs a value");
  CHECK_ERROR(ArgumentError, job_for({.flags = {"--pch"}}), "stale");
}

TEST_CASE_FIXTURE(test::Project, "a define keeps its type and exact value") {
  const auto compiled = compile_text(R"(
    static_assert(sizeof(F) == 4 && F == 0.1f && sizeof(D) == 8 && D == 1.0 / 3 && WHOLE / 4 == 0.5);
    static_assert(1 - NEGATIVE == 6 && FLAG == 1  && TWICE(2) == 4 && sizeof(TEXT) == 5);
    __global__ void k(TYPE) {})",
                                     {.defines = {{"F", 0.1F},
                                                  {"D", 1.0 / 3},
                                                  {"WHOLE", 2.0},
                                                  {"NEGATIVE", -5},
                                                  {"FLAG"},
                                                  {"TYPE", "unsigned char"},

                                                  {"TWICE(x)", "(2 * (x))"},
                                                  {"TEXT", "\"a, b\""}}});
  CHECK(test::signature(compiled.kernels.at(0)) == "k(unsigned char)");
}

TEST_CASE_FIXTURE(test::Project, "each option reaches the compiler") {
  const std::string text = "__global__ void k(float* x) { *x = sinf(*x); }";
  CHECK(!test::has(compile_text(text).image, "sin.approx"));
  CHECK(test::has(compile_text(text, {.fast_math = true}).image, "sin.approx"));
  CHECK(test::has(compile_text(text, {.line_info = true}).image, ".loc\t"));
  CHECK(compile_text(text, {.arch = "sm_90"}).image.starts_with("\177ELF"));
  CHECK(compile_text("static_assert(__cplusplus == 202002);", {.standard = 20}).kernels.empty());
  CHECK(test::has(compile_text("__global__ void k(float* x) { *x = *x * x[1] + 1; }",
                               {.flags = {"--fmad=false"}})
                      .image,
                  "mul.rn"));
  CHECK_ERROR(ArgumentError, compile_text(text, {.flags = {"--no-such-flag"}}), "--no-such-flag");
  CHECK_ERROR(ArgumentError, compile_text(text, {.arch = "sm_11"}), "no target sm_11", "sm_80, ");
}
