#pragma once

#include <cukiln/kernel.hpp>

#include "driver/api.hpp"
#include "driver/recent.hpp"
#include "model/artifact.hpp"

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

  /// `module` is `image` in the current context. `kernel` must outlive this.
  Function(CUmod_st* module, std::string_view image, const std::string& symbol,
           const KernelRecord& kernel);

  /// Settles the grid and block, and makes room for the shared memory. A grid of 0 launches
  /// nothing. Throws ArgumentError with what was asked and the limit.
  Shape prepare(const LaunchConfig& config);
  /// For a launch that the plain kernel of this variant has prepared.
  void make_room(const LaunchConfig& config) {
    if (config.shared_bytes > allowed_shared_.load(std::memory_order_acquire))
      allow_shared(config.shared_bytes);
    if (is_given(config.cluster)) allow_cluster(config.cluster);
  }
  /// Takes what the application may have set on the plain kernel's CUfunction.
  void copy_preferences(const Function& plain);
  void launch(const Shape& shape, const LaunchConfig& config, void** params) const;

  unsigned resident_blocks(const Dim3& block, std::size_t shared_bytes, const Dim3& cluster);
  /// For a handle that the application has, and can set attributes of, and perhaps ask the same.
  void expose(bool may_ask = true) {
    is_exposed_ = true;
    if (may_ask) residency_matters_ = true;
  }
  /// Takes the limit that the application may have set itself.
  void read_shared_limit() {
    allowed_shared_ = static_cast<std::size_t>(attribute(cu::function_max_dynamic_shared));
  }
  [[nodiscard]] bool is_exposed() const { return is_exposed_.load(std::memory_order_relaxed); }
  /// Whether anyone has asked that, and so may need all of a grid to run at once.
  [[nodiscard]] bool residency_matters() const {
    return residency_matters_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] unsigned blocks_per_multiprocessor(const Dim3& block,
                                                   std::size_t shared_bytes) const;
  /// Whether `config` can go to the driver as it is, which most can.
  [[nodiscard]] bool is_plain(const LaunchConfig& config) const {
    return !config.covers && !has_attributes(config) && !has_requirements_ &&
           config.shared_bytes <= allowed_shared_.load(std::memory_order_acquire) &&
           allows(config.grid, config.block);
  }
  void launch_plain(const Dim3& grid, const Dim3& block, const LaunchConfig& config,
                    void** params) const {
    const int result = driver().launch(function_, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                       static_cast<unsigned>(config.shared_bytes),
                                       config.stream.native(), params, nullptr);
    if (result != 0) [[unlikely]]
      failed(result);
    name_.launched();
  }

  [[nodiscard]] CUfunc_st* native() const { return function_; }
  [[nodiscard]] const KernelAttributes& attributes() const { return attributes_; }

private:
  static bool has_attributes(const LaunchConfig& config) {
    return config.cooperative || config.programmatic || is_given(config.cluster);
  }
  static std::uint64_t volume(const Dim3& size) { return std::uint64_t{size.x} * size.y * size.z; }
  /// Zero wraps round, and so is outside too.
  static bool within(const Dim3& size, const Dim3& limit) {
    return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
  }
  [[nodiscard]] bool allows(const Dim3& grid, const Dim3& block) const {
    return within(grid, max_grid_) && within(block, max_block_) &&
           volume(block) <= static_cast<unsigned>(attributes_.max_block_threads);
  }

  [[noreturn]] void failed(int result) const;
  [[nodiscard]] int attribute(int which) const;
  void allow_shared(std::size_t bytes);
  unsigned best_block(std::size_t shared_bytes);
  [[nodiscard]] Dim3 block_for(const Dim3& given) const;
  /// The one that a launch runs in, which the kernel may fix.
  [[nodiscard]] Dim3 cluster_for(const Dim3& given) const;
  void allow_cluster(const Dim3& cluster) const;
  Dim3 block_to_cover(const Cover& threads, std::size_t shared_bytes);
  Shape cover(const LaunchConfig& config);
  void check_clusters(const Shape& shape, const LaunchConfig& config) const;
  [[noreturn]] void refuse(const Shape& shape) const;

  const KernelRecord& kernel_;
  const RecentName name_;
  CUfunc_st* function_ = nullptr;
  KernelAttributes attributes_;
  Dim3 max_grid_;
  Dim3 max_block_;
  unsigned device_block_threads_ = 0;
  unsigned multiprocessors_ = 0;
  /// From `__block_size__` and `__cluster_dims__`.
  std::optional<Dim3> required_block_;
  std::optional<Dim3> required_cluster_;
  bool grid_counts_clusters_ = false;
  bool has_requirements_ = false;
  std::size_t device_shared_ = 0;
  std::atomic<std::size_t> allowed_shared_ = 0;
  std::atomic<bool> residency_matters_ = false;
  std::atomic<bool> is_exposed_ = false;
  /// The last answer: shared bytes << 32 | block size.
  std::atomic<std::uint64_t> best_block_ = 0;
};

}  // namespace cukiln::detail
