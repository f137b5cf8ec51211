#include "driver/api.hpp"

#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <thread>

using cukiln::detail::DeviceAddress;

namespace {

template <class T>
struct Plain {
  using type = std::conditional_t<std::is_enum_v<T>, int, T>;
};
template <class T>
requires std::is_enum_v<T>
struct Plain<T*> {
  using type = int*;
};
template <class Result, class... Params>
struct Plain<Result(Params...)> {
  using type = typename Plain<Result>::type(typename Plain<Params>::type...);
};

#define SAME_CALL(member, symbol, parameters) \
  static_assert(std::is_same_v<Plain<decltype(symbol)>::type, int parameters>, #symbol);
CUKILN_DRIVER_CALLS(SAME_CALL)
CUKILN_GREEN_CALLS(SAME_CALL)
#define SAME_CONSTANT(name, original, value) static_assert((original) == (value), #original);
CUKILN_DRIVER_CONSTANTS(SAME_CONSTANT)

using cukiln::detail::LaunchAttribute;
using cukiln::detail::LaunchWith;
static_assert(sizeof(LaunchAttribute) == sizeof(CUlaunchAttribute) &&
              offsetof(LaunchAttribute, value) == offsetof(CUlaunchAttribute, value));
static_assert(sizeof(LaunchWith) == sizeof(CUlaunchConfig) &&
              offsetof(LaunchWith, count) == offsetof(CUlaunchConfig, numAttrs));
constexpr cukiln::detail::MemoryProperties properties;
static_assert(sizeof properties == sizeof(CUmemAllocationProp) &&
              properties.type == CU_MEM_ALLOCATION_TYPE_PINNED &&
              properties.location_type == CU_MEM_LOCATION_TYPE_DEVICE &&
              offsetof(decltype(properties), device) == offsetof(CUmemAllocationProp, location.id));
static_assert(sizeof(cukiln::detail::MemoryAccess) == sizeof(CUmemAccessDesc));
using cukiln::detail::Multiprocessors;
static_assert(sizeof(Multiprocessors) == sizeof(CUdevResource) &&
              offsetof(Multiprocessors, count) == offsetof(CUdevResource, sm));

}  // namespace

TEST_CASE("a thread with no context gets the primary one, and one with its own keeps it") {
  CUcontext primary = nullptr;
  CUcontext current = nullptr;
  cuDevicePrimaryCtxRetain(&primary, 0);
  std::thread([&] {
    const cukiln::Buffer<int> buffer(1);
    cuCtxGetCurrent(&current);
  }).join();
  CHECK(current == primary);

  const fake::Context own;
  const cukiln::Buffer<int> buffer(1);
  cuCtxGetCurrent(&current);
  CHECK(current == own.get());
}

TEST_CASE("no driver call fails on a thread that has no context") {
  const auto& driver = fake::reset();
  std::optional<cukiln::Buffer<int>> buffer;
  std::thread([&] { buffer.emplace(1); }).join();
  std::thread([&] { buffer.reset(); }).join();
  CHECK(driver.frees == 1);
  CHECK(driver.calls_without_context == 0);
}

TEST_CASE("a Buffer copies what it is asked to, and no more than it holds") {
  auto& driver = fake::reset();
  {
    cukiln::Buffer<int> buffer(std::vector{1, 2, 3});
    buffer.upload(std::vector{9});
    CHECK(buffer.download() == std::vector{9, 2, 3});
    CHECK_ERROR(ArgumentError, buffer.upload(std::vector{1, 2, 3, 4}), "4 elements", "holds 3");
    const cukiln::Buffer<int> moved = std::move(buffer);
    CHECK(moved.size() == 3);
    CHECK(cukiln::Buffer<int>(0).download().empty());
  }
  CHECK(driver.allocations == 1);
  CHECK(driver.frees == 1);
  CHECK_ERROR(DriverError, cukiln::Buffer<char>(std::size_t{1} << 40), "1099511627776 bytes");
  CHECK_ERROR(ArgumentError, cukiln::Buffer<double>(SIZE_MAX / 2), "more than memory");
}

TEST_CASE("an owner is released in its own context, or not at all once that is gone") {
  auto& driver = fake::reset();
  std::optional<cukiln::Buffer<int>> buffer;
  CUcontext context = nullptr;
  {
    const fake::Context own;
    context = own.get();
    buffer.emplace(4);
  }
  int expected = 0;
  SUBCASE("from another context") { expected = 1; }
  SUBCASE("after its context") { cuCtxDestroy(context); }
  SUBCASE("after the driver") { driver.shut_down = true; }
  buffer.reset();
  CHECK(driver.frees == expected);
  fake::reset();
}

TEST_CASE("an event orders one stream after another") {
  auto& driver = fake::reset();
  const test::Project project;
  const auto kernel = project.load("__global__ void k() {}").kernel("k");
  const cukiln::Stream first;
  const cukiln::Stream second;
  cukiln::Event start;
  cukiln::Event event;
  start.record(first);
  kernel.launch({.stream = first});
  event.record(first);
  CHECK(!event.done());
  second.wait(event);
  kernel.launch({.stream = second.native()});
  CHECK(driver.work.at(1).after.contains(driver.work.at(0).number));
  CHECK(event.since(start).count() == doctest::Approx(0.001));
  CHECK(event.done());
}

TEST_CASE("an error that ends the use of the GPU says so, and blames no kernel") {
  const cukiln::Stream stream;
  for (const CUresult error : {CUDA_ERROR_MPS_CLIENT_TERMINATED, CUDA_ERROR_EXTERNAL_DEVICE}) {
    fake::reset().fault = error;
    CHECK_ERROR(DriverError, stream.synchronize(), "no kernel is at fault", "start it again");
  }
  fake::reset();
}
