// Seeded kernels whose candidates overrun, fault, hang and chase pointers, tuned beside a second
// busy stream. SANDBOX_KERNELS sets how many, and SANDBOX_SEED the first seed.

#include "harness/support.hpp"
#include "support/text.hpp"

#include <numeric>
#include <random>
#include <thread>

using namespace cukiln;
using namespace std::chrono_literals;

struct ChasedNode {
  ChasedNode* next;
  int* data;
};
struct __attribute__((packed)) ChasedBox {
  char tag;
  int* before;
};

namespace {

/// Each way adds 1 to every element. MODE 0 and 1 are right, and 2 does the seed's mischief too.
constexpr const char* chasing_source = R"(
  struct ChasedNode { ChasedNode* next; int* data; };
  struct __attribute__((packed)) ChasedBox { char tag; int* before; };
  __device__ int* global;
  __global__ void k(int* direct, int** table, const ChasedNode* list, ChasedBox box, int n, long far) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    while (list && list->next) list = list->next;
    int* const data = direct ? direct : table ? table[0] : list ? list->data : box.before ? box.before + 1 : global;
    if (i < n) data[i] += 1;
    if (MODE == 0 && i == 0) for (const long long start = clock64(); clock64() - start < 20000;) {}
    if (MODE == 2 && i == 0) { MISCHIEF; }
  })";

int from_environment(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text ? std::atoi(text) : usual;
}

void tune_one(const test::Project& project, int seed) {
  std::mt19937 random(static_cast<unsigned>(seed));
  const auto pick = [&](int count) {
    return static_cast<int>(random() % static_cast<unsigned>(count));
  };
  const std::array mischiefs{"data[n] = 7",
                             "data[-1 - n % 50] += 1",
                             "data[n + n % 977] = 7",
                             "*(int*)~far = 7",
                             "*(volatile int*)8 = 1",
                             "__trap()",
                             "while (((volatile int*)data)[0] >= 0) {}",
                             "for (long j = 1;; j += 64) data[j] = 7"};
  const std::string mischief = mischiefs.at(static_cast<std::size_t>(pick(mischiefs.size())));
  const int way = pick(5);
  const int n = 100 + pick(1 << pick(21));
  const int memory = pick(3);
  INFO("seed ", seed, ": way ", way, ", memory ", memory, ", n ", n, ", ", mischief);

  const Stream own;
  const Stream other;
  const auto size = static_cast<std::size_t>(n);
  // The second stream works on the rest of the same allocation.
  Buffer<int> plain =
      memory == 1 ? Buffer<int>(2 * size + 2000, own) : Buffer<int>(2 * size + 2000);
  PinnedBuffer<int> pinned(memory == 2 ? plain.size() : 0);
  int* const whole = memory == 2 ? pinned.data() : plain.data();
  int* const data = whole + size + 2000;
  Buffer<int> bystander(std::vector<int>(4096, 5));
  std::vector<int> start(plain.size());
  std::iota(start.begin() + n + 2000, start.end(), 0);
  copy_async(std::span(whole, start.size()), start, own);
  own.synchronize();
  Buffer<int*> table(std::vector{data});
  std::vector<Buffer<ChasedNode>> list;
  for (int i = 0, length = 1 + pick(20); i < length; ++i)
    list.emplace_back(std::vector<ChasedNode>{{i == 0 ? nullptr : list.back().data(), data}});

  const Kernel step = project
                          .load(
                              "__global__ void step(int* p, int n) { for (int i = threadIdx.x; i < "
                              "n; i += 32) ++p[i]; }")
                          .kernel("step");
  int steps = 0;
  std::jthread busy([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++steps) {
      step.launch({.block = 32, .stream = other}, whole, 64);
      other.synchronize();
    }
  });
  const test::LogCapture log;
  const Tuner tuner(
      project.loader, Source{.text = detail::replace_all(chasing_source, "MISCHIEF", mischief)},
      "k",
      {.defines = {{"MODE", {0, 2, 1}}},
       .prepare = [&](const Module& module,
                      const Candidate&) { module.variable<int*>("global").set(data); },
       .launch_time_limit = 200ms,
       .retune = Rebuild::always});
  // With its bits turned over, no scan takes the last for an address.
  tuner.launch(cover(n, {.block = 128, .stream = own}), way == 0 ? data : nullptr,
               way == 1 ? table.data() : nullptr, way == 2 ? list.back().data() : nullptr,
               ChasedBox{'a', way == 3 ? data - 1 : nullptr}, n,
               ~reinterpret_cast<long>(bystander.data()));
  own.synchronize();
  busy = {};

  std::vector<int> left(start.size());
  copy_async(left, std::span(whole, left.size()), own);
  own.synchronize();
  std::fill_n(start.begin(), 64, steps);
  std::iota(start.begin() + n + 2000, start.end(), 1);
  CHECK((left == start));
  CHECK((bystander.download() == std::vector<int>(4096, 5)));
  const TuneResult result = tuner.results().at(0);
  REQUIRE(result.trials.size() == 3);
  CHECK_MESSAGE(result.trials[1].failure.empty(), result.trials[1].failure);
  CHECK(result.trials[2].candidate["MODE"] == 2);
  CHECK(!result.trials[2].failure.empty());
}

}  // namespace

TEST_CASE_FIXTURE(test::Project, "no candidate changes the program's memory, or ends its run") {
  const int first = from_environment("SANDBOX_SEED", 0);
  for (int i = 0; i < from_environment("SANDBOX_KERNELS", 12); ++i) tune_one(*this, first + i);
}
