#include "harness/support.hpp"
#include "image/image.hpp"

using namespace cukiln::detail;

namespace {

struct MemoryUse : test::Project {
  [[nodiscard]] KernelRecord kernel(const std::string& body, const std::string& before = "") const {
    const std::string text = before +
                             "\nstruct Job { int n; float* p; };\n__global__ void k(float* a, "
                             "float* b, float** table, Job job, long n) { " +
                             body + " }";
    return read_image("k.ptx", compile_text(text).image).kernels.at(0);
  }
  [[nodiscard]] bool only_writes_a(const std::string& body, const std::string& before = "") const {
    return std::ranges::count(kernel(body, before).write_only, 0U) == 1;
  }
  [[nodiscard]] bool is_traced(const std::string& body, const std::string& before = "") const {
    return kernel(body, before).has(Habit::stores_only_through_parameters);
  }
};

}  // namespace

TEST_CASE_FIXTURE(MemoryUse, "a parameter is write-only if no load can come of it") {
  CHECK(only_writes_a("for (long i = threadIdx.x; i < n; i += 32) a[i] = b[i];"));
  CHECK(only_writes_a("if (a) *(float4*)a = {1, 2, 3, *b};"));
  for (const char* body :
       {"*b = 1;", "a[n] += 1;", "atomicAdd(a, 1);", "*a = 1; *b = *(n ? a + n : b);",
        "*a = 1; *table = a;", "*a = 1; *b = *(float*)__shfl_sync(~0U, (long)a, 0);",
        "*a = 1; *b = __ldg(a + n);"}) {
    INFO(body);
    CHECK(!only_writes_a(body));
  }
  CHECK(!only_writes_a("*a = 1; *b = peek(a, n);",
                       "__device__ __noinline__ float peek(float* p, long n) { return p[n]; }"));
}

TEST_CASE_FIXTURE(MemoryUse, "a store is traced if its address comes from a parameter") {
  CHECK(is_traced("a[(int)*b] = *table[n]; job.p[n] += 1; atomicAdd(b, 1); count += 1;",
                  "__device__ int count;"));
  CHECK(
      is_traced("__shared__ float s[32]; float own[64]; own[n] = s[threadIdx.x] = *b; "
                "__syncthreads(); *a = s[n] + own[job.n]; printf(\"x\");"));
  for (const char* body : {"*table[0] = 1;", "(n ? a : *table)[n] = 1;", "*(float*)(n * 4) = 1;",
                           "atomicAdd(*table, 1);"}) {
    INFO(body);
    CHECK(!is_traced(body));
  }
  CHECK(!is_traced("put(a);", "__device__ __noinline__ void put(float* p) { *p = 1; }"));
}

TEST_CASE_FIXTURE(MemoryUse, "textures, the heap and calls through pointers are seen") {
  CHECK(kernel("*a = tex1Dfetch<float>(n, 0);").has(Habit::uses_textures));
  CHECK(kernel("*table = (float*)malloc(n);").has(Habit::changes_heap));
  CHECK(!kernel("free(*table = (float*)malloc(n));").has(Habit::changes_heap));
  CHECK(kernel("((void (*)())n)();").has(Habit::calls_pointers));
  CHECK(kernel("*a = 1;").habits == std::vector{Habit::stores_only_through_parameters});
}
