#pragma once

#include <cukiln/detail/resource.hpp>

#include "driver/api.hpp"

#include <cstdint>

namespace cukiln::detail {

inline DeviceAddress address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Throws ArgumentError if it overflows.
std::size_t bytes_of(std::size_t count, std::size_t element_size);

/// With no owner. Null for none.
void* allocate_bytes(std::size_t bytes);

enum class PointerReach {
  /// It is certain that a kernel in the current context cannot follow it.
  none,
  /// It is the host's memory, which the program has pinned and may unpin.
  while_pinned,
  lasting,
};
PointerReach reach_of(const void* pointer);

}  // namespace cukiln::detail
