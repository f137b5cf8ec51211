// A user's names, macros and folders are the user's, whatever cukiln and the toolkit have.

#include "harness/cases.hpp"
#include "toolchain/toolchain.hpp"

using namespace cukiln;

namespace {

struct OwnNames : test::Project {
  double value(const std::string& before, const std::string& expression,
               const CompileOptions& with = {}) const {
    INFO(before);
    const Compiled compiled =
        compile_text(before + "\n__global__ void k(int* o) { *o = " + expression + "; }", with);
    CHECK_MESSAGE(compiled.log.empty(), compiled.log);
    return test::stored_constant(compiled);
  }
};

}  // namespace

TEST_CASE_FIXTURE(OwnNames, "a macro does not reach the stand-ins, and is whole after them" *
                                doctest::test_suite("slow")) {
  const std::string macros =
      "#define ok(call) ((call) == 0)\n#define _T(x) x\n#define View 4\n#define fill 5\n"
      "#ifdef LEAP\n#define year 366\n#else\n#define year 365\n#endif\n"
      "#if 0\n#define month 1\n#endif\n";
  const std::string headers =
      "#include <chrono>\n#include <tuple>\n#ifdef month\n#error\n#endif\nstruct P { int a; };"
      "__global__ void takes(P) {}";
  CHECK(value(macros + headers, "_T(year) + ok(0) + View + fill + day",
              {.defines = {{"day", 10}}}) == 385);
  CHECK(value(macros + headers, "year", {.defines = {{"LEAP"}}, .nvcc_defaults = false}) == 366);
  CHECK(value("#define T 2\n#include <cukiln/device/view.hpp>", "T * sizeof(cukiln::View<int>)") ==
        32);
}

TEST_CASE_FIXTURE(OwnNames, "a macro of a keyword leaves the signatures right") {
  const Compiled compiled = compile_text(
      "#define double float\n#define __restrict\n__global__ void k(double* __restrict__ x) {}");
  CHECK(test::signatures(compiled) == std::vector<std::string>{"k(float*)"});
  CHECK(compiled.kernels.at(0).params.at(0).name == "x");
}

TEST_CASE_FIXTURE(OwnNames, "cuda and nv may be the user's names" * doctest::test_suite("slow")) {
  CHECK(value("#include <limits>\nconstexpr int cuda = 1, nv = 2;",
              "cuda + nv + std::numeric_limits<short>::digits") == 18);
  // libcu++'s tuple would compile here too, with its members in the other order.
  CHECK(value("#include <tuple>\nnamespace cuda { using Pair = std::tuple<int, int>; }",
              "std::is_same_v<cuda::Pair, std::tuple<int, int>>") == 1);
  // As under nvcc, a file that asks for libcu++ gets it.
  CHECK(value("#include <tuple>\n#include <cuda/std/tuple>\n"
              "namespace cuda { using Pair = std::tuple<int, int>; }",
              "std::is_same_v<cuda::Pair, cuda::std::tuple<int, int>>") == 1);
  // Neither a line that is not reached nor the user's own folder is libcu++'s.
  write("cuda/util.h", "");
  CHECK(value("#include <tuple>\n#include <cuda/util.h>\n#ifdef NEVER\n#include "
              "<cuda/std/tuple>\n#endif\n"
              "namespace cuda { using Pair = std::tuple<int, int>; }",
              "std::is_same_v<cuda::Pair, std::tuple<int, int>>",
              {.include_paths = {root()}}) == 1);
  CHECK(value("constexpr int cukiln = 3;\nstruct P { int a; };\n__global__ void takes(P) {}",
              "cukiln") == 3);
  const Module module =
      load("#include <utility>\nnamespace cuda { __global__ void k(std::pair<int, float>) {} }");
  CHECK(module.kernel<void(std::pair<int, float>)>("cuda::k"));
}

TEST_CASE_FIXTURE(OwnNames, "a using-directive brings no name that the host's header lacks") {
  CHECK(value("#include <iostream>\n#include <type_traits>\nusing namespace std;\n"
              "struct queue { int n; };\nconstexpr int list = 2, is_constant_evaluated = 3;",
              "queue{1}.n + list + is_constant_evaluated") == 6);
}

TEST_CASE_FIXTURE(OwnNames, "a variable is the user's whatever it is called") {
  const Module module = load(R"(
    #include <curand_kernel.h>
    #include <cuda/std/tuple>
    #define SIZE_OF(what) what##Size
    namespace cuda { __device__ int total, SIZE_OF(grid); }
    namespace nv { __device__ int total; }
    __device__ int SIZE_OF(block), __Table;
    __global__ void k(curandState* s, int n) {
      curand_init(n, n, n, s);
      cuda::total += n, cuda::SIZE_OF(grid) += n, nv::total += n, SIZE_OF(block) += n, __Table += n;
    })");
  for (const char* name : {"cuda::total", "cuda::gridSize", "nv::total", "blockSize", "__Table"})
    CHECK_NOTHROW((void)module.variable<int>(name));
  try {
    (void)module.variable<unsigned>("precalc_xorwow_matrix");
    FAIL("the toolkit's variable is listed");
  } catch (const NotFoundError& error) {
    CHECK(!test::has(error.what(), "mrg32k3a"));
    CHECK(!test::has(error.what(), "std::"));
  }
}

TEST_CASE_FIXTURE(OwnNames, "a file means the same in any folder") {
  const std::string real =
      "#ifdef __linux__\ntypedef double real;\n#else\ntypedef float real;\n#endif\n";
  const std::string kernel = "__global__ void k(real* p) { int unused; }";
  for (const std::string folder : {"cuda/__generated__", "nv/targets", "cuda/std", "Eigen/src"}) {
    INFO(folder);
    write(folder + "/real.h", real + kernel);
    for (const auto& file : {write(folder + "/k.cu", "#include \"real.h\"\n// " + folder),
                             write("k.cu", "#include \"" + folder + "/real.h\"")}) {
      const Compiled compiled = compile(file);
      CHECK(test::signatures(compiled) == std::vector<std::string>{"k(double*)"});
      test::check_has(compiled.log, {"unused"});
    }
  }
}

TEST_CASE_FIXTURE(OwnNames, "a copy of a library is known by its own file, which the cache minds") {
  write("third/Eigen/src/noisy.h", "__global__ void k() { int unused; }");
  write("k.cu", "#include \"third/Eigen/src/noisy.h\"");
  test::check_has(compile("k").log, {"unused"});
  write("third/Eigen/src/Core/util/Macros.h", "");
  CHECK(compile("k").log.empty());
}

TEST_CASE_FIXTURE(OwnNames, "a project's own copy of CCCL is read as the toolkit's is") {
  const test::fs::path cccl = detail::ToolchainFinder({}).get().include_dirs.front();
  if (!test::fs::exists(cccl / "cub/detail/launcher")) {
    MESSAGE("the toolkit's CCCL is too old to be known in a copy");
    return;
  }
  for (const auto& [part, place] :
       {std::pair("cuda", "third/libcudacxx/include"), std::pair("cub", "third/cub"),
        std::pair("thrust", "third/thrust")}) {
    test::fs::create_directories(root() / place);
    test::fs::copy(cccl / part, root() / place / part, test::fs::copy_options::recursive);
  }
  write("k.cu", R"(#include <cub/cub.cuh>
    #include <thrust/complex.h>
    #include <thrust/device_vector.h>
    __global__ void k(float* x) {
      *x = cub::BlockReduce<float, 64>().Sum(abs(thrust::complex<float>(x[threadIdx.x], 1)));
    }
    int main() { thrust::device_vector<float> x(64); k<<<1, 64>>>(x.data().get()); })");
  const Compiled compiled =
      compile("k", {.include_paths = {root() / "third/libcudacxx/include", root() / "third/cub",
                                      root() / "third/thrust"},
                    .arch = "sm_90",
                    .skip_host_code = true});
  CHECK(test::signatures(compiled) == std::vector<std::string>{"k(float*)"});
  CHECK(std::ranges::count(compiled.dependencies,
                           root() / "third/cub/cub/block/block_reduce.cuh") == 1);
}
