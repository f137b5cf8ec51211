#pragma once

#include <cukiln/tuner.hpp>

#include <cstring>

namespace cukiln::detail::tuning {

/// How well each pointer among the arguments and their members is aligned, up to the widest access
/// of the current device. A Vector has none here, as it always is.
std::vector<std::uint8_t> alignments_of(const TunedArguments& arguments);

/// Tells whether a launch's pointers are as well aligned as those that a winner was checked on.
class AlignmentGuard {
public:
  /// With no alignments, every launch passes.
  AlignmentGuard(const TypeList& types, const std::vector<std::uint8_t>& alignments);

  [[nodiscard]] bool passes(const Slot* slots) const {
    std::uintptr_t stray_bits = 0;
    for (const Pointer& one : pointers_) stray_bits |= one.in(slots)&one.mask;
    return stray_bits == 0;
  }

  struct Pointer {
    std::size_t argument;
    /// Within the struct that the argument is.
    std::optional<std::size_t> offset{};
    std::uintptr_t mask = 0;

    [[nodiscard]] std::uintptr_t in(const Slot* slots) const {
      const void* address = slots[argument].address;
      if (offset)
        std::memcpy(&address, static_cast<const char*>(address) + *offset, sizeof address);
      return reinterpret_cast<std::uintptr_t>(address);
    }
  };

private:
  std::vector<Pointer> pointers_;
};

}  // namespace cukiln::detail::tuning
