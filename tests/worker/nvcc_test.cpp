// What nvcc accepts. gpu/kernels_test.cpp runs the files of tests/kernels.

#include "harness/support.hpp"

using namespace cukiln;

namespace {

const test::fs::path kernels = SOURCE_DIR "/tests/kernels";

struct Files : test::Project {
  void accepts(const std::string& text, const CompileOptions& with = {}) const {
    INFO(text);
    CHECK(compile_text(text, with).log.empty());
  }
};

}  // namespace

TEST_CASE_FIXTURE(Files, "the standard headers, beside libcu++ in either order") {
  CHECK(compile(kernels / "std_c", {.standard = 11}).log.empty());
  CHECK(compile(kernels / "std_c",
                {.standard = 20, .flags = {"--device-int128"}, .nvcc_defaults = false})
            .log.empty());
  CHECK(compile(kernels / "std_cpp").log.empty());
  CHECK(compile(kernels / "std_cpp", {.defines = {{"LIBCUDACXX_FIRST"}}, .standard = 20})
            .log.empty());
}

TEST_CASE_FIXTURE(Files, "the C headers read no file, and the user's own win") {
  CHECK(compile_text("#include <cmath>\n#include <cstdint>\n#include <cstdio>\n#include <string.h>")
            .dependencies.size() == 1);
  write("inc/math.h", "#define MINE 1");
  write("inc/cstddef", "#error not for the stand-ins to include");
  accepts("#include <math.h>\n#include <cstdint>\nstatic_assert(MINE && M_PI > 3);",
          {.include_paths = {root() / "inc"}});
  accepts("#include <stdint.h>\n#include <math.h>", {.include_paths = {"/usr/include"}});
  CHECK_ERROR(CompileError, compile_text("#include <no_such_header>"), "no_such_header");
  CHECK_ERROR(CompileError, compile_text("#include <hrono.h>"), "hrono.h");
}

TEST_CASE_FIXTURE(Files, "host code in a shared header does no harm until a kernel uses it") {
  const std::string shared = R"(
    #include <fstream>
    #include <iostream>
    #include <map>
    #include <stdlib.h>
    #include <string>
    #include <thread>
    #include <vector>
    struct Mesh { std::vector<float> points; std::string name; std::map<int, int> ids; };
    inline void show(const Mesh& mesh) { std::cout << mesh.name << ' ' << mesh.points.size() << std::endl; }
    int roll() { return rand() % 6; }
  )";
  accepts(shared + "__global__ void k() {}");
  CHECK_ERROR(CompileError, compile_text(shared + "__global__ void k(int* o) { *o = roll(); }"),
              "rand", "on the host only");
  CHECK_ERROR(CompileError,
              compile_text(shared + "__global__ void k(int* o) { *o = std::vector<int>(3)[0]; }",
                           {.arch = "sm_90"}),
              "on the host only");
}

TEST_CASE_FIXTURE(Files, "what nvcc supplies unasked, unless that is turned off") {
  for (const std::string use :
       {"INFINITY + M_PI + INT_MAX", "uint(1) + int64_t(1)", "std::sqrt(2) + std::abs(1)",
        "std::max(1, 2) + std::numeric_limits<short>::max()", "RAND_MAX",
        "min(size_t(1), uint64_t(2)) + M_PI",
        "sizeof(char[__BYTE_ORDER__ != __ORDER_BIG_ENDIAN__ ? 1 : -1])", "twice(2)"}) {
    const std::string text =
        (use == "twice(2)" ? "constexpr int twice(int x) { return 2 * x; }\n" : "") +
        ("__global__ void k(float* o) { *o = " + use + "; }");
    accepts(text);
    CHECK_THROWS_AS(compile_text(text, {.nvcc_defaults = false}), CompileError);
  }
}

TEST_CASE_FIXTURE(Files, "files written for NVRTC keep their own definitions") {
  const std::string kernel = "\n__global__ void k(float* o) { *o = ";
  accepts(
      "#define INFINITY __int_as_float(0x7f800000)\n#define M_PI "
      "3.14159f\nstatic_assert(sizeof(M_PI) == 4);" +
      kernel + "INFINITY; }");
  accepts("typedef long int64_t; typedef unsigned long uint64_t; typedef unsigned uint;" + kernel +
          "int64_t(INT_MAX) + NAN; }");
  accepts("constexpr double M_PI = 3.14; enum { INT_MAX = 7 };" + kernel +
          "M_PI + INT_MAX + uint(1); }");
  accepts("struct uint { int i; };" + kernel + "uint{1}.i; }");
  accepts(
      "namespace std { __device__ float sqrt(float x) { return sqrtf(x); } typedef long int64_t; "
      "}" +
          kernel + "std::sqrt(*o); }",
      {.nvcc_defaults = false});
  accepts(
      "#include <string.h>\n__device__ int strlen(const char*) { return 1; }\n"
      "template <class T> __device__ T pow(T x, unsigned) { return x; } __device__ float "
      "lerp(float a, float, float) { return a; }" +
      kernel + "strlen(\"\") + pow(*o, 2u) + lerp(1, 2, 3); }");
  CHECK_ERROR(CompileError, compile_text("constexpr double M_PI = 3.14;" + kernel + "oops; }"),
              "\"oops\" is undefined");
}

TEST_CASE_FIXTURE(Files, "device code may not use a mutable host variable") {
  const std::string kernel = "\n__global__ void k(int* o) { *o = ";
  for (const auto& [declaration, use] : std::initializer_list<std::pair<const char*, const char*>>{
           {"int g = 1;", "g"},
           {"static int g[2];", "g[*o]"},
           {"namespace a { namespace { float g; } }", "a::g"},
           {"struct S { int i; } g;", "g.i"},
           {"const char* g = \"x\";", "*g"},
           {"#define MAKE(x) int x;\nMAKE(g)", "g"},
           {"#if 0\n__device__ int g;\n#else\nint g;\n#endif", "g"},
           {"#if 0\n__device__\n#endif\nint g;", "g"},
           {"enum { a, b } g = b;", "g"},
           {"static struct { int i; } g = {3};", "g.i"},
           {"template <class T> T g = 1;", "g<int>"},
           {"class S { static inline int g = 1; public: static int get() { return g; } };",
            "S::get()"},
           {"int g; int get() { return g; }", "get()"},
       }) {
    const std::string text = declaration + kernel + use + "; }";
    INFO(text);
    CHECK_ERROR(CompileError, compile_text(text, {.flags = {"-w"}}), "g", "is a host variable");
  }
  accepts(
      "#define SHARED __device__\nSHARED int a; __constant__ int b[2]; const int c[2] = {1, 2}; "
      "int unused;\n"
      "template <class T> __device__ T d; struct S { static constexpr int e[2] = {1, 2}; };\n"
      "#if 1\n__managed__ int f;\n#else\nint f;\n#endif\n__device__ int next() { static int n; "
      "return ++n; }" +
      kernel + "a + b[*o] + c[*o] + d<int> + S::e[*o] + f + next(); }");
}

TEST_CASE_FIXTURE(Files, "nvcc's flags are translated, dropped or refused") {
  write("system/n.h", "#define N 1");
  const auto compiled = compile_text(
      "#include <n.h>\nstatic_assert(N + FORCED == 3 && __CUDA_ARCH__ == 800);\n__global__ void "
      "k() { int unused; }",
      {.flags = {"-O3",
                 "-g",
                 "-isystem",
                 root() / "system",
                 "--expt-relaxed-constexpr",
                 "--extended-lambda",
                 "-Xcompiler",
                 "-fPIC,-Wall",
                 "-gencode",
                 "arch=compute_80,code=[sm_80,compute_80]",
                 "-include",
                 write("forced.h", "#define FORCED 2"),
                 "-m64",
                 "-lcudart",
                 "-ccbin=g++",
                 "-rdc=true",
                 "-Xptxas",
                 "-O2,-warn-spills",
                 "-maxrregcount",
                 "32",
                 "-Xcudafe",
                 "--diag_suppress=177",
                 "-std=gnu++17"}});
  CHECK(compiled.arch == "sm_80");
  CHECK(compiled.log.empty());
  CHECK(compile_text("", {.flags = {"-gencode=arch=compute_80,code=sm_80",
                                    "-gencode=arch=compute_90,code=sm_90"}})
            .arch == "compute_90");
  accepts("static_assert(A + B + F(1, 2) == 6 && sizeof(S) == 4);",
          {.flags = {"-DA=1,B=2,F(x,y)=x+y", "-DS=\"a,b\"", "-m", "64"}});
  accepts("#include <cuda/std/climits>\n__global__ void k(int*) {}",
          {.flags = {"-Werror", "all-warnings"}});
  CHECK_ERROR(
      CompileError,
      compile_text("__global__ void k() { int unused; }", {.flags = {"-Werror=all-warnings"}}),
      "unused");
  CHECK_ERROR(ArgumentError, compile_text("", {.flags = {"-m32"}}), "-m32 cannot be honoured");
  CHECK_ERROR(ArgumentError, compile_text("", {.flags = {"-Xcompiler=-Wall,-DX=1"}}),
              "-DX=1 cannot be honoured");
}

TEST_CASE_FIXTURE(Files, "a byte-order mark is skipped in any file, and UTF-16 is named") {
  write("marked.h", "\xEF\xBB\xBF#pragma once\r\n#define ONE \\\r\n 1\r\n");
  accepts("\xEF\xBB\xBF#include \"marked.h\"\r\nstatic_assert(ONE == 1);");
  const std::string little("#\0i\0f\0", 6);
  for (const std::string& wide : {"\xFF\xFE" + little, little, '\0' + little}) {
    write("wide.h", wide);
    CHECK_ERROR(CompileError, compile_text("#include \"wide.h\""), "wide.h is encoded as UTF-16");
    CHECK_ERROR(CompileError, compile_text(wide), "text.cu is encoded as UTF-16");
  }
}
