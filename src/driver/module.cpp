#include "driver/module.hpp"

#include "driver/context.hpp"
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

}  // namespace cukiln::detail
