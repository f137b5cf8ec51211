#include "harness/programs.hpp"

using test::Programs;

// tests/oracle/programs_test.cpp holds these traces to nvcc.
TEST_CASE_FIXTURE(Programs, "each launch reaches its kernel with its arguments") {
  const std::string source = test::programs_folder + std::string("launches.cu");
  CHECK(built_and_traced(source + " -O3 -Xcompiler -fno-inline,-fPIC,-Wall,-Werror") ==
        test::expected_trace("launches"));
}

TEST_CASE_FIXTURE(Programs, "the runtime knows each variable, with no sources and no NVRTC") {
  for (const char* name : {"variables.cu", "check.cuh"})
    must(std::string("cp ") + test::programs_folder + name + " .");
  CHECK(built_and_traced("variables.cu -g") == test::expected_trace("variables"));
  must("rm -r variables.cu check.cuh cache");
  CHECK(trace("CUKILN_CUDA_HOME=/proc/none ./a.out") == test::expected_trace("variables"));
}

TEST_CASE_FIXTURE(Programs, "a lambda carries what it captures, and nothing that it only hides") {
  const std::string lines =
      built_and_traced(test::programs_folder + std::string("lambdas.cu --extended-lambda"));
  test::check_has(lines,
                  {" 00000010000000000000000500000001\n", " 00000010000000000000000600000001\n",
                   "float, 2> > <<<", "000000030000000200000001\n", "\n3 1\nerror 0\n"});
}

TEST_CASE_FIXTURE(Programs, "two sources each have their own variables and instances") {
  write("both.cuh",
        "__constant__ int c; template <class T> __global__ void k(T* x) { asm(MARK); *x = c; }");
  write("a.cu", R"(#define MARK "// mark 1"
#include "both.cuh"
void b();
int main() { k<int><<<1, 1>>>(nullptr); b(); })");
  write("b.cu", R"(#define MARK "// mark 2"
#include "both.cuh"
void b() { k<int><<<1, 1>>>(nullptr); })");
  must(std::string("cukiln-cc -arch=compute_90 -static-global-template-stub=true a.cu b.cu") +
       test::with_fake_runtime);
  test::check_has(trace(), {" mark 1\n", " mark 2\n"});
}

TEST_CASE_FIXTURE(Programs, "a function runs where any of its declarations says") {
  write("main.cu", R"(#include <sys/stat.h>
#include <cstdio>
using Real = float;
namespace n {
template <class T> struct Lane { __device__ int get(T) const; int get(T); using Id = int; Id id(); };
struct S {
  __device__ S();
  __device__ int lane(Real);
  __host__ __device__ int both(const int n = 2);
  __device__ int twin(float);
  int twin(double);
};
}
template <class T> int n::Lane<T>::get(T) const { return __popc(threadIdx.x); }
template <class T> int n::Lane<T>::get(T) { return 1; }
template <class T> inline n::Lane<T>::Id n::Lane<T>::id() { return 0; }
using namespace n;
S::S() { __syncthreads(); }
int S::lane(float) { return threadIdx.x; }
__device__ int S::both(int n) { return n; }
int S::twin(float x) { return __float_as_int(x); }
int S::twin(double) { return 3; }
__host__ __device__ int before(int);
__device__ int before(int x) { return x; }
template <class T> __device__ T after(T x) { return x; }
template <typename U> __host__ __device__ U after(U);
template <class T> __device__ T bits(T) { return 0; }
template <> int bits<int>(int x) { return __popc(x); }
struct Pal { friend __device__ int pal(Pal, unsigned); };
int pal(Pal, unsigned int x) { return __clz(x); }
__device__ int lane(int);
int lane(int) { return threadIdx.x; }
int lane(long) { return 6; }
__host__ __device__ int either() { return lane(0); }
__global__ void k(int* p) { *p = S().lane(1) + S().twin(1.f) + lane(1) + ((const Lane<int>*)p)->get(1); }
int main(int argc, char**) {
  S& s = *(S*)&argc;
  std::printf("%d %d %d %d %d %d\n", Lane<int>().get(0), s.both(), s.twin(0.), before(4), after(5), lane(0L));
  if (argc > 1) return either();
})");
  CHECK(built_and_traced("main.cu") == "1 2 3 4 5 6\n");
  const test::Run wrong = test::run(*this, test::on_fake_driver + std::string("./a.out wrong"));
  CHECK(wrong.status != 0);
  test::check_has(wrong.err, {"host code has called the __device__ function lane"});
}

TEST_CASE_FIXTURE(Programs, "the host's call of the runtime is never the device's namesake") {
  write("k.cu", "int start(cudaGraphExec_t graph) { return cudaGraphLaunch(graph, 0); }");
  test::check_has(must("cukiln-cc -c --default-stream per-thread k.cu && nm -u k.o"),
                  {" cudaGraphLaunch_ptsz\n"});
}

TEST_CASE_FIXTURE(Programs, "what cannot be built is refused with its line") {
  const auto refuses = [&](const std::string& text, std::initializer_list<std::string_view> parts) {
    write("k.cu", text);
    refused("-c -arch=compute_90 --extended-lambda k.cu", parts);
    CHECK(!test::fs::exists(*this / "k.o"));
  };
  refuses("__global__ void k() {\n  lost();\n}", {"k.cu(2): error", "lost"});
  refuses("int main() {\n  lost();\n}", {"k.cu:2:", "lost"});
  refuses("__global__ void a() {}\n__global__ void b() {\n  a<<<1, 1>>>();\n}",
          {"k.cu(3): error", "launch it from the host"});
  refuses(R"(struct P { int a;
#ifdef __CUDA_ARCH__
  int b;
#endif
}; __global__ void k(P) {})",
          {"k takes (4) bytes on the host, but (8)"});
  const std::string each =
      "template <class F> __global__ void k(F f) { f(); }\n__device__ int n;\n";
  refuses(each +
              "struct B { int n; }; struct S : B { void f() {\nk<<<1, 1>>>([=] __device__ { return "
              "n; }); } };",
          {"k.cu(4): error", "cannot use n", "local variable"});
  refuses(each + "void f(int m) { k<<<1, 1>>>([&] __device__ { return m; }); }",
          {"k.cu(3): error", "by reference"});
  refuses(each + "void f() { k<<<1, 1>>>([=] __device__ {\n\n  return n.lost; }); }", {"k.cu:5:"});
}
