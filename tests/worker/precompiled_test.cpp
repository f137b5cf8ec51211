#include "harness/support.hpp"
#include "toolchain/toolchain.hpp"

#include <thread>

using namespace cukiln;

namespace {

struct Heavy : test::Project {
  test::LogCapture log{LogLevel::debug};
  int edits = 0;
  bool precompiled = false;
  std::string body_end;

  /// Edits the body, and gives the compile of that.
  Compiled edit() {
    write("k.cu",
          "// Heavy.\n#include <cuda/std/array>\n#include <cuda/std/complex>\n#include <n.h>\n"
          "#include \"inc/n.h\"\nextern \"C\" __global__ void k(int* o) { o[0] = N; o[1] = " +
              std::to_string(1000 + ++edits) + ';' + body_end + '}');
    const int before = log.count("precompiled header");
    Compiled compiled = compile("k", {.include_paths = {root() / "first", root() / "inc"}});
    precompiled = log.count("precompiled header") > before;
    CHECK(test::has(compiled.image, std::to_string(1000 + edits)));
    std::this_thread::sleep_for(
        std::chrono::milliseconds(400));  // idle, so that the worker warms up
    return compiled;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Heavy, "a precompiled header changes no result, and is never stale") {
  const std::string version = detail::nvrtc_version(detail::ToolchainFinder({}).get());
  const bool supported = version != "12.6";
  write("inc/n.h", "#pragma once\n#define N 111\n__global__ void in_header(short) {}");
  const Compiled cold = edit();
  CHECK(!precompiled);
  body_end = "int unused;";
  const Compiled warm = edit();
  CHECK(precompiled == supported);
  CHECK(warm.dependencies == cold.dependencies);
  CHECK(test::signatures(warm) == test::signatures(cold));
  CHECK(warm.diagnostics.size() == 1);

  // What only the precompiled header read is among the inputs of the result.
  write("inc/n.h", "#pragma once\n#define N 222");
  const Compiled edited = compile("k", {.include_paths = {root() / "first", root() / "inc"}});
  CHECK(edited.reason == "inc/n.h changed");
  CHECK(test::has(edited.image, ", 222;"));
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  CHECK(test::has(edit().image, ", 222;"));
  CHECK(precompiled == supported);

  write("first/n.h", "#warning shadowed");
  CHECK(test::has(edit().log, "shadowed"));
  CHECK(!precompiled);
  CHECK(test::has(edit().log, "shadowed"));
}

TEST_CASE_FIXTURE(test::Project,
                  "unused library constants are dropped, and the user's variables are not") {
  const std::string text =
      "#include <cuda/std/limits>\n__device__ int idle = 3; __device__ int target; __device__ int* "
      "via = &target;\n"
      "__global__ void k(const bool** o) { *o = &cuda::std::true_type::value; }";
  for (const char* arch : {"sm_90", "compute_90"}) {
    const std::string image = compile_text(text, {.arch = arch}).image;
    test::check_has(image, {"idle", "target", "via", "integral_constantIbLb1EE5value"});
    CHECK(!test::has(image, "numeric_limits"));
  }
}
