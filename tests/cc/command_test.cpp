#include "harness/programs.hpp"

using test::Programs;

namespace {

constexpr const char* one_launch = R"(#include <cstdio>
#ifdef __CUDA_ARCH__
#include "device: only.h"
#endif
__global__ void k(int n) { static_assert(SIZE == 3 && NOTE[1] == ',', ""); }
int main() { k<<<SIZE, 1>>>(7); std::puts(NOTE); }
)";

}  // namespace

TEST_CASE_FIXTURE(Programs, "an object links with g++, and flags come from every place") {
  write("k é.cu", "\xEF\xBB\xBF" + std::string(one_launch));
  write("my inc/device: only.h", "");
  write("flags", "-I\"my inc\" \\\r\n-DNOTE='\"a,$b\"'\r\n");
  must(
      "NVCC_APPEND_FLAGS='-Xcompiler -DSIZE=3' NVCC_PREPEND_FLAGS=-arch=compute_90 "
      "cukiln-cc --options-file flags -MD -MP -c 'k é.cu' -o k.o");
  must("g++ k.o -L'" BINARY_DIR "/tests/fake' -lfake_runtime -Wl,-rpath,'" BINARY_DIR
       "/tests/fake'");
  CHECK(trace() == "launch k <<<3 1 1, 1 1 1, 0, 0>>> 00000007\na,$b\n");
  // The rule has the header that only the device reads.
  write("Makefile", "k.o:\n\t@echo again\n-include k.d\n");
  CHECK(!test::has(must("make k.o"), "again"));
  CHECK(test::has(must("touch -d tomorrow 'my inc/device: only.h' && make k.o"), "again"));
}

TEST_CASE_FIXTURE(Programs, "a flag is refused by its name") {
  write("k.cu", "");
  refused("k.cu -fopenmp", {"-fopenmp is unknown", "-Xcompiler"});
  refused("k.cu --dryrun", {"--dryrun cannot be honoured"});
  refused("k.cu -r", {"-r cannot be honoured"});
  refused("-ptx k.cu -o ./k.cu", {"-o names the input k.cu"});
  refused("k.cu -o", {"-o needs a value"});
  refused("lost.cu", {"lost.cu does not exist"});
  refused("-c k.cu k.cu -o k.o", {"several"});
  refused("-ptx k.cu -gencode arch=compute_80,code=sm_80 -arch=sm_90", {"one target"});
}

TEST_CASE_FIXTURE(Programs, "flags for g++ set their macros for the device too") {
  write("k.cu", "#ifndef _OPENMP\n#error\n#endif\n__global__ void marked() {}");
  // The toolkit is still known under another name.
  must(
      "ln -s \"$(dirname \"$(cukiln-cc -M k.cu -Xcompiler -fopenmp | grep -om1 '[^ "
      "]*/cuda_runtime.h')\")\" cuda");
  must("cukiln-cc -ptx -arch=sm_80 -Xcompiler -fopenmp -isystem cuda k.cu");
  // An output is written to, and not replaced.
  must(
      "ln -s k.ptx link && cukiln-cc -ptx -arch=sm_80 -Xcompiler -fopenmp k.cu -o link && test -L "
      "link");
  test::check_has(test::read(*this / "k.ptx"), {".target sm_80", ".entry _Z6markedv"});
}

TEST_CASE_FIXTURE(Programs, "separate compilation, through an archive and a device link") {
  const std::string folder = test::programs_folder;
  must("cukiln-cc -dc -arch=sm_90 " + folder + "linked_main.cu " + folder +
       "linked_part.cu && cukiln-cc -lib linked_part.o -o libpart.a");
  must(std::string("cukiln-cc linked_main.o -L. -lpart") + test::with_fake_runtime);
  CHECK(trace() == test::expected_trace("linked"));
  must(std::string("cukiln-cc -dlink linked_main.o libpart.a -o joined.o && "
                   "cukiln-cc linked_main.o joined.o libpart.a -o b.out") +
       test::with_fake_runtime);
  CHECK(trace("./b.out") == test::expected_trace("linked"));
  must("ar rcT thin.a linked_part.o && cukiln-cc -dlink linked_main.o thin.a");
  refused("-dlink linked_main.o", {"weigh(int) is used but not defined"});
}

TEST_CASE_FIXTURE(Programs, "what each linked file has for its own gets its own symbol") {
  write("k.cu", R"(static __device__ int plain = 1, table[2];
static __managed__ int managed;
const __constant__ float gains[2] = {1, 2};
extern "C" { static __global__ void within(int n) { managed = table[n] + gains[n] + plain++; } }
static __global__ void later();
__global__ void later() { ++plain; }
template <class T> static __global__ void pattern(T*) { ++table[0]; }
#ifdef POINTER
int* const __device__ pointer = &plain;
void use(int** to) __attribute__((weak));
void use(int** to) { cudaMemcpyFromSymbol(to, pointer, sizeof *to); }
#endif
void ENTRY(float* x) {
  cudaMemcpyFromSymbol(x, gains, sizeof gains);
  within<<<1, 1>>>(managed);
  later<<<1, 1>>>();
  pattern<<<1, 1>>>(x);
})");
  const std::string both =
      "cukiln-cc -dc -arch=sm_90 $F -DENTRY=a k.cu -o a.o && "
      "cukiln-cc -dc -arch=sm_90 $F -DENTRY=b k.cu -o b.o";
  must(both + " && cukiln-cc -dlink a.o b.o -o joined.o");
  // The linker of PTX puts a dollar into a name that is taken.
  for (const char* name : {"plain", "table", "managed", "gains", "within", "later", "pattern"}) {
    INFO(name);
    CHECK(must(std::string("grep -aoE '(entry|align) [^(=;]*") + name +
               "[^(=;]*' joined.o | sort -u | grep -vcF '$'") == "2\n");
  }
  must("F=-DPOINTER; " + both);
  refused("-dlink a.o b.o", {"each have a pointer of their own"});
}

TEST_CASE_FIXTURE(Programs, "only what a kernel can reach must be defined for the device") {
  write("k.cu", R"(template <class T> struct List { List() : first(new T) {} T* first; };
struct Queue { Queue(); __device__ void clear(); List<int> items; };
Queue::Queue() {}
__device__ int elsewhere();
__device__ int idle() { return elsewhere(); }
__device__ void Queue::clear() { *items.first = VALUE; }
__global__ void k(Queue* queue) { queue->clear(); }
int main() { Queue queue; })");
  for (const std::string flags :
       {"-rdc=true -arch=sm_90 k.cu ", "-rdc=true -arch=compute_90 k.cu "}) {
    must("cukiln-cc -DVALUE=0 " + flags);
    refused(flags + "'-DVALUE=idle()'", {"elsewhere() is used but not defined"});
  }
}

TEST_CASE_FIXTURE(Programs, "a shared library shows the kernels that ask to be shown") {
  write("k.cu", R"(__attribute__((visibility("default"))) __global__ void shown();
__global__ void shown() {}
namespace api __attribute__((visibility("default"))) { __global__ void within() {} }
__global__ void own() {})");
  const std::string names = must(
      "cukiln-cc -shared -Xcompiler -fPIC -device-entity-has-hidden-visibility=true -cudart none "
      "k.cu -lm -Xlinker -rpath,. -o k.so && nm -DC --defined-only k.so");
  test::check_has(names, {"shown()", "api::within()"});
  CHECK(!test::has(names, " own()"));
}

TEST_CASE_FIXTURE(Programs, "it is a CUDA compiler to CMake") {
  // CMake links the static runtime, which the wheels of CUDA 12 lack.
  write("k.cu", "int main() {}");
  if (!test::has(test::run(*this, "cukiln-cc -v k.cu").err, "-lcudart_static")) return;
  write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(p CUDA)
add_library(part SHARED part.cu)
add_executable(main main.cu)
target_link_libraries(main part)
)");
  write("part.cu", "__global__ void k() {}\nvoid part() { k<<<1, 1>>>(); }");
  write("main.cu", "void part();\nint main() { part(); }");
  must("cmake -S . -B out -DCMAKE_CUDA_COMPILER=cukiln-cc && cmake --build out");
  CHECK(test::has(test::read(*this / "out/libpart.so"), ".entry _Z1kv"));
}
