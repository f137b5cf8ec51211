#include "driver/module.hpp"

#include <cukiln/buffer.hpp>

#include "driver/context.hpp"
#include "driver/stream.hpp"
#include "support/text.hpp"

namespace cukiln::detail {

Resource load_module(const Artifact& artifact, std::string_view file) {
  current_context();
  const BesideCapture beside;
  CUmod_st* module = nullptr;
  if (const int result = driver().module_load(&module, artifact.image.c_str()); result != 0) {
    std::string advice;
    if (result == cu::error_no_binary) {
      advice = fmt::format("it was built for {}, and the device is {}", artifact.arch,
                           device_arch(current_device()));
    } else if (result == cu::error_ptx_version) {
      advice = "the driver is older than the compiler. Update it, or build for an sm_ target";
    }
    throw_driver_error(result, fmt::format("loading {}", file), advice);
  }
  // The driver waits for kernels in flight itself. cuCtxSynchronize would ruin any stream capture.
  return {module, [](void* handle) { driver().module_unload(static_cast<CUmod_st*>(handle)); }};
}

GlobalPlace find_global(const Resource& module, const std::string& symbol) {
  GlobalPlace found;
  const int result =
      driver().module_global(&found.start, &found.bytes, module.get<CUmod_st>(), symbol.c_str());
  if (result == cu::error_not_found) return {};
  check(result, "finding the variable " + symbol);
  return found;
}

void fill_shared_table(const Resource& module, const std::vector<DeviceAddress>& table) {
  const DeviceAddress place = table.empty() ? 0 : find_global(module, shared_table).start;
  if (place != 0)
    upload({device_ptr<void>(place), table.size(), sizeof(DeviceAddress)}, table.data(),
           table.size(), side_stream());
}

}  // namespace cukiln::detail
