#include "support/linked.hpp"

#include <cukiln/cukiln.h>

#include <array>

using namespace cukiln;

TEST_CASE_FIXTURE(test::Linked, "files are linked into one module, and each is cached alone") {
  CompileOptions with{.arch = "sm_90", .kernels = {"pattern<int>"}, .link = {"gain"}};
  SUBCASE("plainly") {}
  SUBCASE("with LTO") { with.lto = true; }
  SUBCASE("to PTX") { with.arch = "compute_90"; }
  const Compiled first = compile("main", with);
  CHECK(test::signatures(first) == std::vector<std::string>{"local(float*)", "pattern<int>(int*)",
                                                            "reset(short)", "run(float*)"});
  CHECK(first.dependencies ==
        std::vector{root() / "main.cu", root() / "gain.cu", root() / "gain.h"});
  CHECK(first.image.starts_with("\177ELF") == (with.arch == "sm_90"));
  CHECK(first.log.empty());
  CHECK(compile("main", with).cached);

  const test::LogCapture log(LogLevel::info);
  write("gain.h", "#define GAIN 3");
  const Compiled second = compile("main", with);
  CHECK(second.reason == "gain.cu: gain.h changed");
  CHECK(second.image != first.image);
  CHECK(log.count("compiling") == 1);
  CHECK(log.count("linking") == 1);
}

TEST_CASE_FIXTURE(test::Linked, "a symbol that is missing or defined twice is named") {
  write("empty.cu", "");
  write("twin.cu", "__device__ float amplify(float x) { return x; }");
  write("middle.cu",
        "extern __device__ float deeper(int); __device__ int calls; __device__ float "
        "amplify(float) { return deeper(1); }");
  for (const bool lto : {false, true}) {
    const auto link = [&](std::vector<test::fs::path> files) {
      return compile("main", {.arch = "sm_90", .link = std::move(files), .lto = lto});
    };
    CHECK_ERROR(CompileError, link({"empty"}), "amplify(float) is used but not defined",
                "calls is used but not defined");
    CHECK_ERROR(CompileError, link({"middle"}), "deeper(int)");
    CHECK_ERROR(CompileError, link({"gain", "twin"}),
                "amplify(float) is defined in both gain.cu and twin.cu");
    CHECK_ERROR(NotFoundError, link({"absent"}), "absent.cu");
  }
}

TEST_CASE_FIXTURE(test::Linked, "the C interface takes the command line's options as flags") {
  write("whole.cu", "template <class T> __global__ void t() {}\nint main() { throw 1; }");
  const std::array paths{root().c_str(), static_cast<const char*>(nullptr)};
  const std::array<const char*, 5> flags{"--link=gain", "--lto", "--skip-host-code",
                                         "--kernel=t<int>"};
  cukiln_loader* from_c = nullptr;
  cukiln_module* module = nullptr;
  cukiln_kernel* kernel = nullptr;
  REQUIRE(cukiln_create_loader(paths.data(), (root() / "cache").c_str(), &from_c) == CUKILN_OK);
  CHECK(cukiln_load(from_c, "whole", flags.data(), &module) == CUKILN_OK);
  CHECK(cukiln_find_kernel(module, "reset", &kernel) == CUKILN_OK);
  cukiln_destroy_kernel(kernel);
  cukiln_destroy_module(module);
  cukiln_destroy_loader(from_c);
}
