#pragma once

#include <cukiln/detail/resource.hpp>

#include "driver/api.hpp"

#include <cstdint>
#include <string>

namespace cukiln::detail {

std::uint64_t bind_primary_context();

/// The ID of the thread's context, which unlike its address is never used again. Binds device 0's
/// primary context if there is none, so that the CUDA runtime shares it.
inline std::uint64_t current_context() {
  unsigned long long id = 0;
  return driver().context_id(nullptr, &id) == 0 ? id : bind_primary_context();
}

int current_device();
int device_attribute(int attribute, int device);
/// "sm_90".
std::string device_arch(int device);

/// Makes a resource's context current for a while.
class ContextScope {
public:
  explicit ContextScope(const Resource& resource) noexcept;
  ~ContextScope();
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;

  /// False if that context has been destroyed, or the driver has shut down.
  [[nodiscard]] bool alive() const noexcept { return alive_; }

private:
  bool alive_ = false;
  bool pushed_ = false;
};

}  // namespace cukiln::detail
