#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <algorithm>
#include <random>

using namespace cukiln;

namespace {

struct Covering : test::Project {
  using Sizes = std::array<unsigned, 3>;
  fake::State& driver = fake::reset();
  Module module = load("__global__ void k() {} __global__ void sized(int) {}");
  Kernel kernel = module.kernel("k");

  fake::Work launched(const LaunchConfig& config) {
    driver.work.clear();
    kernel.launch(config);
    return driver.work.at(0);
  }
};

}  // namespace

TEST_CASE_FIXTURE(Covering, "cover in two and three dimensions") {
  CHECK(launched(cover({100, 30}, {.block = {16, 16}})).grid == Sizes{7, 2, 1});
  CHECK(launched(cover({100, 30}, {.block = 64})).grid == Sizes{2, 30, 1});
  CHECK(launched(cover({100, 30}, {.grid = {1, 1, 5}})).grid == Sizes{4, 4, 5});
  CHECK(launched(cover({1920, 1080})).block == Sizes{32, 8, 1});
  CHECK(launched(cover({1920, 2})).block == Sizes{128, 2, 1});
  CHECK(launched(cover({3, 3, 1000})).block == Sizes{4, 3, 21});
  CHECK(launched(cover({9, 1, 9}, {.block = {4, 4, 4}, .cluster = {2, 2, 2}})).grid ==
        Sizes{4, 2, 4});
  CHECK(launched(cover(600, {.grid = {1, 7}})).grid == Sizes{3, 7, 1});

  driver.work.clear();
  for (const Dim3& empty : {Dim3(0, 5), Dim3(5, 0), Dim3(5, 5, 0)}) kernel.launch(cover(empty));
  CHECK(driver.work.empty());
  CHECK_ERROR(ArgumentError, cover({5, 5}, {.grid = {1, 2}}), "chooses the grid");
  CHECK_ERROR(ArgumentError, cover({5, -1}), "-1");
  CHECK_ERROR(ArgumentError, kernel.launch(cover({5, 5}, {.block = {1, 0}})), "1 x 0 x 1");
  CHECK_ERROR(ArgumentError, kernel.launch(cover({5, 70000}, {.block = 32})), "along y", "65535");
}

TEST_CASE_FIXTURE(Covering, "any shape is covered, with no block to spare") {
  std::mt19937 random(2);
  const auto size = [&] { return 1 + static_cast<unsigned>(random() % (1U << random() % 16)); };
  for (int round = 0; round < 300; ++round) {
    fake::reset();
    const Sizes threads{size(), size(), size()};
    const fake::Work work = launched(cover({threads[0], threads[1], threads[2]}));
    CHECK(work.block[0] * work.block[1] * work.block[2] <= 256);
    for (std::size_t axis = 0; axis < 3; ++axis)
      CHECK(work.grid[axis] == (threads[axis] - 1) / work.block[axis] + 1);
  }
}

TEST_CASE_FIXTURE(Covering, "an enum constant is a size") {
  enum { block = 64, threads = 1000, negative = -1 };
  enum Small : unsigned char { rows = 3 };
  enum class Scoped { one = 1 };
  static_assert(!std::is_constructible_v<Dim3, Scoped> && !std::is_constructible_v<Dim3, double>);
  CHECK(launched({.grid = {block, rows}, .block = block}).grid == Sizes{64, 3, 1});
  CHECK(launched(cover(threads, {.block = block})).grid == Sizes{16, 1, 1});
  CHECK(launched(cover({threads, rows}, {.block = block, .shared_bytes = threads})).bytes == 1000);
  CHECK_ERROR(ArgumentError, Dim3(negative), "-1");
}

TEST_CASE_FIXTURE(Covering, "shared_bytes takes any integer") {
  const int n = static_cast<int>(module.kernels().size()) * 25;
  const auto sized = module.kernel<void(int)>("sized");
  const LaunchConfig config = cover(1, {.shared_bytes = n * 4});
  LaunchConfig more{.shared_bytes = n};
  more.shared_bytes += n;
  more.shared_bytes *= 2;
  CHECK(more.shared_bytes == config.shared_bytes);
  static_assert(!std::is_convertible_v<double, ByteCount>);
  sized.launch({.grid = 2, .shared_bytes = n * 4}, 1);
  CHECK(driver.work.back().bytes == config.shared_bytes);
  sized.launch({config}, 1);
  CHECK(driver.work.back().bytes == config.shared_bytes);
  CHECK(config.shared_bytes == module.kernels().size() * 100);
  CHECK_ERROR(ArgumentError, sized.launch({.shared_bytes = -n}, 1), "a size in bytes of -");
}
