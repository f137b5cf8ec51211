#include "fake_driver/fake_driver.hpp"
#include "harness/support.hpp"

#include <algorithm>
#include <random>

using namespace cukiln;

namespace {

template <class To, class From>
concept Copies = requires {
  copy_async(std::declval<To>(), std::declval<From>());
};
static_assert(Copies<Buffer<int>&, const PinnedBuffer<int>&>);
static_assert(Copies<View<int>, std::span<const int>> && Copies<std::vector<int>&, Buffer<int>&>);
static_assert(!Copies<const Buffer<int>&, Buffer<int>&> && !Copies<Buffer<int>&, Buffer<float>&>);
static_assert(!Copies<Buffer<int>&, std::vector<int>> && !Copies<Buffer<int>&, std::array<int, 2>>);
static_assert(!Copies<PinnedBuffer<int>, Buffer<int>&> && !Copies<Vector<int>&, Buffer<int>&>);
static_assert(!std::is_constructible_v<Buffer<float>, std::size_t, int>);

/// Fills at each alignment, with values that repeat within themselves and values that do not.
template <std::size_t Size>
void check_fills(std::mt19937& random) {
  using Element = std::array<unsigned char, Size>;
  for (int round = 0; round < 60; ++round) {
    const std::size_t offset = random() % 5;
    const std::size_t count = random() % 40;
    const std::size_t period = 1 + random() % Size;
    Element value{};
    for (std::size_t i = 0; i < Size; ++i)
      value[i] = i < period ? static_cast<unsigned char>(random()) : value[i - period];
    std::vector<unsigned char> expected(offset + count * Size + 8, 7);
    Buffer<unsigned char> bytes(expected);
    fill_async(View(reinterpret_cast<Element*>(bytes.data() + offset), count), value);
    for (std::size_t i = 0; i < count * Size; ++i) expected[offset + i] = value[i % Size];
    CHECK(bytes.download() == expected);
  }
}

}  // namespace

TEST_CASE("queued copies go every way, and wait for nothing") {
  auto& driver = fake::reset();
  const Stream stream;
  PinnedBuffer<int> in(4), out(3);
  Buffer<int> first(4), second(6);
  std::ranges::copy(std::array{1, 2, 3, 4}, in.begin());
  copy_async(first, in, stream);
  fill_async(second, 9, stream);
  copy_async(View(second.data() + 2, 4), first, stream);
  copy_async(out, View(second.data() + 1, 3), stream);
  CHECK(std::ranges::equal(out, std::array{9, 1, 2}));
  CHECK(std::ranges::count(driver.work, stream.native(), &fake::Work::stream) == 4);
  CHECK(cuStreamQuery(stream.native()) == CUDA_ERROR_NOT_READY);

  CHECK_ERROR(ArgumentError, copy_async(out, first), "4 elements", "holds 3");
  CHECK_ERROR(ArgumentError, copy_async(second, View(second.data() + 2, 3)), "overlap");
  CHECK_NOTHROW(copy_async(second, View(second.data() + 3, 3)));
  const PinnedBuffer<int> none(0);
  copy_async(first, none);
  CHECK(driver.work.size() == 5);
  CHECK_ERROR(DriverError, PinnedBuffer<char>(std::size_t{1} << 40), "pinning 1099511627776");
  CHECK_ERROR(ArgumentError, PinnedBuffer<double>(SIZE_MAX / 2), "more than memory");
}

TEST_CASE("a fill sets elements of any size, and nothing beside them") {
  auto& driver = fake::reset();
  Buffer<double> numbers(1000);
  fill_async(numbers, 0);
  CHECK(driver.work.size() == 1);
  fill_async(numbers, 0.1);
  CHECK(driver.work.size() == 1 + 2 + 10);
  CHECK(numbers.download() == std::vector(1000, 0.1));

  std::mt19937 random(1);
  [&]<std::size_t... Sizes>(std::index_sequence<Sizes...>) {
    ((fake::reset(), check_fills<Sizes>(random)), ...);
  }
  (std::index_sequence<1, 2, 3, 4, 6, 8, 12>());
}

TEST_CASE("a Graph records copies and fills, and refuses those that a replay would miss") {
  auto& driver = fake::reset();
  Buffer<double> device(4);
  PinnedBuffer<double> host(4);
  const Graph graph([&](StreamView stream) {
    Buffer<double> scratch(4, stream);
    fill_async(scratch, 1.5, stream);
    copy_async(host, scratch, stream);
  });
  CHECK(driver.count("free") == 1);
  CHECK(driver.captures_ruined == 0);
  CHECK_ERROR(ArgumentError, Graph([&](StreamView) { copy_async(host, device); }),
              "copy is not on its stream");
  CHECK_ERROR(ArgumentError, Graph([&](StreamView) { fill_async(device, 1); }),
              "fill is not on its stream");
}

TEST_CASE("a Buffer in a stream's order is released in that order") {
  auto& driver = fake::reset();
  std::optional<Stream> stream(std::in_place);
  CUstream handle = stream->native();
  std::optional<Buffer<int>> buffer(std::in_place, 8, *stream);
  fill_async(*buffer, 1, *stream);

  SUBCASE("without a wait, also after its Stream has gone") {
    stream.reset();
    CHECK(driver.streams_destroyed == 0);
    buffer.reset();
    CHECK(driver.streams_destroyed == 1);
    CHECK(driver.work.back().name == "free");
    CHECK(driver.work.back().stream == handle);
    CHECK(driver.waiting_frees == 0);
    CHECK(driver.frees == 1);
  }
  SUBCASE("but not into a capture that began after it was made") {
    CUgraph graph = nullptr;
    cuStreamBeginCapture(handle, CU_STREAM_CAPTURE_MODE_GLOBAL);
    buffer.reset();
    cuStreamEndCapture(handle, &graph);
    cuGraphDestroy(graph);
    CHECK(driver.count("free") == 0);
    CHECK(driver.captures_ruined == 0);
    buffer.emplace(8, *stream);
    CHECK(driver.count("free") == 1);
    CHECK(driver.waiting_frees == 0);
  }
  SUBCASE("in the stream's own context") {
    const fake::Context other(1);
    const Buffer<int> more(8, *stream);
    CHECK(driver.work.back().name == "allocate");
    CHECK(driver.work.back().context == driver.work.front().context);
  }
  SUBCASE("or as any other, on a device that has no such memory") {
    driver.has_memory_pools = false;
    CHECK(Buffer<int>(8, *stream).size() == 8);
    CHECK(driver.waiting_frees == 1);
    driver.has_memory_pools = true;
  }
}
