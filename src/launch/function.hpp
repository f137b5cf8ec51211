#pragma once

#include <cukiln/kernel.hpp>

#include "base/artifact.hpp"
#include "driver/api.hpp"

#include <atomic>
#include <cstdint>

namespace cukiln::detail {

/// A kernel in one context, with the limits that its launches must keep. Thread-safe.
class Function {
public:
  struct Shape {
    Dim3 grid;
    Dim3 block;
  };

  /// `module` is in the current context. `kernel` must outlive this.
  Function(CUmod_st* module, const std::string& symbol, const KernelRecord& kernel);

  /// Settles the grid and block, and makes room for the shared memory. A grid of 0 launches
  /// nothing. Throws ArgumentError with what was asked and the limit.
  Shape prepare(const LaunchConfig& config);
  void launch(const Shape& shape, const LaunchConfig& config, void** params) const;

  unsigned resident_blocks(const Dim3& block, std::size_t shared_bytes);
  [[nodiscard]] CUfunc_st* native() const { return function_; }
  [[nodiscard]] const KernelAttributes& attributes() const { return attributes_; }

private:
  [[nodiscard]] int attribute(int which) const;
  void allow_shared(std::size_t bytes);
  unsigned best_block(std::size_t shared_bytes);
  Shape cover(const LaunchConfig& config);
  void prepare_attributes(const Shape& shape, const LaunchConfig& config);
  int launch_with_attributes(const Shape& shape, const LaunchConfig& config, void** params) const;
  [[noreturn]] void refuse(const Shape& shape) const;

  const KernelRecord& kernel_;
  CUfunc_st* function_ = nullptr;
  KernelAttributes attributes_;
  Dim3 max_grid_;
  Dim3 max_block_;
  unsigned device_block_threads_ = 0;
  unsigned multiprocessors_ = 0;
  /// From `__cluster_dims__`, or 1.
  unsigned cluster_width_ = 1;
  std::size_t device_shared_ = 0;
  std::atomic<std::size_t> allowed_shared_ = 0;
  /// The last answer: shared bytes << 32 | block size.
  std::atomic<std::uint64_t> best_block_ = 0;
};

}  // namespace cukiln::detail
