#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

using namespace cukiln;
using Size = std::array<unsigned, 3>;

namespace {

struct Empty : test::Project {
  fake::State& driver = fake::reset();
  Kernel kernel = load("__global__ void k() {}").kernel("k");
};

}  // namespace

TEST_CASE_FIXTURE(Empty, "a configuration reaches the driver as written") {
  const Stream stream;
  kernel.launch({.grid = {8, 4L}, .block = std::size_t{32}, .shared_bytes = 100, .stream = stream});
  const fake::Work& work = driver.work.at(0);
  CHECK(work.grid == Size{8, 4, 1});
  CHECK(work.block == Size{32, 1, 1});
  CHECK(work.bytes == 100);
  CHECK(work.stream == stream.native());
}

TEST_CASE_FIXTURE(Empty, "cover rounds up, and launches nothing for nothing") {
  kernel.launch(cover(0));
  CHECK(driver.work.empty());
  kernel.launch(cover(257));
  CHECK(driver.work.back().grid == Size{2, 1, 1});
  CHECK(driver.work.back().block == Size{256, 1, 1});
  kernel.launch(cover(128U, {.block = 64}));
  CHECK(driver.work.back().grid == Size{2, 1, 1});
  CHECK_ERROR(ArgumentError, kernel.launch(cover(0), 1), "takes 0 arguments");
  kernel.launch(cover(5, {.block = 1}));
  CHECK(driver.work.back().grid == Size{5, 1, 1});
  CHECK_ERROR(ArgumentError, cover(5, {.grid = 2}), "grid.x");
  CHECK_ERROR(ArgumentError, cover(-1), "-1");
  CHECK_ERROR(ArgumentError, kernel.launch(cover(1ULL << 40)), "4294967296 blocks", "2147483647");
}

TEST_CASE_FIXTURE(Empty, "a limit is refused with both numbers") {
  driver.max_block_threads = 512;
  CHECK_ERROR(ArgumentError, Dim3(-3), "-3", "4294967295");
  CHECK_ERROR(ArgumentError, Dim3(1, 1LL << 32), "4294967296");
  CHECK_ERROR(ArgumentError, kernel.launch({.grid = {1, 70000}}), "1 x 70000 x 1", "65535");
  CHECK_ERROR(ArgumentError, kernel.launch({.grid = 0}), "0 x 1 x 1");
  CHECK_ERROR(ArgumentError, kernel.launch({.block = {1, 1, 65}}), "1 x 1 x 65",
              "1024 x 1024 x 64");
  CHECK_ERROR(ArgumentError, kernel.launch({.block = {32, 32}}), "1024 threads", "512",
              "32 registers");
  CHECK(driver.work.empty());
}

TEST_CASE_FIXTURE(
    Empty,
    "the shared memory limit is raised when static plus dynamic need it, and never lowered") {
  driver.static_shared = 64;
  for (const std::size_t bytes : {49088U, 49152U, 102400U, 60000U})
    kernel.launch({.shared_bytes = bytes});
  CHECK(driver.shared_limits == std::vector{49152, 102400});
  CHECK(kernel.attributes().static_shared_bytes == 64);
  CHECK_ERROR(ArgumentError, kernel.launch({.shared_bytes = 232400}), "232400", "64 of static",
              "232448");
}

TEST_CASE_FIXTURE(Empty, "cluster, cooperative and programmatic launches") {
  kernel.launch(cover(257, {.cluster = 4, .programmatic = true}));
  const fake::Work& work = driver.work.at(0);
  CHECK(work.grid == Size{4, 1, 1});
  CHECK(work.attributes.at(0).value.clusterDim.x == 4);
  CHECK(work.attributes.at(1).id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
  CHECK_ERROR(ArgumentError, kernel.launch({.grid = 6, .cluster = 4}), "4 x 1 x 1 does not divide",
              "6 x 1 x 1");
  kernel.launch({.grid = kernel.resident_blocks(1024), .block = 1024, .cooperative = true});
  CHECK(driver.work.back().attributes.at(0).value.cooperative == 1);
  CHECK_ERROR(ArgumentError, kernel.launch({.grid = 265, .block = 1024, .cooperative = true}),
              "265 blocks", "264");
}

TEST_CASE_FIXTURE(Empty, "a graph keeps its code, and refuses what a replay would get wrong") {
  const Source source{.text = "__global__ void k(int*) {}"};
  std::optional<Graph> graph(std::in_place, [&](StreamView stream) {
    Loader(options()).load(source).kernel("k").launch({.stream = stream}, nullptr);
  });
  graph->launch();
  CHECK(driver.count("graph") == 1);
  CHECK(driver.modules_unloaded == 0);
  graph.reset();
  CHECK(driver.modules_unloaded == 1);

  const auto with_vector = [&](StreamView stream) {
    loader.load(source).kernel("k").launch({.stream = stream}, Vector<int>(1));
  };
  CHECK_ERROR(ArgumentError, Graph(with_vector), "Vector", "graph", "use a Buffer");
  CHECK_ERROR(ArgumentError, Graph([&](StreamView) { kernel.launch({}); }), "not on its stream");
  CHECK_NOTHROW(kernel.launch({}));
}
