#include "fake_driver/fake_driver.hpp"
#include "harness/bound.hpp"
#include "harness/support.hpp"

using namespace cukiln;
using fake::param;
using Rows = std::vector<std::vector<int>>;

TEST_CASE("rows are built, read and changed on the host") {
  Vector<Vector<int>> rows{{1, 2}, {}, {3}};
  rows.push_back({4, 5, 6});
  rows.write()[3][1] = 50;
  CHECK(rows[3] == std::vector{4, 50, 6});
  CHECK(rows.read()[1].empty());
  rows.resize(2);
  rows.resize(3, {9});
  CHECK(rows.read()[2][0] == 9);

  Vector<Vector<Vector<int>>> cubes{Rows{{1}, {2, 3}}, Rows{{4}}};
  cubes.resize(1);
  cubes.push_back(Rows{{}, {5}});
  CHECK(cubes[0] == Rows{{1}, {2, 3}});
  CHECK(cubes.read()[1][1][0] == 5);
}

TEST_CASE_FIXTURE(test::Project,
                  "100,000 rows move in two copies, and each further form adds one") {
  auto& driver = fake::reset();
  const Module module = load(
      "#include <cukiln/device/view.hpp>\nusing cukiln::View;\n"
      "__global__ void views(View<View<int>>) {}\n__global__ void pointers(int**) {}\n"
      "__global__ void reads(const View<View<const int>>&) {}");
  Vector<Vector<int>> rows;
  for (int i = 0; i < 100'000; ++i)
    rows.push_back(std::vector<int>(static_cast<std::size_t>(i % 4), i));

  driver.kernel = [](void** params) {
    const auto all = param<View<View<int>>>(params, 0);
    CHECK(all.size() == 100'000);
    CHECK(all[99'999].size() == 3);
    ++all[99'999][2];
  };
  for (int i = 0; i < 10; ++i) module.kernel("views").launch({}, rows);
  CHECK(driver.count("upload") == 2);
  driver.kernel = [](void** params) { ++param<int**>(params, 0)[99'999][2]; };
  module.kernel("pointers").launch({}, rows);
  CHECK(rows[99'999] == std::vector{99'999, 99'999, 100'010});

  driver.kernel = [](void** params) { CHECK((*param<View<View<int>>*>(params, 0))[5][0] == 5); };
  module.kernel("reads").launch({}, rows);
  CHECK(rows[5].size() == 1);
  CHECK(driver.count("upload") == 4);
  CHECK(driver.count("download") == 1);
  fake::reset();
}

TEST_CASE_FIXTURE(test::Project,
                  "a bound type is converted, alone and in vectors, and back if it can be") {
  auto& driver = fake::reset();
  const Module module = load(
      "struct Kelvin { float degrees; };\n__global__ void one(Kelvin, int) {}\n"
      "__global__ void warm(Kelvin**) {}\n__global__ void look(const int*) {}\n__global__ void "
      "change(int*) {}");
  driver.kernel = [](void** params) {
    CHECK(param<Kelvin>(params, 0).degrees == 293);
    CHECK(param<int>(params, 1) == 3);
  };
  module.kernel<void(Kelvin, int)>("one").launch({}, Reading{"hall", 20}, Word{"abc"});

  Vector<Vector<Reading>> readings{{}, {Reading{"hall", 20}}};
  driver.kernel = [](void** params) { param<Kelvin**>(params, 0)[1][0].degrees += 5; };
  module.kernel<void(Kelvin**)>("warm").launch({}, readings);
  CHECK(readings[1][0].celsius == 25);
  CHECK(readings[1][0].place == "hall");

  Vector<Word> words{Word{"a"}, Word{"four"}};
  driver.kernel = [](void** params) { CHECK(param<const int*>(params, 0)[1] == 4); };
  module.kernel("look").launch({}, words);
  CHECK_ERROR(ArgumentError, module.kernel("change").launch({}, words), "read-only");
  static_assert(!PassableAs<Vector<Word>&, int*> && PassableAs<Vector<Word>&, const int*>);
  fake::reset();
}
