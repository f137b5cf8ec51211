#include "harness/programs.hpp"
#include "harness/toolkit_nvcc.hpp"

using test::Programs;

TEST_CASE_FIXTURE(Programs, "nvcc's programs make the launches that cukiln-cc's are held to") {
  const std::string nvcc = test::toolkit_nvcc();
  if (nvcc.empty()) {
    MESSAGE("skipped: it needs nvcc");
    return;
  }
  for (const std::string name : {"launches", "variables"}) {
    CHECK(built_and_traced(test::programs_folder + name + ".cu --no-compress", nvcc) ==
          test::expected_trace(name));
  }
}
