#include "harness/support.hpp"

using namespace cukiln;

TEST_CASE_FIXTURE(test::Project, "unloading a released module lets its work in flight finish") {
  const Source source{.text =
                          "__device__ int calls = 100;\n__global__ void k(int* out) {\n"
                          "  for (long long start = clock64(); clock64() - start < 300000000;) {}\n"
                          "  *out = ++calls; }"};
  Vector<int> out{0};
  const Stream stream;
  for (int round = 0; round < 2; ++round) {
    {
      const Kernel kernel = loader.load(source).kernel("k");
      kernel.launch({.stream = stream}, out);
      loader.release(loader.load(source));
      // The handle keeps the variable.
      loader.load_async(source, {}, {.hold = false})
          .get()
          .kernel("k")
          .launch({.stream = stream}, out);
    }
    // Another module may now take its place on the device.
    CHECK(load("__device__ int other = " + std::to_string(round) + ';')
              .variable<int>("other")
              .get() == round);
    CHECK(out[0] == 102);
  }
}
