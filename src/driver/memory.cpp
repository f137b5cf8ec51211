#include "driver/memory.hpp"

#include <cukiln/buffer.hpp>
#include <cukiln/error.hpp>

#include "driver/context.hpp"
#include "driver/lull.hpp"
#include "driver/stream.hpp"
#include "support/text.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace cukiln::detail {
namespace {

std::size_t bytes_to_copy(const Extent& extent, std::size_t count) {
  if (count > extent.count) {
    throw ArgumentError(
        fmt::format("cannot copy {} elements: the device memory holds {}", count, extent.count));
  }
  return count * extent.element_size;
}

/// Runs `copy` in the stream's context, or for a default stream in the memory's own, and waits for
/// it.
void copy_and_wait(const Extent& memory, CUstream_st* stream, std::string_view doing, auto copy) {
  const BesideCapture beside;
  std::optional<ContextScope> scope;
  if (const auto caller = live_context(); memory.owner && caller != memory.owner->context_id()) {
    // There the handle names another stream, and the caller's kernels may be using the memory.
    if (caller && is_implicit(stream)) StreamView(stream).synchronize();
    if (!scope.emplace(*memory.owner).alive())
      throw ArgumentError("a Buffer's memory was lost with its context");
  }
  const ContextScope streams_own(other_context_of(stream));
  current_context();
  // This fails, and does no harm, where the copy would ruin the capture of a blocking stream.
  int status = 0;
  if (!stream) check(driver().stream_is_capturing(nullptr, &status), doing);
  check(copy(), doing);
  StreamView(stream).synchronize();
}

/// Asks the system, so that it does not fault. Where that may not be asked, the answer is no.
bool host_can_read(const void* pointer) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(pointer), 1};
  // Not through the C library, where a sanitiser would check the address.
  return ::syscall(SYS_process_vm_readv, ::getpid(), &to, 1, &from, 1, 0) == 1;
}

}  // namespace

void* allocate_bytes(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  current_context();
  const BesideCapture beside;
  DeviceAddress address = 0;
  if (const int result = driver().allocate(&address, bytes); result != 0) {
    throw_driver_error(result, fmt::format("allocating {} bytes on the device", bytes));
  }
  return device_ptr<void>(address);
}

std::size_t bytes_of(std::size_t count, std::size_t element_size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes)) {
    throw ArgumentError(
        fmt::format("{} elements of {} bytes are more than memory can hold", count, element_size));
  }
  return bytes;
}

Resource allocate(std::size_t count, std::size_t element_size) {
  const std::size_t bytes = bytes_of(count, element_size);
  if (bytes == 0) return {};
  // cuda.h lets cuMemFree wait for all work in flight, so no right program frees where a wait would
  // harm it. The lull's loads do their own waiting, and need none from cuMemFree.
  return {allocate_bytes(bytes), [](void* memory) {
            if (driver().free(address_of(memory)) == 0) use_lull();
          }};
}

Resource allocate_pinned(std::size_t count, std::size_t element_size) {
  const std::size_t bytes = bytes_of(count, element_size);
  if (bytes == 0) return {};
  current_context();
  const BesideCapture beside;
  void* memory = nullptr;
  if (const int result = driver().allocate_pinned(&memory, bytes, cu::pinned_portable); result != 0)
    throw_driver_error(result, fmt::format("pinning {} bytes of host memory", bytes));
  return {memory, [](void* handle) { driver().free_pinned(handle); }};
}

void upload(Extent to, const void* from, std::size_t count, CUstream_st* stream) {
  const std::size_t bytes = bytes_to_copy(to, count);
  if (bytes == 0) return;
  copy_and_wait(to, stream, "copying to the device",
                [&] { return driver().upload(address_of(to.address), from, bytes, stream); });
}

void download(Extent from, void* to, std::size_t count, CUstream_st* stream) {
  const std::size_t bytes = bytes_to_copy(from, count);
  if (bytes == 0) return;
  copy_and_wait(from, stream, "copying from the device",
                [&] { return driver().download(to, address_of(from.address), bytes, stream); });
}

PointerReach reach_of(const void* pointer) {
  constexpr unsigned host_memory = 1;  // CU_MEMORYTYPE_HOST
  bool is_gpu_memory = false;
  // It may be the end of a range.
  for (const DeviceAddress address : {address_of(pointer), address_of(pointer) - 1}) {
    DeviceAddress on_device = 0;
    unsigned type = 0;
    std::array attributes{cu::pointer_on_device, cu::pointer_memory_type};
    std::array<void*, 2> answers{&on_device, &type};
    // Unlike the call for one attribute, it does not fail for an address that it does not know.
    if (driver().pointer_attributes(2, attributes.data(), answers.data(), address) != 0 ||
        on_device != 0)
      return type == host_memory ? PointerReach::while_pinned : PointerReach::lasting;
    is_gpu_memory = is_gpu_memory || type != 0;
  }
  // The driver knows nothing of a kernel's heap, or of what a graph will allocate. The host cannot
  // read those, which tells them from its own memory. On some systems kernels can use that too.
  const bool is_out = (is_gpu_memory || host_can_read(pointer)) &&
                      device_attribute(cu::device_pageable_access, current_device()) == 0;
  return is_out ? PointerReach::none : PointerReach::lasting;
}

}  // namespace cukiln::detail
