#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

using namespace cukiln;

namespace {

struct Kernels : test::Project {
  fake::State& driver = fake::reset();
  Module module = load(
      "extern \"C\" __global__ void change(int*) {}\n"
      "extern \"C\" __global__ void look(const int*) {}");
  Kernel change = module.kernel("change");
  Kernel look = module.kernel("look");

  Kernels() {
    driver.kernel = [this](void** params) {
      if (driver.work.back().name == "change") ++*fake::param<int*>(params, 0);
    };
  }
  ~Kernels() { fake::reset(); }

  [[nodiscard]] std::pair<int, int> copies() const {
    return {driver.count("upload"), driver.count("download")};
  }
  /// Whether the latest work of that name must wait for `earlier`.
  [[nodiscard]] bool follows(const std::string& name, int earlier) const {
    return std::find_if(driver.work.rbegin(), driver.work.rend(),
                        [&](const auto& work) { return work.name == name; })
        ->after.contains(earlier);
  }
  int queue(const Kernel& kernel, StreamView stream, Vector<int>& vector) const {
    kernel.launch({.stream = stream}, vector);
    return driver.work.back().number;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Kernels, "a Vector moves only when it must") {
  Vector<int> vector{1, 2, 3};
  CHECK(vector[0] == 1);
  CHECK(driver.allocations == 0);
  for (int i = 0; i < 10; ++i) change.launch({}, vector);
  CHECK(copies() == std::pair{1, 0});
  CHECK(vector[0] == 11);
  CHECK(vector.read()[1] == 2);
  CHECK(copies() == std::pair{1, 1});

  look.launch({}, vector);
  CHECK(vector[0] == 11);
  CHECK(copies() == std::pair{1, 1});

  vector.write()[0] = 100;
  change.launch({}, vector);
  vector.push_back(4);
  change.launch({}, vector);
  CHECK(vector[0] == 102);
  CHECK(vector[3] == 4);
  CHECK(copies() == std::pair{3, 3});
  CHECK_ERROR(ArgumentError, vector[4], "index 4", "of 4");
}

TEST_CASE_FIXTURE(Kernels, "a launch or a change that conflicts with an open span is refused") {
  Vector<int> vector(2);
  {
    const auto span = vector.read();
    look.launch({}, vector);
    CHECK_ERROR(ArgumentError, change.launch({}, vector), "argument 1", "read() span");
    CHECK_ERROR(ArgumentError, vector.push_back(1), "span is open");
  }
  {
    const auto span = vector.write();
    CHECK_ERROR(ArgumentError, look.launch({}, vector), "write() span");
    span[0] = 5;
  }
  change.launch({}, vector);
  CHECK(vector[0] == 6);
}

TEST_CASE_FIXTURE(Kernels, "uses on different streams are ordered as far as they conflict") {
  Vector<int> vector(1);
  const Stream a;
  const Stream b;
  const int first_write = queue(change, {}, vector);
  const int read_a = queue(look, a, vector);
  CHECK(follows("look", first_write));
  const int read_b = queue(look, b, vector);
  CHECK(follows("look", first_write));
  CHECK(!follows("look", read_a));

  // Its stream is gone by the time that the host asks.
  const int second_write = queue(change, Stream(), vector);
  CHECK(follows("change", read_a));
  CHECK(follows("change", read_b));
  CHECK(vector[0] == 2);
  CHECK(follows("download", second_write));

  const int last_read = queue(look, a, vector);
  vector.write()[0] = 0;
  queue(look, b, vector);
  CHECK(follows("upload", last_read));
  CHECK(copies() == std::pair{2, 1});
}

TEST_CASE_FIXTURE(Kernels, "a Vector stays with its context, and can be read from any") {
  Vector<int> vector(1);
  change.launch({}, vector);
  const fake::Context other;
  CHECK_ERROR(ArgumentError, change.launch({}, vector), "another context");
  CHECK(vector[0] == 1);
}

TEST_CASE_FIXTURE(Kernels, "empty, moved and boolean vectors") {
  Vector<int> empty;
  look.launch({}, empty);
  CHECK(copies() == std::pair{0, 0});
  const Vector<int> taken = std::move(empty);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_ERROR(ArgumentError, look.launch({}, empty), "moved from");

  Vector<bool> flags{true, false};
  flags.write()[1] = true;
  CHECK(flags[1]);
  CHECK(Vector<int>(3, 7)[2] == 7);
}

TEST_CASE_FIXTURE(Kernels,
                  "a run of launches on the default stream still counts against other streams") {
  Vector<int> vector(1);
  const Stream other;
  queue(change, {}, vector);
  const int last_write = queue(change, {}, vector);
  queue(look, other, vector);
  CHECK(follows("look", last_write));
  queue(look, {}, vector);
  const int last_read = queue(look, {}, vector);
  const int foreign_write = queue(change, other, vector);
  CHECK(follows("change", last_read));
  queue(look, {}, vector);
  CHECK(follows("look", foreign_write));
  CHECK(vector[0] == 3);
  queue(look, {}, vector);
  queue(change, {}, vector);
  CHECK(vector[0] == 4);
}
