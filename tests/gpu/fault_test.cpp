// Tests that make the driver fail. A kernel's fault ends the use of CUDA in its process, so that
// test comes last.

#include "driver/context.hpp"
#include "harness/cases.hpp"
#include "support/library.hpp"

using namespace cukiln;

TEST_CASE_FIXTURE(test::Cases, "a cubin for another device says so") {
  write("old.cubin", compile_case("names", "sm_75").image);
  if (loader.compile(folder("names") / "kernel").arch != "sm_75") {
    CHECK_ERROR(DriverError, loader.load("old.cubin").native(), "built for sm_75");
  }
}

// Only a failure tells that a context which something still belongs to has been destroyed.
TEST_CASE_FIXTURE(test::Project, "two contexts on one GPU each have their own variables" *
                                     doctest::test_suite("faults")) {
  const Module module =
      load("__device__ int count; __global__ void k(int* out) { *out = ++count; }");
  const Kernel kernel = module.kernel("k");
  Vector<int> first{0};
  kernel.launch({}, first);
  kernel.launch({}, first);

  const detail::Library cuda("libcuda.so.1", "no driver");
  for (int round = 0; round < 2; ++round) {  // the second may get the first's address
    CUctx_st* context = nullptr;
    REQUIRE(cuda.get<int(CUctx_st**, unsigned, int)>("cuCtxCreate_v2")(
                &context, 0, detail::current_device()) == 0);
    Vector<int> second{0};
    kernel.launch({}, second);
    CHECK(second[0] == 1);
    CHECK(first[0] == 2);
    CHECK_ERROR(ArgumentError, kernel.launch({}, first), "another context");
    REQUIRE(cuda.get<int(CUctx_st*)>("cuCtxDestroy_v2")(context) ==
            0);  // before `second` and the module
  }
  CHECK(module.variable<int>("count").get() == 2);
}

TEST_CASE_FIXTURE(test::Scratch,
                  "under CUKILN_DEBUG a fault names its kernel" * doctest::test_suite("faults")) {
  const test::Environment debug("CUKILN_DEBUG", "1");
  const auto module = cukiln::Loader(options()).load(
      cukiln::Source{.text = "__global__ void fine() {} __global__ void wild(int* p) { *p = 1; }"});
  cukiln::Vector<int> outlives_the_fault{1};
  module.kernel("fine").launch({});
  module.kernel("wild").launch({}, outlives_the_fault);
  CHECK_ERROR(DriverError, module.kernel("wild").launch({}, nullptr), "the kernel wild failed",
              "ILLEGAL_ADDRESS");
  CHECK_ERROR(DriverError, outlives_the_fault[0], "the newest first: wild; fine");
}
