#include "harness/support.hpp"

TEST_CASE_FIXTURE(test::Project, "GLM computes what it should") {
  if (!test::needs_header("glm/glm.hpp")) return;
  cukiln::Vector<int> failed_line{0};
  loader.load(SOURCE_DIR "/tests/kernels/glm").kernel("check").launch({}, failed_line, 1);
  CHECK(failed_line[0] == 0);
}
