#include "harness/support.hpp"

TEST_CASE_FIXTURE(test::Project, "CUB, cooperative groups, cuRAND and mma in one file") {
  const auto compiled = compile(SOURCE_DIR "/tests/kernels/libraries.cu");
  CHECK(test::signatures(compiled) == std::vector<std::string>{"check(int*, int)"});
  CHECK(compiled.log.empty());
}

TEST_CASE_FIXTURE(test::Project, "Eigen's dense modules, as installed") {
  const auto compiled =
      compile(SOURCE_DIR "/tests/kernels/eigen.cu", {.include_paths = {EIGEN_DIR}});
  CHECK(test::signatures(compiled) ==
        std::vector<std::string>{"maths(int, const double*, double*)"});
  CHECK(compiled.log.empty());
}
