// Device memory at addresses that the caller chooses, which another process can map too. Unlike
// cuMemFree, releasing it waits for no kernel, so the owner must know that none still uses it.
#pragma once

#include "driver/api.hpp"
#include "support/files.hpp"

#include <optional>

namespace cukiln::detail {

/// What the addresses and sizes of mappings on the current device are multiples of.
std::size_t mapping_granule();

/// Addresses that nothing else in the process will get. It needs no context.
class AddressRange {
public:
  /// At `wanted` if the driver grants that, and else anywhere. Throws DriverError.
  explicit AddressRange(std::size_t size, DeviceAddress wanted = 0);
  ~AddressRange() { driver().unreserve(start_, size_); }
  AddressRange(const AddressRange&) = delete;
  AddressRange& operator=(const AddressRange&) = delete;

  [[nodiscard]] DeviceAddress start() const { return start_; }

private:
  DeviceAddress start_ = 0;
  const std::size_t size_;
};

/// Memory of the current device. All of these throw DriverError.
class MappedMemory {
public:
  enum class Sharing { none, by_descriptor };

  /// At `address`, within a range that outlives it, or with 0 in a range of its own.
  MappedMemory(DeviceAddress address, std::size_t size, Sharing sharing = Sharing::none);
  /// What another process has shared, to be read only.
  MappedMemory(const Descriptor& shared, std::size_t size);
  ~MappedMemory() { release(); }
  MappedMemory(const MappedMemory&) = delete;
  MappedMemory& operator=(const MappedMemory&) = delete;

  [[nodiscard]] DeviceAddress address() const { return address_; }
  [[nodiscard]] Descriptor share() const;
  /// From now on, a kernel that writes to it faults.
  void make_read_only() { allow(cu::access_read); }

private:
  void map(int access);
  void allow(int access);
  void release() noexcept;

  std::optional<AddressRange> own_range_;
  DeviceAddress address_ = 0;
  const std::size_t size_;
  unsigned long long handle_ = 0;
  bool is_mapped_ = false;
};

/// One allocation of the driver's, of any kind.
struct Allocation {
  DeviceAddress start = 0;
  std::size_t size = 0;
};
/// The one that holds `address`. Mappings that follow it in one reserved range count as part of it.
std::optional<Allocation> allocation_at(DeviceAddress address);

}  // namespace cukiln::detail
