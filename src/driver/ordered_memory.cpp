// Device memory that is allocated and released in a stream's order.

#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "driver/stream.hpp"
#include "support/text.hpp"

#include <map>
#include <mutex>

namespace cukiln::detail {
namespace {

struct Ordering {
  CUstream_st* stream = nullptr;
  /// The allocation is a node of a graph.
  bool was_captured = false;
};

struct Orderings {
  std::mutex mutex;
  /// The driver gives an address again only after its release has been queued.
  std::map<void*, Ordering> by_address;
  /// By context, the memory whose release could not be queued yet.
  std::multimap<std::uint64_t, std::pair<void*, Ordering>> waiting;
};

/// Never destroyed, since a static Buffer may be later still.
Orderings& orderings() {
  static auto* const instance = new Orderings;
  return *instance;
}

/// A capture takes neither a release of memory from outside it, nor a wait for what was queued
/// before it. So such memory is kept until a later call in its context finds the capture over.
void release_waiting(std::uint64_t context) {
  const std::lock_guard lock(orderings().mutex);
  for (auto [at, end] = orderings().waiting.equal_range(context); at != end;) {
    const auto [memory, order] = at->second;
    // For the default stream, the question fails while a blocking stream is captured.
    int status = 0;
    if (!order.was_captured &&
        (driver().stream_is_capturing(order.stream, &status) != 0 || status != 0)) {
      ++at;
      continue;
    }
    at = orderings().waiting.erase(at);
    driver().free_on(address_of(memory), order.stream);
    release_stream(order.stream);
  }
}

void release_in_order(void* memory) {
  const std::uint64_t context = live_context().value_or(0);
  std::unique_lock lock(orderings().mutex);
  orderings().waiting.emplace(context, std::pair(memory, orderings().by_address[memory]));
  orderings().by_address.erase(memory);
  lock.unlock();
  release_waiting(context);
}

}  // namespace

Resource allocate_on(std::size_t count, std::size_t element_size, CUstream_st* stream) {
  const std::size_t bytes = bytes_of(count, element_size);
  const ContextScope streams_own(bytes == 0 ? nullptr : other_context_of(stream));
  if (bytes == 0 || device_attribute(cu::device_memory_pools, current_device()) == 0)
    return allocate(count, element_size);
  const BesideCapture beside;
  release_waiting(current_context());
  DeviceAddress address = 0;
  if (const int result = driver().allocate_on(&address, bytes, stream); result != 0)
    throw_driver_error(result, fmt::format("allocating {} bytes on a stream", bytes));
  void* const memory = reinterpret_cast<void*>(address);
  const Ordering order{stream, is_capturing(stream)};
  hold_stream(stream);
  {
    const std::lock_guard lock(orderings().mutex);
    orderings().by_address[memory] = order;
  }
  return {memory, release_in_order};
}

}  // namespace cukiln::detail
