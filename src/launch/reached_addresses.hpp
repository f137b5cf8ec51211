#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace cukiln::detail {

/// The latest addresses that a context was found to reach, so that a launch asks the driver only
/// about new ones. It takes no lock.
class ReachedAddresses {
public:
  [[nodiscard]] bool has(const void* address, std::uint64_t context) const {
    const std::uint64_t mark = mark_of(address, context);
    return marks_[place_of(mark)].load(std::memory_order_relaxed) == mark;
  }
  void add(const void* address, std::uint64_t context) {
    const std::uint64_t mark = mark_of(address, context);
    marks_[place_of(mark)].store(mark, std::memory_order_relaxed);
  }

private:
  static constexpr int bits = 8;

  /// Addresses in use leave their top 16 bits free.
  static std::uint64_t mark_of(const void* address, std::uint64_t context) {
    return reinterpret_cast<std::uintptr_t>(address) ^ (context << 48);
  }
  static std::size_t place_of(std::uint64_t mark) {
    return mark * 0x9e3779b97f4a7c15 >> (64 - bits);
  }

  std::array<std::atomic<std::uint64_t>, 1 << bits> marks_{};
};

}  // namespace cukiln::detail
