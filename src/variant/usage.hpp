#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace cukiln::detail {

/// Estimates a kernel's time on the GPU in this run, from ever fewer of its launches.
class Usage {
public:
  /// Counts a launch, and tells whether it should be timed. Threads may lose each other's counts,
  /// which is cheaper than to keep them. The other members need a lock.
  bool count() {
    const std::uint64_t count = launches_.load(std::memory_order_relaxed);
    launches_.store(count + 1, std::memory_order_relaxed);
    if (count < next_.load(std::memory_order_relaxed)) return false;
    constexpr std::uint64_t widest_gap = 4096;
    next_.store(count + 1 + std::min(count / 8, widest_gap), std::memory_order_relaxed);
    return true;
  }
  /// Counts a launch only if it is past the `first` few, and need not be timed.
  bool count_if_untimed(std::uint64_t first) {
    const std::uint64_t count = launches_.load(std::memory_order_relaxed);
    if (count < first || count >= next_.load(std::memory_order_relaxed)) return false;
    launches_.store(count + 1, std::memory_order_relaxed);
    return true;
  }
  void note(double seconds) {
    // So much goes to starting any kernel, and no variant saves it.
    constexpr double overhead = 8e-6;
    seconds = std::max(seconds - overhead, 0.0);
    // The first time may include the driver's loading of the kernel.
    if (timed_ == 1) timed_seconds_ = std::min(timed_seconds_, seconds);
    timed_seconds_ += seconds;
    ++timed_;
  }

  [[nodiscard]] double launch_seconds() const { return timed_seconds_ / std::max(timed_, 1.0); }
  [[nodiscard]] double seconds() const { return launch_seconds() * static_cast<double>(launches_); }

private:
  std::atomic<std::uint64_t> launches_ = 0;
  std::atomic<std::uint64_t> next_ = 0;
  double timed_seconds_ = 0;
  double timed_ = 0;
};

}  // namespace cukiln::detail
