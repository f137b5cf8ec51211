#include "driver/mapped_memory.hpp"

#include "driver/context.hpp"

namespace cukiln::detail {
namespace {

const CUmemAllocationProp_st* for_driver(const MemoryProperties& properties) {
  return reinterpret_cast<const CUmemAllocationProp_st*>(&properties);
}

DeviceAddress reserved_range_of(DeviceAddress address) {
  DeviceAddress start = 0;
  int attribute = cu::pointer_range_start;
  void* answer = &start;
  driver().pointer_attributes(1, &attribute, &answer, address);
  return start;
}

}  // namespace

std::size_t mapping_granule() {
  std::size_t size = 0;
  check(driver().granularity(&size, for_driver({.device = current_device()}), 0),
        "asking the size of a page");
  return size;
}

AddressRange::AddressRange(std::size_t size, DeviceAddress wanted) : size_(size) {
  check(driver().reserve(&start_, size, 0, wanted, 0), "reserving addresses");
}

MappedMemory::MappedMemory(DeviceAddress address, std::size_t size, Sharing sharing)
    : address_(address), size_(size) {
  const MemoryProperties properties{
      .handle_types = sharing == Sharing::none ? 0 : cu::handle_descriptor,
      .device = current_device()};
  check(driver().memory_create(&handle_, size, for_driver(properties), 0), "allocating memory");
  map(cu::access_write);
}

MappedMemory::MappedMemory(const Descriptor& shared, std::size_t size) : size_(size) {
  void* const number = reinterpret_cast<void*>(static_cast<std::intptr_t>(shared.get()));
  check(driver().memory_import(&handle_, number, cu::handle_descriptor), "opening shared memory");
  map(cu::access_read);
}

void MappedMemory::map(int access) try {
  if (address_ == 0) address_ = own_range_.emplace(size_).start();
  check(driver().map(address_, size_, 0, handle_, 0), "mapping memory");
  is_mapped_ = true;
  allow(access);
} catch (...) {
  release();
  throw;
}

void MappedMemory::allow(int access) {
  const MemoryAccess rule{.device = current_device(), .flags = access};
  check(driver().set_access(address_, size_, reinterpret_cast<const CUmemAccessDesc_st*>(&rule), 1),
        "mapping memory");
}

void MappedMemory::release() noexcept {
  if (is_mapped_) driver().unmap(address_, size_);
  driver().memory_release(handle_);
}

Descriptor MappedMemory::share() const {
  int number = -1;
  check(driver().memory_export(&number, handle_, cu::handle_descriptor, 0), "sharing memory");
  return Descriptor(number);
}

std::optional<Allocation> allocation_at(DeviceAddress address) {
  // Unlike the next call, this one is no error where there is none, so tools do not report it.
  const DeviceAddress range = reserved_range_of(address);
  Allocation found;
  if (range == 0 || driver().address_range(&found.start, &found.size, address) != 0)
    return std::nullopt;
  for (Allocation next;
       reserved_range_of(found.start + found.size) == range &&
       driver().address_range(&next.start, &next.size, found.start + found.size) == 0;)
    found.size += next.size;
  return found;
}

}  // namespace cukiln::detail
