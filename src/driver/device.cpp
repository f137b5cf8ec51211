#include <cukiln/device.hpp>

#include "driver/context.hpp"
#include "support/text.hpp"

#include <map>
#include <mutex>

namespace cukiln {

using namespace detail;

namespace {

int device_numbered(int ordinal) {
  if (const int count = device_count(); ordinal < 0 || ordinal >= count) {
    throw ArgumentError(
        fmt::format("there is no GPU {}: this process sees {}, numbered from 0", ordinal, count));
  }
  int device = 0;
  check(driver().device_get(&device, ordinal), "finding a device");
  return device;
}

}  // namespace

int device_count() {
  int count = 0;
  check(driver().device_count(&count), "counting the devices");
  return count;
}

void set_device(int ordinal) {
  constexpr std::string_view doing = "choosing a device";
  const int device = device_numbered(ordinal);
  CUctx_st* primary = nullptr;
  unsigned long long id = 0;
  check(driver().primary_retain(&primary, device), doing);
  check(driver().context_set(primary), doing);
  check(driver().context_id(primary, &id), doing);

  // One reference keeps each context for good, however often a program changes devices.
  static auto* const held = new std::map<int, unsigned long long>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto [entry, is_first] = held->try_emplace(device, id);
  if (!is_first && std::exchange(entry->second, id) == id) driver().primary_release(device);
}

DeviceInfo device_info(int ordinal) {
  const int device = device_numbered(ordinal);
  const auto get = [&](int attribute) { return device_attribute(attribute, device); };
  std::string name(256, '\0');
  std::size_t memory = 0;
  check(driver().device_name(name.data(), static_cast<int>(name.size()), device),
        "querying the device");
  check(driver().device_memory(&memory, device), "querying the device");
  return {.ordinal = ordinal,
          .name = up_to_zero(name),
          .arch = device_arch(device),
          .memory_bytes = memory,
          .l2_bytes = static_cast<std::size_t>(get(cu::device_l2_bytes)),
          .multiprocessors = get(cu::device_multiprocessors),
          .max_block_threads = get(cu::device_max_block_threads),
          .max_block = {get(cu::device_max_block_x), get(cu::device_max_block_y),
                        get(cu::device_max_block_z)},
          .max_grid = {get(cu::device_max_grid_x), get(cu::device_max_grid_y),
                       get(cu::device_max_grid_z)},
          .max_shared_bytes = static_cast<std::size_t>(get(cu::device_max_shared))};
}

DeviceInfo device_info() { return device_info(current_device()); }

}  // namespace cukiln
