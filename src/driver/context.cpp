#include "driver/context.hpp"

#include "driver/stream.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {

std::uint64_t bind_primary_context() {
  constexpr std::string_view doing = "binding the device's primary context";
  CUctx_st* current = nullptr;
  int device = 0;
  check(driver().context_current(&current), doing);
  // After cudaDeviceReset the primary context is still current, and retaining it starts it anew.
  if (!current || driver().context_device(&device) != 0)
    check(driver().device_get(&device, 0), doing);
  CUctx_st* primary = nullptr;
  check(driver().primary_retain(&primary, device), doing);
  if (!current) check(driver().context_set(primary), doing);
  unsigned long long id = 0;
  check(driver().context_id(nullptr, &id), "using the thread's current context");
  return id;
}

int current_device() {
  current_context();
  int device = 0;
  check(driver().context_device(&device), "finding the current device");
  return device;
}

int device_attribute(int attribute, int device) {
  int value = 0;
  check(driver().device_attribute(&value, attribute, device), "querying the device");
  return value;
}

std::string device_uuid(int device) {
  std::string uuid(16, '\0');
  check(driver().device_uuid(reinterpret_cast<CUuuid_st*>(uuid.data()), device),
        "asking the device's UUID");
  return uuid;
}

std::string device_name(int device) {
  std::string name(256, '\0');
  check(driver().device_name(name.data(), static_cast<int>(name.size() - 1), device),
        "asking the device's name");
  return up_to_zero(name);
}

std::string device_arch(int device) {
  return fmt::format("sm_{}{}", device_attribute(cu::device_major, device),
                     device_attribute(cu::device_minor, device));
}

unsigned multiprocessors() {
  const int device = current_device();
  if (!driver().context_resource)
    return static_cast<unsigned>(device_attribute(cu::device_multiprocessors, device));
  CUctx_st* context = nullptr;
  Multiprocessors part{};
  check(driver().context_current(&context), "querying the context");
  check(driver().context_resource(context, reinterpret_cast<CUdevResource_st*>(&part),
                                  cu::resource_multiprocessors),
        "querying the context");
  return part.count;
}

std::string device_model() {
  return fmt::format("{} ({} SMs)", device_name(current_device()), multiprocessors());
}

CUctx_st* primary_of_green() {
  const int device = current_device();
  CUgreenCtx_st* green = nullptr;
  // To ask the default stream would ruin the capture of a blocking one.
  if (driver().stream_green_context)
    check(driver().stream_green_context(side_stream(), &green), "querying the context");
  if (!green) return nullptr;
  // The green context keeps it alive.
  CUctx_st* primary = nullptr;
  check(driver().primary_retain(&primary, device), "finding the primary context");
  driver().primary_release(device);
  return primary;
}

std::uint64_t memory_context() {
  const ContextScope scope(primary_of_green());
  return current_context();
}

bool is_under_tool() {
  const std::string blocking = environment("CUDA_LAUNCH_BLOCKING");
  const auto is_set = [](const char* name) { return !environment(name).empty(); };
  return (!blocking.empty() && blocking != "0") ||
         std::ranges::any_of(
             std::array{"CUDA_INJECTION64_PATH", "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                        "NV_SANITIZER_INJECTION_PORT_BASE", "NSYS_PROFILING_SESSION_ID"},
             is_set);
}

ContextScope::ContextScope(const Resource& resource) noexcept {
  if (!resource.context()) return;
  alive_ = live_context() == resource.context_id();
  unsigned long long id = 0;
  if (!alive_ && driver().context_id(resource.context(), &id) == 0 && id == resource.context_id()) {
    alive_ = pushed_ = driver().context_push(resource.context()) == 0;
  }
}

ContextScope::ContextScope(CUctx_st* context) : alive_(true), pushed_(context != nullptr) {
  if (context) check(driver().context_push(context), "changing the context");
}

ContextScope::~ContextScope() {
  CUctx_st* popped = nullptr;
  if (pushed_) driver().context_pop(&popped);
}

Resource::Resource(void* handle, Release release)
    : handle_(handle), release_(release), context_id_(current_context()) {
  driver().context_current(&context_);
}

Resource::~Resource() {
  if (!handle_) return;
  const ContextScope scope(*this);
  if (!scope.alive()) return;
  const BesideCapture beside;
  release_(handle_);
}

}  // namespace cukiln::detail
