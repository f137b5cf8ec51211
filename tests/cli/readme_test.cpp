#include "harness/support.hpp"

TEST_CASE("the README shows the example and the kernel that are built and run") {
  const std::string readme = test::read(SOURCE_DIR "/README.md");
  for (const char* file : {SOURCE_DIR "/examples/saxpy.cpp", SOURCE_DIR "/kernels/saxpy.cu"}) {
    const std::string text = test::read(file);
    REQUIRE(!text.empty());
    CHECK(test::has(readme, text));
  }
}
