#include "harness/cases.hpp"

TEST_CASE_FIXTURE(test::Project, "GLM compiles, also beside Eigen where host code is skipped") {
  if (!test::needs_header("glm/glm.hpp")) return;
  const auto compiled = compile(SOURCE_DIR "/tests/kernels/glm.cu");
  CHECK(test::signatures(compiled) == std::vector<std::string>{"check(int*, int)"});
  CHECK(compiled.log.empty());
  CHECK(test::stored_constant(compile_text(
            "#include <Eigen/Core>\n#include <glm/glm.hpp>\n"
            "__global__ void k(int* o) { *o = sizeof(Eigen::Vector3f) + sizeof(glm::vec2); }\n"
            "int main() { k<<<1, 1>>>(nullptr); }",
            {.skip_host_code = true})) == 20);
}
