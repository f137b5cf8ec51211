// What candidates run on, and what counts as the same output.

#include "harness/tuning.hpp"
#include "tune/trial/closeness.hpp"

#include <bit>
#include <limits>
#include <random>

using namespace cukiln;

struct TunedJob {
  int n;
  float* out;
};

struct __attribute__((packed)) TunedPacked {
  char tag;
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
    const Tuner tuner(loader, Source{.text = "__global__ void k(void* out) {}"}, "k",
                      {.choices = {{"block", {2, 1}}},
                       .tolerance = tolerance,
                       .retune = Rebuild::always,
                       .absolute_tolerance = absolute});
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

  double absolute = 0;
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
  absolute = 0.5;
  CHECK(verdict<float>({1e-6F}, {-3e-5F}).empty());
  CHECK(!verdict<float>({1e-6F}, {0.6F}).empty());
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
  write(
      "k.cu",
      R"(__global__ void k(float* data, int n) { asm volatile("// tile %0" :: "n"(TILE)); *data = n; })");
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

TEST_CASE_FIXTURE(Outputs, "a Vector is copied, and the reference may be the host's") {
  Vector<float> values{1, 2, 3, 4};
  effect = [](int tile, void** params) {
    for (int i = 0; i < 4; ++i) fake::param<float*>(params, 0)[i] *= tile == 2 ? 3 : 2;
  };
  TuneOptions with = tiles({2, 4});
  with.progress = [&](const Trial& trial, std::size_t, std::size_t) {
    if (trial.failure.empty()) CHECK(values[3] == 4);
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

TEST_CASE_FIXTURE(Outputs,
                  "the rows of a nested Vector are never written in the program's context") {
  Vector<Vector<float>> rows{{1}, {2, 3}};
  effect = [](int, void** params) { fake::param<float**>(params, 0)[1][1] += 1; };
  blocks("__global__ void k(float** rows) { rows[1][1] += 1; }").launch(cover(1), rows);
  CHECK(rows[1] == std::vector<float>{2, 4});
  CHECK(only_launched());
  CHECK(log.count("may store through pointers that are not its parameters") == 1);
}

TEST_CASE_FIXTURE(Outputs, "a raw pointer is tuned as it is, and overruns lose") {
  const auto tuner = [&] { return blocks("__global__ void k(float* out, const float* in) {}"); };
  tuner().launch(cover(1), data.data(), data.data());
  CHECK(launches.size() == 2);
  CHECK(data.download() == std::vector<float>{2, 3, 4, 5});
  effect = [](int, void** params) { *fake::param<float*>(params, 0) += 1; };
  blocks("__global__ void k(float& one, float* none) {}").launch(cover(1), data.data(), nullptr);
  CHECK(data.download() == std::vector<float>{3, 3, 4, 5});

  for (const auto& [at, where] :
       std::map<int, std::string>{{-2, "overran: it writes before the start"},
                                  {2, "wrong: the memory around"},
                                  {3, "overran: it writes past the end"}}) {
    effect = [at = at](int block, void** params) {
      fake::param<float*>(params, 0)[block == 1 ? at : 0] = 9;
    };
    effect = [usual = effect](int block, void** params) { usual(block, params), usual(2, params); };
    const Tuner one = tuner();
    one.launch(cover(1), View(data.data() + 1, 2), nullptr);
    CHECK(last == 2);
    test::check_has(one.results().at(0).trials.at(1).failure, {where});
    CHECK(data.download() == std::vector<float>{3, 9, 4, 5});
  }
}

TEST_CASE_FIXTURE(Outputs, "so is a pointer in a struct, however it is packed or placed") {
  effect = [](int, void** params) { fake::param<TunedJob>(params, 0).out[1] += 1; };
  const auto by_value = [&] {
    return blocks(
        "struct TunedJob { int n; float* out; }; __global__ void k(TunedJob job) { job.out[1] += "
        "1; }");
  };
  by_value().launch(cover(1), TunedJob{4, data.data()});
  by_value().launch(cover(1), writing(TunedJob{4, data.data()}, data));
  CHECK(data.download() == std::vector<float>{1, 4, 3, 4});

  effect = [](int, void** params) { *fake::param<TunedPacked>(params, 0).out += 1; };
  blocks(
      "struct __attribute__((packed)) TunedPacked { char tag; float* out; }; __global__ void "
      "k(TunedPacked) {}")
      .launch(cover(1), TunedPacked{'a', data.data()});
  effect = [](int, void** params) { *fake::param<float*>(params, 0) += 1; };
  blocks("__global__ void k(unsigned long address) { *(float*)address += 1; }")
      .launch(cover(1), reinterpret_cast<std::uintptr_t>(data.data()));
  CHECK(data.download() == std::vector<float>{3, 4, 3, 4});
  CHECK(log.count("is not tuned") == 0);
}

TEST_CASE_FIXTURE(Outputs, "a pointer to the host's own memory is never given to a candidate") {
  driver.uses_pageable_memory = true;
  driver.takes_one_process = false;
  float on_host = 1;
  effect = [](int, void** params) { *fake::param<TunedJob>(params, 0).out += 1; };
  blocks(
      "struct TunedJob { int n; float* out; }; __global__ void k(TunedJob job) { *job.out += 1; }")
      .launch(cover(1), TunedJob{1, &on_host});
  CHECK(on_host == 2);
  CHECK(log.count("(job) points to memory that cannot be copied") == 1);
}

TEST_CASE_FIXTURE(Outputs, "scratch memory is copied, and not compared") {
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

TEST_CASE_FIXTURE(Outputs, "the variables of the Loader's module are copied and compared") {
  const Source source{.text = "__device__ int count; __global__ void k() { ++count; }"};
  const Variable<int> count = loader.load(source).variable<int>("count");
  count.set(10);
  effect = [&](int, void**) { CHECK(variable<int>("count")++ == 10); };
  blocks(source.text).launch(cover(1));
  CHECK(last == 1);
  CHECK(count.get() == 11);
  effect = [&](int block, void**) { variable<int>("count") += block; };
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

TEST_CASE_FIXTURE(Outputs, "each raw pointer into a pool has its own type") {
  Buffer<int> pool(std::vector<int>(8));
  effect = [](int block, void** params) { *fake::param<int*>(params, 1) = 1'000'000'000 + block; };
  blocks("__global__ void k(float* a, int* b) {}")
      .launch(cover(1), reinterpret_cast<float*>(pool.data()), pool.data() + 4);
  CHECK(log.count("block=1 is wrong: argument 2 (b)") == 1);
}

TEST_CASE_FIXTURE(Outputs, "a slice that holds the result already is tried from zeros") {
  TuneOptions with;
  SUBCASE("with no reference") {}
  SUBCASE("with one") {
    with.reference = [](StreamView) {};
  }
  effect = [](int block, void** params) {
    if (block == 2) *fake::param<float*>(params, 0) = *fake::param<float*>(params, 1) - 2;
  };
  blocks("__global__ void k(float* out, const float* in) { *out = *in - 2; }", with)
      .launch(cover(1), View(data.data(), 2), View(data.data() + 2, 2));
  CHECK(last == 2);
}

TEST_CASE_FIXTURE(Outputs, "a result that comes from the guards is no reference") {
  effect = [&](int, void** params) {
    if (float* own = fake::param<float*>(params, 0); own != data.data()) *own = own[4];
  };
  blocks("__global__ void k(float* out) {}").launch(cover(1), data);
  CHECK(log.count("depends on memory outside its arguments") == 1);
}

TEST_CASE_FIXTURE(Outputs, "what a reference writes to a variable is put back") {
  const Source source{.text = "__device__ int count; __global__ void k() { ++count; }"};
  const Variable<int> count = loader.load(source).variable<int>("count");
  count.set(10);
  effect = [&](int, void**) { ++variable<int>("count"); };
  blocks(source.text, {.reference = [&](StreamView) { count.set(11); }}).launch(cover(1));
  CHECK(count.get() == 11);
}

TEST_CASE_FIXTURE(Outputs, "a slice of a pool needs no room for the rest") {
  Buffer<float> pool(std::size_t{32} << 20);
  driver.room = 64 << 20;
  blocks("__global__ void k(float* out) {}").launch(cover(1), View(pool.data() + (16 << 20), 4));
  CHECK(launches.size() == 2);
}

TEST_CASE_FIXTURE(Outputs, "with no room for copies, the default runs") {
  driver.room = 0;
  Tuner(loader, "k", "k", tiles({4, 2})).launch({}, config, data, 4);
  CHECK(launches == std::map<int, int>{{4, 1}});
  CHECK(log.count("no room") == 1);
  driver.room = 1 << 30;
  CHECK(run_with(tiles({4, 2}), {}) == 2);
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
  const Tuner tuner(loader,
                    Source{.text = "__global__ void k(float* a, int* b, int* calls, int* order) { "
                                   "*a = *b = *order; ++*calls, *order = *order * 2; }"},
                    "k", {.choices = {{"block", {3, 2, 1}}}});
  tuner.launch(cover(1), data, ranks, calls, View(const_cast<int*>(order.data()), 4));
  CHECK(last == 3);
  CHECK(calls.download()[0] == 1);
  CHECK(ranks.download() == std::vector{3, 1, 2, 0});
}

TEST_CASE_FIXTURE(Outputs, "what cannot be copied makes the default run, once") {
  SUBCASE("in the program's context") {}
  SUBCASE("in another process") { driver.takes_one_process = false; }
  for (const std::string body :
       {"surf2Dwrite(1.f, to, 0, 0);", "*(void**)out = malloc(8);",
        R"(asm volatile("sust.p.1d.b32.trap [%0, {%1}], {%1};" :: "l"(to), "r"(0));)"}) {
    launches.clear();
    blocks("__global__ void k(float* out, cudaSurfaceObject_t to) { " + body + " }")
        .launch(cover(1), data, 1ULL);
    CHECK(launches == std::map<int, int>{{2, 1}});
  }
  CHECK(log.count("is not tuned, and runs its default") == 3);
}

TEST_CASE_FIXTURE(Outputs, "another stream's work on the same Buffer is never undone") {
  TuneOptions with = tiles({2, 4});
  effect = [](int, void** params) { *fake::param<float*>(params, 0) += 1; };
  with.progress = [&](const Trial&, std::size_t, std::size_t) {
    return data.data()[3] += 10, true;
  };
  SUBCASE("with no reference") {}
  SUBCASE("with one") {
    with.reference = [&](StreamView) { *data.data() += 1; };
  }
  run_with(with);
  CHECK(data.download() == std::vector<float>{2, 2, 3, 24});
}

TEST_CASE_FIXTURE(
    Outputs, "a winner does not run on pointers that are less aligned than it was checked on") {
  const Tuner tuner(loader, "k", "k", tiles({4, 2}));
  effect = [](int, void** params) { *fake::param<float*>(params, 0) += 1; };
  tuner.launch({1}, config, View(data.data(), 1), 4);
  for (const Tuner& one : {tuner, Tuner(loader, "k", "k", tiles({4, 2}))}) {
    for (const int first : {0, 1, 0, 2}) {
      launches.clear();
      one.launch({1}, config, View(data.data() + first, 1), 4);
      CHECK(launches == std::map<int, int>{{first == 0 ? 2 : 4, 1}});
    }
  }
  CHECK(log.count("less aligned") == 2);
  tuner.launch({2}, config, data.data() + 1, 4);
  tuner.launch({2}, config, data.data() + 2, 4);
  CHECK(last == 2);
}
