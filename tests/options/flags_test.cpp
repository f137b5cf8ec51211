#include "harness/support.hpp"
#include "options/gencode.hpp"
#include "options/options.hpp"

using namespace cukiln;

namespace {

struct ReadFlags {
  ReadFlags(std::initializer_list<std::string> flags)
      : warnings(detail::join(detail::apply_options({.flags = flags}, job), "\n")) {}

  /// Those after the standard, and then the macros.
  [[nodiscard]] std::string words() const {
    std::vector all(job.settings.flags.begin() + 1, job.settings.flags.end());
    all.insert(all.end(), job.settings.macros.begin(), job.settings.macros.end());
    return detail::join(all, "|");
  }

  detail::Job job;
  std::string warnings;
};

std::string quiet_words(std::initializer_list<std::string> flags) {
  const ReadFlags read(flags);
  CHECK(read.warnings == "");
  return read.words();
}

}  // namespace

TEST_CASE("several flags in one string are split as by a shell") {
  CHECK(quiet_words({"-O3 -DTILE=64"}) == "-DTILE=64|__OPTIMIZE__=1");
  CHECK(quiet_words({" -lineinfo\t-DTILE=64\n"}) == "--generate-line-info|-DTILE=64");
  CHECK(quiet_words({"-DA=1 -DB=2"}) == "-DA=1|-DB=2");
  CHECK(quiet_words({"-DA -G"}) == "-DA=1|--device-debug");
  CHECK(quiet_words({"-D A=1'000 -U B"}) == "-DA=1'000|-UB");
  CHECK(quiet_words({R"(-g -DA='a -G' "-DB=\"b\"" -DC=c\ d)"}) == R"(-DA=a -G|-DB="b"|-DC=c d)");
  CHECK(quiet_words({"-DNOTE=a b -lineinfo"}) == "--generate-line-info|-DNOTE=a b");
  CHECK(quiet_words({"-L/usr/lib -lm -DA"}) == "-DA=1");
  CHECK(quiet_words({"-Xcompiler -Wall -use_fast_math"}) == "--use_fast_math");
  CHECK(quiet_words({"-g -maxrregcount", "32", ""}) == "--maxrregcount=32");
  CHECK(ReadFlags{"-I'/a b' -I/c"}.job.include_dirs == std::vector<std::string>{"/a b", "/c"});
  CHECK_ERROR(ArgumentError, ReadFlags{"-lineinfo stray"}, "\"stray\" is not a flag");
  CHECK(quiet_words({"-Xptxas -v -DA=2"}) == "-DA=2|--ptxas-options=-v");
}

TEST_CASE("one flag whose value has spaces stays whole") {
  CHECK(quiet_words({"-DNOTE=a b"}) == "-DNOTE=a b");
  CHECK(quiet_words({"-DX=a -b"}) == "-DX=a -b");
  CHECK_ERROR(ArgumentError, ReadFlags{"-DX=n -t * 2"}, "\"2\" is not a flag");
  CHECK_ERROR(ArgumentError, ReadFlags{"-DNOTE=use -O3 here"}, "\"here\" is not a flag");
  CHECK(quiet_words({"-DF(a, b)=a - b"}) == "-DF(a, b)=a - b");
  CHECK(quiet_words({"-DS=\"a -DB=2\""}) == "-DS=\"a -DB=2\"");
  CHECK(quiet_words({"-D", "A=1 -DB"}) == "-DA=1 -DB");
  CHECK(quiet_words({"-Xptxas -v -O2"}) == "--ptxas-options=-v|--ptxas-options=-O2");
  CHECK(quiet_words({"-Xptxas", "-v -O2"}) == quiet_words({"-Xptxas '-v -O2'"}));
  for (const char* flag : {"-I/my folder", "-isystem /my folder", "-I \"/my folder\""})
    CHECK(ReadFlags{flag}.job.include_dirs == std::vector<std::string>{"/my folder"});

  const ReadFlags either{"-DX=n -len"};
  CHECK(either.words() == "-DX=n -len");
  test::check_has(either.warnings, {"-len is taken as part of the value"});
}

TEST_CASE("a flag that has no effect is named, unless it is for host code") {
  for (const char* flag : {"-lineinf", "-line-info", "-lineinfo=1", "-ltoo", "-ltoir", "-Ofast",
                           "-Oops", "-m=32", "-keep", "-src-in-ptx", "-std=c++03", "-Werror"}) {
    test::check_has(ReadFlags{flag}.warnings, {flag == std::string("-m=32") ? "-m 32" : flag});
  }
  test::check_has(ReadFlags{"-Xcompiler=-Wall,-march=native"}.warnings, {"-march=native"});
  test::check_has(ReadFlags{"-forward-unknown-opts", "-fopenmp"}.warnings, {"-fopenmp"});
  test::check_has(ReadFlags{"-Werror=format"}.warnings, {"-Werror format"});
  CHECK(ReadFlags{"-Werror", "-DA"}.words() == "-DA=1");
  CHECK(quiet_words({"-lcudart -lm -ldl -lrt -ltbb -lcudadevrt -L/lib -O 0 -link -x cu -t 4",
                     "-Xcompiler=-Wall,-Werror,-fvisibility=hidden", "-Xnvlink=-Werror"}) == "");
  CHECK_ERROR(ArgumentError, ReadFlags{"-m 32"}, "64-bit");
  CHECK_ERROR(ArgumentError, ReadFlags{"-run -g"}, "-run cannot be honoured");
  CHECK(quiet_words({"--compiler-options", "'-pthread'", "-ltinfo", "-lio"}) == "_REENTRANT=1");
  test::check_has(ReadFlags{"-rdc=yes"}.warnings, {"true, false"});
}

TEST_CASE_FIXTURE(test::Project, "a flag is refused wherever it stands in a string") {
  for (const char* flag :
       {"-march=native", "-o k.o", "-m 32", "-Xcompiler -DX", "-Xcudafe --odd"}) {
    INFO(flag);
    CHECK_THROWS_AS(compile_text("", {.flags = {flag}}), ArgumentError);
    CHECK_THROWS_AS(compile_text("", {.flags = {std::string("-O0 ") + flag}}), ArgumentError);
  }
}

TEST_CASE("a macro of the user's wins over a flag's, and the last flag over an earlier") {
  CHECK(quiet_words({"-dc -O2 -U__CUDACC_RDC__ -O0"}) == "-U__CUDACC_RDC__");
  CHECK(quiet_words({"-rdc=true -rdc=false"}) == "");
}

TEST_CASE("-gencode keeps the suffix of the code that fits") {
  CHECK(ReadFlags{"-gencode arch=compute_100f,code=sm_100"}.job.arch == "sm_100f");
  CHECK(ReadFlags{"-code=sm_100", "-arch=compute_100f"}.job.arch == "sm_100f");
  CHECK(ReadFlags{"-gencode", "code=\"sm_90a,compute_90a\",arch=compute_90a"}.job.arch == "sm_90a");
  test::check_has(ReadFlags{"-gencode=arch=compute_80,code=sm_86"}.warnings, {"__CUDA_ARCH__"});

  const ReadFlags several{
      "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a",
      "-gencode arch=compute_90,code=compute_90", "-gencode arch=compute_100f,code=sm_100"};
  CHECK(several.job.arch.empty());
  for (const auto& [wanted, built] :
       std::map<std::string, std::string>{{"sm_80", "sm_80"},
                                          {"sm_86", "sm_86"},
                                          {"sm_90", "sm_90a"},
                                          {"compute_90", "compute_90"},
                                          {"sm_103", "sm_100f"},
                                          {"sm_100a", "sm_100a"},
                                          {"sm_120", "sm_120"}}) {
    CHECK(detail::fitting_target(wanted, several.job.generated) == built);
  }
}

TEST_CASE_FIXTURE(test::Project, "the target is the one that -gencode has for it, or a warning") {
  const std::string both =
      "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a";
  const Compiled of_device = loader.compile(write("k.cu", ""), {.flags = {both}});
  CHECK(of_device.arch == "sm_90a");
  CHECK(of_device.log.empty());
  CHECK(compile("k", {.arch = "sm_90", .flags = {"-gencode arch=compute_90a,code=compute_90a"}})
            .arch == "sm_90a");
  test::check_has(compile("k", {.arch = "sm_86", .flags = {both}}).log, {"-gencode", "sm_86"});
}

TEST_CASE_FIXTURE(test::Project, "a warning about a flag shows on a hit, and is no error") {
  const CompileOptions options{
      .flags = {"-lineinf -Xptxas -O0 -Xcudafe --diag_suppress=no_such -Werror all-warnings"}};
  for (const bool cached : {false, true}) {
    const Compiled compiled = compile_text("__global__ void k() {}", options);
    CHECK(compiled.cached == cached);
    CHECK(compiled.diagnostics.size() == 3);
    test::check_has(compiled.log,
                    {"warning: the flag -lineinf", "-Xptxas -O0 has no effect", "no_such"});
  }
}

TEST_CASE_FIXTURE(test::Project, "each kind of message can be a warning, an error or hidden") {
  const auto with = [&](const std::string& flags) {
    return compile_text(R"(
      struct S { int a, b; __device__ S() : b(1), a(2) {} };
      [[deprecated]] __device__ void old() {}
      __global__ void k(S* s) { int unused; *s = S(); old(); })",
                        {.arch = "sm_90", .flags = {flags}});
  };
  const std::string hide =
      "-Wno-deprecated-declarations -Xcudafe --diag_suppress=declared_but_not_referenced";
  CHECK(with(hide + " -Werror=all-warnings,cross-execution-space-call,default-stream-launch").log ==
        "");
  test::check_has(with("-Wreorder").log, {"will be done before"});
  CHECK_ERROR(CompileError, with("-Werror reorder"), "will be done before");
  CHECK_ERROR(CompileError, with("--Werror=deprecated-declarations"), "deprecated");
  CHECK_ERROR(CompileError, with("-Werror missing-launch-bounds"), "__launch_bounds__");
  CHECK_ERROR(CompileError, with("-Xcudafe --diag_error=177"), "unused");
  CHECK_ERROR(CompileError, with("-maxrregcount 8 -Xptxas -Werror"), "register count");
  CHECK(compile_text("__global__ void __launch_bounds__(32) k() { int unused; }",
                     {.flags = {"-Werror missing-launch-bounds,reorder"}})
            .diagnostics.size() == 1);
}

TEST_CASE_FIXTURE(test::Project, "-maxrregcount is written into PTX kernels that have no limit") {
  write("k.cu", R"(__global__ void bare() {}
                   __global__ void __maxnreg__(48) own() {}
                   __global__ void __launch_bounds__(64) bounded() {})");
  write("other.cu", "");
  CompileOptions options{.flags = {"-maxrregcount=32"}};
  SUBCASE("alone") {}
  SUBCASE("linked") { options.link = {"other"}; }
  const std::string ptx = compile("k", options).image;
  test::check_has(ptx, {"_Z4barev()\n.maxnreg 32\n{", ".maxnreg 48"});
  CHECK(ptx.find(".maxnreg 32") == ptx.rfind(".maxnreg 32"));
}

TEST_CASE_FIXTURE(test::Project, "flags that NVRTC has, or its front end, reach it") {
  const std::string deep =
      "template <int N> struct D { enum { n = D<N - 1>::n }; };\n"
      "template <> struct D<0> { enum { n }; };\nstatic_assert(D<600>::n == 0);";
  CHECK_ERROR(CompileError, compile_text(deep), "recursion");
  CHECK_NOTHROW(compile_text(deep, {.flags = {"-ftemplate-depth", "700"}}));
  CHECK_NOTHROW(compile_text("", {.flags = {"-Ofc", "max", "--modify-stack-limit", "false"}}));
  try {
    compile_text("static_assert(__cplusplus > 202002);", {.standard = 23});
  } catch (const ArgumentError& error) {
    test::check_has(error.what(), {"lacks -std=c++23"});
  }
}
