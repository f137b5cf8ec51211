// What is restored, what is asked, and what counts as the same output.

#include "harness/tuning.hpp"
#include "tune/closeness.hpp"

#include <bit>
#include <limits>
#include <random>

using namespace cukiln;

struct TunedJob {
  int n;
  float* out;
};

namespace {

struct Outputs : test::Tuning {
  /// The failure of a candidate that leaves `other` where the reference leaves `right`.
  template <class T>
  std::string verdict(const std::vector<T>& right, const std::vector<T>& other,
                      std::optional<double> tolerance = {}) {
    Buffer<T> out(right.size());
    effect = [&](int block, void** params) {
      std::ranges::copy(block == 2 ? right : other, fake::param<T*>(params, 0));
    };
    const Tuner tuner(
        loader, Source{.text = "__global__ void k(void* out) {}"}, "k",
        {.choices = {{"block", {2, 1}}}, .tolerance = tolerance, .retune = Rebuild::always});
    tuner.launch(cover(1), out);
    trials = tuner.results().at(0).trials;
    CHECK((last == 1) == failure_of(1).empty());
    return failure_of(1);
  }

  Tuner blocks(const std::string& text, TuneOptions with = {}) const {
    with.choices = {{"block", {2, 1}}};
    with.retune = Rebuild::always;
    return Tuner(loader, Source{.text = text}, "k", with);
  }

  const test::LogCapture log;
};

}  // namespace

TEST_CASE_FIXTURE(Outputs,
                  "floating outputs pass within their tolerance, and others only if equal") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float infinity = std::numeric_limits<float>::infinity();
  CHECK(verdict<float>({1, 2, 0, nan, infinity}, {1.0001F, 2, 1e-5F, -nan, infinity}).empty());
  test::check_has(verdict<float>({1, 2}, {1, 2.01F}),
                  {"wrong", "(out) has 2.01 for 2 at element 1"});
  CHECK(log.count("block=1 is wrong") == 1);
  CHECK(verdict<float>({1, 2}, {1, 2.01F}, 0.01).empty());
  CHECK(!verdict<float>({1, 2}, {1.0001F, 2}, 0).empty());
  CHECK(!verdict<float>({1e-20F, 2e-20F}, {1e-20F, 0}).empty());
  CHECK(!verdict<float>({1, 2, 3e38F}, {5, 2, 3e38F}).empty());
  CHECK(!verdict<float>({3e38F, 3e38F, 3e38F, 1, 2}, {3e38F, 3e38F, 3e38F, 5, 2}).empty());
  CHECK(!verdict<float>({1, 2}, {1, nan}).empty());
  CHECK(!verdict<float>({1, nan}, {1, 2}).empty());
  CHECK(!verdict<float>({infinity}, {-infinity}).empty());
  CHECK(!verdict<double>({1}, {1 + 1e-6}).empty());
  CHECK(verdict<std::array<double, 2>>({{1, 2}}, {{1, 2 + 1e-12}}).empty());
  CHECK(!verdict<int>({1'000'000}, {1'000'001}, 0.1).empty());

  std::vector<float> many(40'001, 1);
  std::vector<float> other = many;
  other.back() = 2;
  test::check_has(verdict(many, other), {"at element 40000"});
}

TEST_CASE_FIXTURE(Outputs, "a struct is compared by its members, each at its own scale") {
  struct Body {
    char tag;
    double mass;
    float at[2];
    std::array<std::array<float, 2>, 2> turn;
    int id;
  };
  const Body right{'a', 1e-20, {1e3F, 2e3F}, {{{1, 2}, {3, 4}}}, 7};
  const auto with = [&](auto change) {
    Body other = right;
    change(other);
    return verdict<Body>({right, right}, {right, other});
  };
  CHECK(
      with([](Body& b) { b.at[1] += 0.01F, b.turn[1][1] += 1e-5F, b.mass *= 1 + 1e-12; }).empty());
  CHECK(with([](Body& b) { reinterpret_cast<char*>(&b)[3] ^= 1; }).empty());
  test::check_has(with([](Body& b) { b.mass = 0; }), {"at element 1, byte 8"});
  test::check_has(with([](Body& b) { b.turn[1][1] = 5; }), {"has 5 for 4 at element 1, byte 36"});
  CHECK(!with([](Body& b) { ++b.id; }).empty());
  CHECK(!with([](Body& b) { ++b.tag; }).empty());

  // A bit-field cannot be seen, and is no padding.
  struct Flagged {
    char tag;
    unsigned flags : 4;
    float x;
  };
  CHECK(!verdict<Flagged>({{'a', 1, 2}}, {{'a', 3, 2}}).empty());
}

TEST_CASE("floating values are read from their bits") {
  using detail::tuning::floating_value;
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const std::uint64_t bits = random() >> (i % 3 == 0 ? 12 : 0);
    const auto word = static_cast<std::uint32_t>(bits);
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    REQUIRE(same(floating_value(bits, 8, 11), std::bit_cast<double>(bits)));
    REQUIRE(same(floating_value(word, 4, 8), std::bit_cast<float>(word)));
    REQUIRE(same(floating_value(word >> 16, 2, 8), std::bit_cast<float>(word >> 16 << 16)));
  }
  CHECK(floating_value(0xc100, 2, 5) == -2.5);
  CHECK(floating_value(0x0001, 2, 5) == std::ldexp(1, -24));
  CHECK(std::isinf(floating_value(0x7c00, 2, 5)));
}

TEST_CASE_FIXTURE(Outputs, "a candidate that does nothing is wrong, even if the result is there") {
  effect = [](int tile, void** params) {
    for (int i = 0; i < tile / 2; ++i)
      fake::param<float*>(params, 0)[i] = static_cast<float>(i + 1);
  };
  CHECK(run_with(tiles({8, 4})) == 8);
  test::check_has(failure_of(4), {"has 0 for 3"});
  CHECK(log.count("changes no memory") == 0);
  effect = [](int, void**) {};
  CHECK(run_with(tiles({8, 4}), {5}) == 4);
  CHECK(log.count("changes no memory") == 1);
  CHECK(data.download() == std::vector<float>{1, 2, 3, 4});
}

TEST_CASE_FIXTURE(Outputs, "a Vector is restored, and the reference may be the host's") {
  Vector<float> values{1, 2, 3, 4};
  effect = [](int tile, void** params) {
    for (int i = 0; i < 4; ++i) fake::param<float*>(params, 0)[i] *= tile == 2 ? 3 : 2;
  };
  TuneOptions with = tiles({2, 4});
  with.progress = [&](const Trial&, std::size_t, std::size_t) {
    CHECK(values[3] == 4);
    return true;
  };
  with.reference = [&](StreamView) {
    for (float& value : values.write()) value *= 2;
  };
  Tuner(loader, "k", "k", with).launch({}, config, values, 4);
  CHECK(last == 4);
  CHECK(values[3] == 8);

  with.progress = nullptr;
  with.reference = [&](StreamView) { values.write()[0] = -1; };
  const Tuner hopeless(loader, "k", "k", with);
  CHECK_ERROR(ArgumentError, hopeless.launch({1}, config, values, 4), "no candidate", "TILE=2");
  CHECK(values[0] == 2);
  const auto open = values.write();
  CHECK_ERROR(ArgumentError, hopeless.launch({1}, config, values, 4), "write() span");
}

TEST_CASE_FIXTURE(Outputs, "the rows of a nested Vector are restored") {
  Vector<Vector<float>> rows{{1}, {2, 3}};
  effect = [](int, void** params) { fake::param<float**>(params, 0)[1][1] += 1; };
  blocks("__global__ void k(float** rows) {}").launch(cover(1), rows);
  CHECK(rows[1] == std::vector<float>{2, 4});
  CHECK(launches.size() == 2);
}

TEST_CASE_FIXTURE(Outputs, "the extent of a raw pointer is asked for") {
  const auto tuner = [&] { return blocks("__global__ void k(float* out, const float* in) {}"); };
  CHECK_ERROR(ArgumentError, tuner().launch(cover(1), data.data(), data.data()),
              "argument 1 (out) is a raw pointer", "View(pointer, count)");
  CHECK(launches.empty());
  tuner().launch(cover(1), View(data.data(), 4), data.data());
  CHECK(data.download() == std::vector<float>{2, 3, 4, 5});
  effect = [](int, void** params) { *fake::param<float*>(params, 0) += 1; };
  blocks("__global__ void k(float& one, float* none) {}").launch(cover(1), data.data(), nullptr);
  CHECK(data.download() == std::vector<float>{3, 3, 4, 5});
}

TEST_CASE_FIXTURE(Outputs, "so is that of a pointer in a struct, a table or a variable") {
  const std::string job_type = "struct TunedJob { int n; float* out; };";
  const TunedJob job{4, data.data()};
  const auto by_value = [&] { return blocks(job_type + "__global__ void k(TunedJob job) {}"); };
  effect = [](int, void** params) { *fake::param<TunedJob>(params, 0).out += 1; };
  CHECK_ERROR(ArgumentError, by_value().launch(cover(1), job), "(job) holds a device pointer",
              "writing(");
  by_value().launch(cover(1), writing(job, data));

  const Buffer<TunedJob> jobs(std::vector<TunedJob>{{0, nullptr}, job});
  const auto in_array = [&] {
    return blocks(job_type + "__global__ void k(const TunedJob* jobs) {}");
  };
  effect = [](int, void** params) { *fake::param<TunedJob*>(params, 0)[1].out += 1; };
  CHECK_ERROR(ArgumentError, in_array().launch(cover(1), jobs), "holds a device pointer");
  CHECK_ERROR(ArgumentError, in_array().launch(cover(1), jobs.data()), "holds a device pointer");
  const TunedJob next_door{2, data.data() + 2};
  CHECK_ERROR(ArgumentError,
              blocks(job_type + "__global__ void k(float*, TunedJob) {}")
                  .launch(cover(1), View(data.data(), 2), next_door),
              "holds a device pointer");
  in_array().launch(cover(1), writing(jobs, View(data.data(), 1)));

  const Buffer<float*> table(std::vector<float*>{data.data()});
  CHECK_ERROR(ArgumentError,
              blocks("__global__ void k(float* const* table) {}").launch(cover(1), table),
              "holds a device pointer");
  CHECK_ERROR(ArgumentError,
              blocks("__global__ void k(unsigned long address) {}")
                  .launch(cover(1), reinterpret_cast<std::uintptr_t>(data.data())),
              "holds a device pointer");
  const Source global{.text = "__device__ float* out; __global__ void k(int) { *out += 1; }"};
  loader.load(global).variable<float*>("out").set(data.data());
  effect = [&](int, void**) { *data.data() += 1; };
  CHECK_ERROR(ArgumentError, blocks(global.text).launch(cover(1), 0), "the variable out holds");
  CHECK_ERROR(ArgumentError, blocks(global.text).launch(cover(1), writing(0)),
              "the variable out holds");
  blocks(global.text).launch(cover(1), writing(0, data));
  CHECK(data.download() == std::vector<float>{4, 2, 3, 4});
}

TEST_CASE_FIXTURE(Outputs, "scratch memory is restored, and not compared") {
  Vector<int> partial{0};
  effect = [](int block, void** params) {
    *fake::param<float*>(params, 0) += 1;
    *fake::param<int*>(params, 1) += block;
  };
  blocks("__global__ void k(float* out, int* partial) {}")
      .launch(cover(1), data, cukiln::scratch(partial));
  CHECK(last == 1);
  CHECK(partial[0] == 1);
}

TEST_CASE_FIXTURE(Outputs, "the variables of the Loader's module are restored and compared") {
  const Source source{.text = "__device__ int count; __global__ void k() { ++count; }"};
  const Variable<int> count = loader.load(source).variable<int>("count");
  count.set(10);
  int* const address = count.data();
  effect = [&](int, void**) { ++*address; };
  blocks(source.text).launch(cover(1));
  CHECK(last == 1);
  CHECK(count.get() == 11);
  effect = [&](int block, void**) { *address += block; };
  blocks(source.text).launch(cover(1));
  CHECK(count.get() == 13);
  CHECK(log.count("the variable count has") == 1);
}

TEST_CASE_FIXTURE(Outputs, "modules of their own need their variables set") {
  write("k.cu", R"(__constant__ float gain; const __device__ int fixed[2] = {1, 2};
    __global__ void k(float* data, int n) { asm volatile("// tile %0" :: "n"(TILE)); *data = gain + fixed[n]; })");
  TuneOptions with = tiles({4, 2});
  CHECK_ERROR(ArgumentError, run_with(with), "the variable gain", "TuneOptions::prepare");
  with.prepare = [](const Module& module, const Candidate& c) {
    module.variable<float>("gain").set(static_cast<float>(c["TILE"]));
  };
  for (int round = 0; round < 2; ++round) {
    const Tuner tuner(loader, "k", "k", with);
    tuner.launch({}, config, data, 4);
    CHECK(tuner.results().at(0).module.variable<float>("gain").get() == 2);
  }
}

TEST_CASE_FIXTURE(Outputs, "with no room for copies, the default runs") {
  Tuner(loader, "k", "k", tiles({4, 2})).launch({}, config, View(data.data(), 1UL << 40), 4);
  CHECK(launches == std::map<int, int>{{4, 1}});
  CHECK(log.count("no room") == 1);
}

TEST_CASE_FIXTURE(Outputs,
                  "each output that holds the result already is checked, whatever else changes") {
  Buffer<int> ranks(std::vector{3, 1, 2, 0});
  Buffer<int> calls(std::vector{0});
  const Buffer<int> order(std::vector{1, 0, 3, 2});
  effect = [](int block, void** params) {
    ++*fake::param<int*>(params, 2);
    if (block != 1) std::ranges::copy(std::array{3, 1, 2, 0}, fake::param<int*>(params, 1));
    if (block != 2)
      std::ranges::copy(std::array{1.F, 2.F, 3.F, 4.F}, fake::param<float*>(params, 0));
    // An input is never blanked, though the kernel could write to it.
    CHECK(fake::param<int*>(params, 3)[0] == 1);
  };
  const Tuner tuner(loader, Source{.text = "__global__ void k(float*, int*, int*, int*) {}"}, "k",
                    {.choices = {{"block", {3, 2, 1}}}});
  tuner.launch(cover(1), data, ranks, calls, View(const_cast<int*>(order.data()), 4));
  CHECK(last == 3);
  CHECK(calls.download()[0] == 1);
  CHECK(ranks.download() == std::vector{3, 1, 2, 0});
}

TEST_CASE_FIXTURE(Outputs, "a surface is asked about") {
  const Tuner tuner = blocks(
      "__global__ void k(float*, cudaSurfaceObject_t to, long n) { surf2Dwrite(1.f, to, 0, n); }");
  CHECK_ERROR(ArgumentError, tuner.launch(cover(1), data, 1ULL, 0L), "(to) may be a surface");
  tuner.launch(cover(1), data, writing(1ULL), 0L);
  CHECK(last == 1);
}
