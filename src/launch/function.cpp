#include "launch/function.hpp"

#include "driver/context.hpp"
#include "image/image.hpp"
#include "launch/plan.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

namespace cukiln::detail {
namespace {

std::string text(const Dim3& size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); }

/// Calls `use` with the CUlaunchConfig for a launch.
int with_driver_config(const Function::Shape& shape, const LaunchConfig& config, auto use) {
  std::array<LaunchAttribute, 3> attributes{};
  unsigned count = 0;
  if (is_given(config.cluster))
    attributes.at(count++) = {cu::launch_cluster,
                              {config.cluster.x, config.cluster.y, config.cluster.z}};
  if (config.cooperative) attributes.at(count++) = {cu::launch_cooperative, {1}};
  if (config.programmatic) attributes.at(count++) = {cu::launch_programmatic, {1}};
  const auto& [grid, block] = shape;
  const LaunchWith with{{grid.x, grid.y, grid.z, block.x, block.y, block.z,
                         static_cast<unsigned>(config.shared_bytes)},
                        config.stream.native(),
                        attributes.data(),
                        count};
  return use(reinterpret_cast<const CUlaunchConfig_st*>(&with));
}

}  // namespace

Function::Function(CUmod_st* module, std::string_view image, const std::string& symbol,
                   const KernelRecord& kernel)
    : kernel_(kernel), name_(kernel.name) {
  const BesideCapture beside;
  check(driver().module_function(&function_, module, symbol.c_str()), "finding " + kernel.name);
  attributes_ = {
      attribute(cu::function_registers), static_cast<std::size_t>(attribute(cu::function_shared)),
      static_cast<std::size_t>(attribute(cu::function_local)), attribute(cu::function_max_threads)};
  read_shared_limit();

  const auto limit = [device = current_device()](int which) {
    return static_cast<unsigned>(device_attribute(which, device));
  };
  max_grid_ = {limit(cu::device_max_grid_x), limit(cu::device_max_grid_y),
               limit(cu::device_max_grid_z)};
  max_block_ = {limit(cu::device_max_block_x), limit(cu::device_max_block_y),
                limit(cu::device_max_block_z)};
  device_block_threads_ = limit(cu::device_max_block_threads);
  device_shared_ = limit(cu::device_max_shared);
  multiprocessors_ = multiprocessors();

  const RequiredShape required = required_shape(image, symbol);
  if (const auto [x, y, z] = required.block; x != 0) required_block_.emplace(x, y, z);
  grid_counts_clusters_ = required.grid_counts_clusters;
  if (const int width = attribute(cu::function_cluster_width); width > 0) {
    allow_cluster(required_cluster_.emplace(width, attribute(cu::function_cluster_height),
                                            attribute(cu::function_cluster_depth)));
  }
  has_requirements_ = required_block_ || required_cluster_;
}

void Function::allow_cluster(const Dim3& cluster) const {
  constexpr unsigned portable_cluster = 8;
  if (volume(cluster) > portable_cluster) {
    check(driver().function_set_attribute(function_, cu::function_large_clusters, 1),
          "allowing large clusters");
  }
}

Dim3 Function::block_for(const Dim3& given) const {
  // In <<<>>>, a block of 1 stands for the kernel's own.
  if (required_block_ && given != Dim3() && given != *required_block_) {
    refuse_launch(kernel_, {fmt::format("a block of {} is not the {} of its __block_size__",
                                        text(given), text(*required_block_))});
  }
  return required_block_.value_or(given);
}

Dim3 Function::cluster_for(const Dim3& given) const {
  if (required_cluster_ && is_given(given) && given != *required_cluster_) {
    refuse_launch(kernel_, {fmt::format("a cluster of {} is not the {} that it was compiled for",
                                        text(given), text(*required_cluster_))});
  }
  return required_cluster_.value_or(given);
}

int Function::attribute(int which) const {
  int value = 0;
  check(driver().function_attribute(&value, which, function_), "querying a kernel");
  return value;
}

void Function::allow_shared(std::size_t bytes) {
  if (bytes > device_shared_ - attributes_.static_shared_bytes) {
    refuse_launch(kernel_,
                  {fmt::format("{} bytes of dynamic and {} of static shared memory pass the "
                               "device's limit of {} for a block",
                               bytes, attributes_.static_shared_bytes, device_shared_)});
  }
  // The limit is read again under a lock, so that neither a thread nor the application loses room.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (static_cast<int>(bytes) > attribute(cu::function_max_dynamic_shared)) {
    check(driver().function_set_attribute(function_, cu::function_max_dynamic_shared,
                                          static_cast<int>(bytes)),
          "raising a kernel's shared memory limit");
  }
  allowed_shared_ = std::max(bytes, allowed_shared_.load());
}

unsigned Function::best_block(std::size_t shared_bytes) {
  std::uint64_t known = best_block_.load(std::memory_order_relaxed);
  if (known == 0 || known >> 32 != shared_bytes) {
    int grid = 0;
    int block = 0;
    check(driver().best_block(&grid, &block, function_, nullptr, shared_bytes, 0),
          "choosing a block size");
    known = shared_bytes << 32 | static_cast<unsigned>(block);
    best_block_.store(known, std::memory_order_relaxed);
  }
  return static_cast<unsigned>(known);
}

Dim3 Function::block_to_cover(const Cover& threads, std::size_t shared_bytes) {
  const unsigned most = best_block(shared_bytes);
  if (threads.y <= 1 && threads.z <= 1) return most;
  // A warp along x, so that its accesses to a row coalesce. What y and z leave goes to x too.
  constexpr unsigned warp = 32;
  const unsigned wide =
      std::bit_ceil(static_cast<unsigned>(std::min<std::uint64_t>(threads.x, most)));
  const unsigned x = std::min({wide, warp, most});
  const unsigned y = std::clamp(threads.y, 1U, std::min(most / x, max_block_.y));
  const unsigned z = std::clamp(threads.z, 1U, std::min(most / (x * y), max_block_.z));
  return {std::min(wide, most / (x * y * z) * x), y, z};
}

Function::Shape Function::cover(const LaunchConfig& config) {
  const Cover threads = config.covers.value_or(Cover::nothing);
  Shape shape{config.grid, block_for(config.block)};
  if (!is_given(shape.block)) shape.block = block_to_cover(threads, config.shared_bytes);
  if (volume(shape.block) == 0) refuse(shape);
  const Dim3 cluster = cluster_for(config.cluster);
  const auto along = [&](unsigned Dim3::*axis, char name, std::uint64_t count) {
    const std::uint64_t width = std::max(cluster.*axis, 1U);
    const std::uint64_t group = width * shape.block.*axis;
    const std::uint64_t blocks = (count / group + (count % group != 0 ? 1 : 0)) * width;
    if (blocks > max_grid_.*axis) {
      refuse_launch(kernel_,
                    {fmt::format("{} threads along {} need {} blocks, and the device's limit is {}",
                                 count, name, blocks, max_grid_.*axis)});
    }
    shape.grid.*axis = static_cast<unsigned>(grid_counts_clusters_ ? blocks / width : blocks);
  };
  along(&Dim3::x, 'x', threads.x);
  if (threads.y != 0) along(&Dim3::y, 'y', threads.y);
  if (threads.z != 0) along(&Dim3::z, 'z', threads.z);
  return shape;
}

Function::Shape Function::prepare(const LaunchConfig& config) {
  if (config.shared_bytes > allowed_shared_.load(std::memory_order_acquire))
    allow_shared(config.shared_bytes);
  const Shape shape = config.covers ? cover(config) : Shape{config.grid, block_for(config.block)};
  if (config.covers == Cover::nothing) return shape;
  if (!allows(shape.grid, shape.block)) refuse(shape);
  if (has_attributes(config) || has_requirements_) check_clusters(shape, config);
  if (!config.cooperative) return shape;
  if (const unsigned most = resident_blocks(shape.block, config.shared_bytes, config.cluster);
      volume(shape.grid) > most) {
    refuse_launch(
        kernel_,
        {fmt::format("a cooperative grid of {} blocks passes the {} that can run at once{}",
                     volume(shape.grid), most,
                     is_given(config.cluster)
                         ? " in such clusters: give the cluster to resident_blocks too"
                         : "")});
  }
  return shape;
}

unsigned Function::resident_blocks(const Dim3& block, std::size_t shared_bytes,
                                   const Dim3& cluster) {
  const Dim3 group = cluster_for(cluster);
  const LaunchConfig one{.grid = grid_counts_clusters_ ? Dim3() : group,
                         .block = block,
                         .shared_bytes = shared_bytes,
                         .cluster = is_given(group) ? group : Dim3()};
  const Shape shape = prepare(one);
  residency_matters_ = true;
  if (!required_cluster_ && volume(group) == 1)
    return blocks_per_multiprocessor(shape.block, shared_bytes) * multiprocessors_;
  int count = 0;
  check(with_driver_config(
            {group, shape.block}, one,
            [&](const auto* with) { return driver().resident_clusters(&count, function_, with); }),
        "querying a kernel's occupancy");
  return static_cast<unsigned>(count) *
         static_cast<unsigned>(grid_counts_clusters_ ? 1 : volume(group));
}

unsigned Function::blocks_per_multiprocessor(const Dim3& block, std::size_t shared_bytes) const {
  int count = 0;
  check(driver().blocks_per_multiprocessor(&count, function_, static_cast<int>(volume(block)),
                                           shared_bytes),
        "querying a kernel's occupancy");
  return static_cast<unsigned>(count);
}

void Function::copy_preferences(const Function& plain) {
  for (const int which :
       {cu::function_carveout, cu::function_cluster_policy, cu::function_large_clusters,
        cu::function_cluster_width, cu::function_cluster_height, cu::function_cluster_depth}) {
    if (const int value = plain.attribute(which); value != attribute(which))
      check(driver().function_set_attribute(function_, which, value),
            "setting a variant's attribute");
  }
}

void Function::check_clusters(const Shape& shape, const LaunchConfig& config) const {
  const Dim3 cluster = cluster_for(config.cluster);
  const Dim3& grid = shape.grid;
  if (grid_counts_clusters_) return;
  if (volume(cluster) == 0 || grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    refuse_launch(kernel_, {fmt::format("a cluster of {} does not divide a grid of {}",
                                        text(cluster), text(grid))});
  }
  if (!required_cluster_) allow_cluster(cluster);
}

void Function::refuse(const Shape& shape) const {
  std::vector<std::string> complaints;
  const auto outside = [&](std::string_view what, const Dim3& size, const Dim3& limit) {
    if (within(size, limit)) return;
    complaints.push_back(fmt::format("a {} of {} is outside the device's range of 1 x 1 x 1 to {}",
                                     what, text(size), text(limit)));
  };
  outside("grid", shape.grid, max_grid_);
  outside("block", shape.block, max_block_);
  const auto most = static_cast<unsigned>(attributes_.max_block_threads);
  if (within(shape.block, max_block_) && volume(shape.block) > most) {
    complaints.push_back(fmt::format(
        "a block of {} threads passes the limit of {}, which {}", volume(shape.block), most,
        most == device_block_threads_
            ? "is the device's"
            : fmt::format("the kernel's {} registers or its __launch_bounds__ set",
                          attributes_.registers)));
  }
  refuse_launch(kernel_, complaints);
}

void Function::launch(const Shape& shape, const LaunchConfig& config, void** params) const {
  if (!has_attributes(config)) return launch_plain(shape.grid, shape.block, config, params);
  const int result = with_driver_config(shape, config, [&](const auto* with) {
    return driver().launch_with(with, function_, params, nullptr);
  });
  if (result != 0) failed(result);
  name_.launched();
}

void Function::failed(int result) const { throw_driver_error(result, "launching " + kernel_.name); }

}  // namespace cukiln::detail
