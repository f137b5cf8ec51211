// LoaderOptions::specialise.

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"
#include "support/text.hpp"

#include <thread>

using namespace cukiln;

struct Tensor {
  float* data;
  int rows;
  int columns;
};

namespace {

struct Specialising : test::Scratch {
  fake::State& driver = fake::reset();
  Buffer<float> data{64};

  [[nodiscard]] Kernel fresh(
      const std::string& text =
          "__global__ void k(float* p, int n, long step, float x) { p[step % n] = x; }") const {
    LoaderOptions with = options();
    with.specialise = true;
    return Loader(with).load(Source{.text = text}).kernel("k");
  }

  /// Calls `launch` with a count until `enough` variants have run, and gives what those folded.
  static std::set<std::string> learn(const Kernel& k, std::size_t enough,
                                     const std::function<void(int)>& launch) {
    std::set<std::string> used;
    int count = 0;
    CHECK(test::eventually([&] {
      for (int i = 0; i < 8; ++i) launch(count++);
      for (const VariantInfo& variant : k.variants()) {
        if (variant.launches > 24)
          used.insert(detail::join(std::span(variant.folded).subspan(1), ", "));
      }
      return used.size() >= enough;
    }));
    return used;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Specialising, "sizes are folded, and a counter, a float and an address are not") {
  const Kernel k = fresh();
  CHECK(learn(k, 1, [&](int step) { k.launch({}, data, 48, step, 1.5); }) ==
        std::set<std::string>{"p is a multiple of 16, n = 48, 0 <= step < 2^31"});
  const std::uint64_t before = k.variants().at(0).launches;
  k.launch({}, data, 49, 0, 1.5);
  k.launch({}, data, 48, -1, 1.5);
  k.launch({}, data.data() + 1, 48, 0, 1.5);
  k.launch({.block = 2}, data, 48, 0, 1.5);
  k.launch({}, data.data() + 4, 48, 7, 2.5);
  CHECK(k.variants().at(0).launches == before + 1);

  const test::LogCapture log(LogLevel::info);
  const Kernel later = fresh();
  later.launch({}, data, 48, 0, 1.5);
  CHECK(later.variants().at(0).launches == 1);
  CHECK(log.count("compiling") == 0);
}

TEST_CASE_FIXTURE(Specialising, "each of a few shapes gets its variant") {
  const Kernel k = fresh();
  const auto used =
      learn(k, 3, [&](int i) { k.launch({}, data, 10 + i % 3, i % 3 == 0 ? 5 : 6, 0); });
  CHECK(used == std::set<std::string>{"p is a multiple of 16, n = 10, step = 5",
                                      "p is a multiple of 16, n = 11, step = 6",
                                      "p is a multiple of 16, n = 12, step = 6"});
}

TEST_CASE_FIXTURE(Specialising, "a slow counter is soon left an argument") {
  const Kernel k = fresh();
  const auto is_free = [](const VariantInfo& one) {
    return one.folded.back() == "0 <= step < 2^31";
  };
  int step = 1;
  REQUIRE(test::eventually([&] {
    for (int i = 0; i < 40; ++i) k.launch({}, data, 48, step, 0);
    step += 2;
    return std::ranges::any_of(k.variants(), is_free);
  }));
  CHECK(k.variants().size() <= 5);
  CHECK(k.variants().back().folded.at(2) == "n = 48");
}

TEST_CASE_FIXTURE(Specialising, "a struct's sizes are folded, and its pointer is not") {
  const Kernel k = fresh(
      "struct Tensor { float* data; int rows, columns; };\n__global__ void k(Tensor t) { "
      "t.data[t.rows] = t.columns; }");
  CHECK(learn(k, 1, [&](int) {
          k.launch({}, Tensor{data.data(), 3, 70'000});
        }) == std::set<std::string>{"t = {?, ?, 3, 70000}"});
}

TEST_CASE_FIXTURE(Specialising, "no launch waits for a variant, nor does the program's end") {
  // Only a variant's compile reads this macro.
  const std::string text =
      "__global__ void k(int) {}\n#ifdef __CK_FOLDING\n" + test::endless_source() + "\n#endif";
  const test::LogCapture log(LogLevel::info);
  const Kernel k = fresh(text);
  REQUIRE(test::eventually([&] { return k.launch({}, 1), log.count("compiling") == 2; }));
  k.launch({}, 1);
  CHECK(k.variants().empty());
}

TEST_CASE_FIXTURE(Specialising, "threads launch while variants come, and it is off by default") {
  const Kernel k = fresh();
  std::vector<std::jthread> threads;
  for (const int n : {5, 6})
    threads.emplace_back([&, n] { learn(k, 1, [&](int) { k.launch({}, data, n, 1, 0); }); });
  threads.clear();

  const Source source{.text = "__global__ void k(int) {}"};
  const Kernel off = Loader(options()).load(source).kernel("k");
  const test::Environment on("CUKILN_SPECIALISE", "1");
  const Kernel by_variable = Loader(options()).load(source).kernel("k");
  learn(by_variable, 1, [&](int) { off.launch({}, 1), by_variable.launch({}, 1); });
  CHECK(off.variants().empty());
}

TEST_CASE_FIXTURE(Specialising, "a size that settles after a warm-up is folded then") {
  const Kernel k = fresh();
  CHECK(learn(k, 1, [&](int i) { k.launch({}, data, i + 1, 3, 0); }) ==
        std::set<std::string>{"p is a multiple of 16, 0 <= n < 2^31, step = 3"});
  CHECK(learn(k, 2, [&](int) {
          k.launch({}, data, 48, 3, 0);
        }).contains("p is a multiple of 16, n = 48, step = 3"));
}

TEST_CASE_FIXTURE(Specialising, "a variant that turns out slower gives way to the plain kernel") {
  for (const double milliseconds : {0.9, 1.1}) {
    const Kernel k = fresh(fmt::format(
        "__device__ float x; __global__ void k(int n) {{ x = n * {}; }}", milliseconds));
    k.launch({}, 1);
    driver.finishes_at_once = true;
    driver.on_launch = [&, plain = driver.work.back().image](const fake::Work& work, void**) {
      return fake::Outcome{work.image == plain ? 1 : milliseconds};
    };
    REQUIRE(test::eventually([&] { return k.launch({}, 1), !k.variants().empty(); }));
    for (int i = 0; i < 40; ++i) k.launch({}, 1);
    const double before = driver.clock;
    k.launch({}, 1);
    CHECK(driver.clock - before == doctest::Approx(std::min(milliseconds, 1.0)));
    CHECK(test::has(k.variants().at(0).failure, "slower") == (milliseconds > 1));
    driver.on_launch = nullptr;
  }
}
