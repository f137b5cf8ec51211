#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "support/text.hpp"

#include <regex>

TEST_CASE_FIXTURE(test::Project, "a texture object and a TMA descriptor reach the driver whole") {
  auto& driver = fake::reset();
  const auto module = loader.load(SOURCE_DIR "/tests/kernels/descriptors.cu");
  CUtensorMap map{};
  map.opaque[15] = 7;
  driver.kernel = [](void** params) { CHECK(fake::param<CUtensorMap>(params, 0).opaque[15] == 7); };
  module.kernel("load_tile").launch({}, map, 0, 0, nullptr);
  driver.kernel = [](void** params) { CHECK(fake::param<CUtexObject>(params, 0) == 5); };
  module.kernel("sample").launch({}, CUtexObject{5}, nullptr);
  CHECK(driver.work.size() == 2);
  fake::reset();
}

TEST_CASE_FIXTURE(test::Project, "a TMA descriptor passes with the alignment of either release") {
  for (const int alignment : {64, 128}) {
    const auto module =
        load(fmt::format("struct alignas({}) CUtensorMap_st {{ unsigned long opaque[16]; }};\n"
                         "__global__ void k(const __grid_constant__ CUtensorMap_st) {{}}",
                         alignment));
    CHECK_NOTHROW(module.kernel("k").launch({}, CUtensorMap{}));
  }
}

TEST_CASE("the page on descriptors shows only code that the GPU test runs") {
  using cukiln::detail::replace_all;
  const auto squeezed = [](std::string_view text) {
    return replace_all(replace_all(text, " ", ""), "\n", "");
  };
  // CUDA_CALL(name, ...) is name(...).
  const std::string tested =
      std::regex_replace(squeezed(test::read(SOURCE_DIR "/tests/gpu/descriptors_test.cpp") +
                                  test::read(SOURCE_DIR "/tests/kernels/descriptors.cu")),
                         std::regex(R"(CUDA_CALL\((\w+),)"), "$1(");
  const std::string page = test::read(SOURCE_DIR "/docs/guides/descriptors.md");
  int lines = 0;
  bool in_code = false;
  for (const std::string_view line : cukiln::detail::split(page, '\n')) {
    if (line.starts_with("```")) {
      in_code = !in_code;
    } else if (in_code) {
      CHECK_MESSAGE(test::has(tested, squeezed(line.substr(0, line.find("//")))), line);
      ++lines;
    }
  }
  CHECK(lines > 10);
}
