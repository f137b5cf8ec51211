// A program of its own, since it counts all allocations and locks.

#include <cukiln/cukiln.h>

#include "driver/context.hpp"
#include "harness/support.hpp"

#include <pthread.h>

#include <cstdlib>

namespace {
thread_local int allocations = 0;
thread_local int locks = 0;
}  // namespace

void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

extern "C" int __real_pthread_mutex_lock(pthread_mutex_t* mutex);
extern "C" int __wrap_pthread_mutex_lock(pthread_mutex_t* mutex) {
  ++locks;
  return __real_pthread_mutex_lock(mutex);
}

TEST_CASE_FIXTURE(test::Scratch, "after the first, a launch from C neither allocates nor locks") {
  cukiln_loader* loader = nullptr;
  cukiln_module* module = nullptr;
  cukiln_kernel* kernel = nullptr;
  cukiln_create_loader(nullptr, (root() / "cache").c_str(), &loader);
  cukiln_load_source(loader, nullptr, "__global__ void k(int, const unsigned long long*) {}",
                     nullptr, nullptr, &module);
  REQUIRE(cukiln_find_kernel(module, "k", &kernel) == CUKILN_OK);
  // The fake driver's own record allocates.
  cukiln::detail::driver().launch = [](auto...) { return 0; };
  cukiln::detail::driver().launch_with = [](auto...) { return 0; };

  const auto cost = [&](const char* type, unsigned cluster) {
    const cukiln_config config{{2}, {1}, 0, nullptr, {cluster}, 0, 0, {}};
    const std::array args{cukiln_int(1), cukiln_pointer(nullptr, type)};
    allocations = locks = 0;
    const cukiln_status status = cukiln_launch(kernel, &config, args.data(), args.size());
    const std::array counts{allocations, locks};
    REQUIRE(status == CUKILN_OK);
    return counts;
  };
  for (const char* type : {"const unsigned long long", "uint64_t"}) {
    const std::array first = cost(type, 0);
    CHECK((first[0] > 0 && first[1] > 0));
  }
  CHECK(cost("const unsigned long long", 0) == std::array{0, 0});
  CHECK(cost("uint64_t", 2) == std::array{0, 0});
  cukiln_destroy_kernel(kernel);
  cukiln_destroy_module(module);
  cukiln_destroy_loader(loader);
}
