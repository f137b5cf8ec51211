#pragma once

#include <cukiln/detail/resource.hpp>

#include "driver/api.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace cukiln::detail {

std::uint64_t bind_primary_context();

/// The ID of the thread's context, if it has a living one. Asking for the ID alone would do, but
/// where there is none, tools such as compute-sanitizer would report that as the program's error.
inline std::optional<std::uint64_t> live_context() {
  CUctx_st* context = nullptr;
  unsigned long long id = 0;
  if (driver().context_current(&context) != 0 || !context || driver().context_id(context, &id) != 0)
    return std::nullopt;
  return id;
}

/// The ID of the thread's context, which unlike its address is never used again. Binds device 0's
/// primary context if there is none, so that the CUDA runtime shares it.
inline std::uint64_t current_context() {
  const std::optional<std::uint64_t> id = live_context();
  return id ? *id : bind_primary_context();
}

/// The same in one driver call, from the thread's second launch on.
inline std::uint64_t launch_context() {
  static thread_local bool had_one = false;
  unsigned long long id = 0;
  if (had_one && driver().context_id(nullptr, &id) == 0) [[likely]]
    return id;
  had_one = true;
  return current_context();
}

int current_device();
int device_attribute(int attribute, int device);
/// 16 bytes, which are the same in every process and container.
std::string device_uuid(int device);
std::string device_name(int device);
/// "sm_90".
std::string device_arch(int device);

/// Of the current context, which if it is green has only some of the device's.
unsigned multiprocessors();
/// The name and that count, since a slice of a GPU has the whole one's name and other timings.
std::string device_model();
/// The ID of the context whose memory the current one uses: its own, or if it is green, that of the
/// device's primary context.
std::uint64_t memory_context();

/// That context, if it is not the current one; else null.
CUctx_st* primary_of_green();

/// Whether a profiler, a sanitizer or CUDA_LAUNCH_BLOCKING makes timings worthless.
bool is_under_tool();

/// While any thread captures a stream, the driver by default takes a call that waits or allocates
/// for a mistake, and ruins the capture. This lets the thread make such calls for a while.
class BesideCapture {
public:
  BesideCapture() noexcept { driver().capture_mode(&mode_); }
  ~BesideCapture() { driver().capture_mode(&mode_); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;

private:
  int mode_ = cu::capture_relaxed;
};

/// Makes a context current for a while.
class ContextScope {
public:
  explicit ContextScope(const Resource& resource) noexcept;
  /// A living one. Null leaves the current one.
  explicit ContextScope(CUctx_st* context);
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
