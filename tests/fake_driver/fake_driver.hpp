// A driver that runs nothing and records everything. Device memory is host memory, so a test can
// play the kernel's part. Device 0 is an sm_90, device 1 an sm_80, device 2 newer than any NVRTC.
#pragma once

#include <cuda.h>

#include <array>
#include <cstring>
#include <functional>
#include <set>
#include <string>
#include <vector>

namespace fake {

/// A launch or a copy.
struct Work {
  int number = 0;
  /// The kernel's symbol, "upload", "download", "copy", "fill", "graph", or, for memory in a
  /// stream's order, "allocate" or "free".
  std::string name{};
  /// The work that streams, events and waits place before it. The implicit order of the default
  /// stream is left out, as a non-blocking stream has none.
  std::set<int> after{};
  CUstream stream = nullptr;
  std::size_t bytes = 0;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  CUcontext context = nullptr;
  std::string image{};
  std::vector<CUlaunchAttribute> attributes{};
  CUmodule module = nullptr;
};

/// What becomes of one launch.
struct Outcome {
  /// By how much it moves the clock.
  double milliseconds = 1;
  /// What the launch itself gives. If that is an error, nothing is recorded.
  CUresult refusal = CUDA_SUCCESS;
  /// Becomes State::fault.
  CUresult fault = CUDA_SUCCESS;
  /// It never ends, so neither does what comes after it. See State::endless_waits.
  bool hangs = false;
};

struct State {
  std::vector<Work> work;
  /// Called with the kernel's parameters.
  std::function<void(void**)> kernel;
  /// Called before that, with the launch and the same parameters.
  std::function<Outcome(const Work&, void**)> on_launch;
  /// In milliseconds. All work moves it as it is queued, and an event reads it when recorded.
  double clock = 0;
  /// How long each piece of work takes that is not a launch.
  double copy_milliseconds = 1;
  /// Whether a query finds work done that the host has not waited for.
  bool finishes_at_once = false;
  /// Waits for work that hangs. Each gave CUDA_ERROR_LAUNCH_TIMEOUT; the real one would not return.
  int endless_waits = 0;
  /// Called with each image that is to be loaded; it may give an error.
  std::function<CUresult(const std::string&)> on_load;
  int modules_loaded = 0;
  int modules_unloaded = 0;
  int allocations = 0;
  int frees = 0;
  /// Of those, the ones that wait for every stream.
  int waiting_frees = 0;
  int streams_destroyed = 0;
  /// Retained less released, of all devices.
  int primary_references = 0;
  bool has_memory_pools = true;
  /// Another process has a fake of its own, which knows nothing of `on_launch`. So by default the
  /// device takes one process alone, and a Tuner's candidates run in this one.
  bool takes_one_process = true;
  bool uses_pageable_memory = false;
  /// What cuMemCreate may still give.
  std::size_t room = std::size_t{1} << 32;
  std::string device_name = "Fake";
  int l2_bytes = 1 << 20;
  /// Each failed, which compute-sanitizer would report.
  int calls_without_context = 0;
  /// Calls that the real driver takes for mistakes during a capture.
  int captures_ruined = 0;
  /// Along x, of every function.
  int required_cluster = 0;
  bool large_clusters = false;
  int static_shared = 0;
  int max_block_threads = 1024;
  /// Each value that a function's dynamic shared memory limit was set to.
  std::vector<int> shared_limits;
  /// What waiting for a stream or an event gives, and querying or timing one.
  CUresult fault = CUDA_SUCCESS;
  bool shut_down = false;
  int version = CUDA_VERSION;

  [[nodiscard]] int count(const std::string& name) const;
};

/// Clears the record. Contexts and memory stay.
State& reset();
/// With multiprocessors, a green one.
CUcontext create_context(int device, unsigned multiprocessors = 0);

/// Without `on_launch`, a kernel whose PTX has the comment "// play N" does this, in any process.
/// Its first parameter points to four floats, or for `chases` to a Node.
enum Play { adds_slowly, adds, faults, hangs, overruns, kills_process, chases, rounds };
struct Node {
  Node* next;
  float value;
};

template <class T>
T param(void** params, int index) {
  T value;
  std::memcpy(&value, params[index], sizeof(T));
  return value;
}

/// A new context, current until destroyed.
class Context {
public:
  explicit Context(int device = 0, unsigned multiprocessors = 0)
      : context_(create_context(device, multiprocessors)) {
    cuCtxPushCurrent(context_);
  }
  ~Context() { cuCtxPopCurrent(nullptr); }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  [[nodiscard]] CUcontext get() const { return context_; }

private:
  CUcontext context_;
};

}  // namespace fake
