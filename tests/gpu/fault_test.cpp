// A fault ends the use of CUDA in its process, so this file holds one test.

#include "support/support.hpp"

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
  CHECK_THROWS_AS((void)outlives_the_fault[0], cukiln::DriverError);
}
