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
