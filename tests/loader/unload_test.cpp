// A reload unloads old code that has large variables, once nothing can use it.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "support/text.hpp"

using namespace cukiln;

namespace {

struct Unloading : test::Project {
  fake::State& driver = fake::reset();
  std::string body = "grid[n] += VALUE; if (n < 0) printf(\"%d\", n);";
  int version = 0;

  void edit() {
    write("k.cu", fmt::format("#include <cstdio>\n#define VALUE {}\n__device__ float grid[1 << "
                              "20]; __device__ float* place;\n__global__ void k(int n) {{ {} }}",
                              ++version, body));
  }
  Module first() {
    edit();
    return loader.load("k");
  }
  /// How many modules are loaded after one more version has run.
  int after_reload(const Module& module) {
    edit();
    REQUIRE(module.refresh());
    module.kernel("k").launch({}, 1);
    return driver.modules_loaded - driver.modules_unloaded;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Unloading, "old code goes, with its variants, when the new is loaded") {
  const Module module = first();
  module.kernel("k").launch({}, baked(1));
  module.variable<float>("grid").set(1);
  CHECK(module.kernel("k").attributes().registers == 32);
  CHECK(after_reload(module) == 1);
  CHECK(after_reload(module) == 1);
}

TEST_CASE_FIXTURE(Unloading, "old code stays for as long as a Graph has it") {
  const Module module = first();
  std::optional<Graph> graph(
      std::in_place, [&](StreamView stream) { module.kernel("k").launch({.stream = stream}, 1); });
  CHECK(after_reload(module) == 2);
  graph.reset();
  CHECK(after_reload(module) == 1);
}

TEST_CASE_FIXTURE(Unloading, "old code stays if the program has a handle or an address of it") {
  const Module module = first();
  const Stream stream;
  int kept = 0;
  for (const auto& take : std::initializer_list<std::function<void()>>{
           [&] { std::ignore = module.native(); },
           [&] { std::ignore = module.kernel("k").native(); },
           [&] { std::ignore = module.variable<float>("grid").data(); },
           [&] {
             cuStreamBeginCapture(stream.native(), CU_STREAM_CAPTURE_MODE_RELAXED);
             module.kernel("k").launch({.stream = stream}, 1);
             CUgraph graph = nullptr;
             cuStreamEndCapture(stream.native(), &graph);
             cuGraphDestroy(graph);
           }}) {
    take();
    CHECK(after_reload(module) == 1 + ++kept);
  }
  body = "place = grid + n * VALUE;";
  CHECK(after_reload(module) == 1 + kept);
  CHECK(after_reload(module) == 2 + kept);
}
