#pragma once

#include <cukiln/module.hpp>

#include "loader/hold.hpp"
#include "loader/kernel_state.hpp"

#include <deque>

namespace cukiln::detail {

/// Counts the times that any module has been given new code, so that Tuners know to look too.
inline std::atomic<std::uint64_t> refresh_count = 0;

/// What all handles of one module share. Thread-safe.
class ModuleState {
public:
  ModuleState(std::shared_ptr<Pipeline> pipeline, const Recipe& recipe, Product product,
              LaunchPolicy policy);

  /// Every generation lives as long as this does. To use its loaded code, take a hold() instead.
  [[nodiscard]] Generation& generation() const { return active_.get(); }
  [[nodiscard]] Hold hold() const { return Hold(active_); }
  /// Even if a refresh is still preparing it.
  [[nodiscard]] Generation& latest() const { return active_.latest(); }

  /// It lives as long as this does.
  KernelState& kernel(std::string_view name, const std::vector<DeclaredType>* declared);
  KernelState& state_of(const Found& found);
  [[nodiscard]] bool is_image() const { return is_image_; }
  VariableChecks& variables() { return variables_; }
  Constant constant(std::string_view expression) const;
  /// `prepare` is called while only this thread has the new code. If it throws, the old code stays.
  bool refresh(const std::function<void()>& prepare = {});

  /// What each Watch does with new code. Whichever of them refreshes must call them all.
  struct Listeners {
    std::recursive_mutex mutex;
    std::map<const void*, std::function<void()>> by_watch;
  };
  Listeners& listeners() { return listeners_; }

  /// All that the code in use looked at, and any later code that `prepare` turned down.
  std::vector<std::string> paths();
  /// A resource of each context that has loaded any generation. They live as long as this does.
  std::vector<const Resource*> contexts();
  [[nodiscard]] const std::string& file() const { return file_; }

private:
  Generation* next_generation();
  void unload_old_code();

  const std::string file_;
  const bool is_image_;
  const LaunchPolicy policy_;
  std::mutex refresh_mutex_;
  Listeners listeners_;
  VariableChecks variables_;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Generation>> generations_;
  mutable ActiveGeneration active_;
  std::deque<KernelState> kernels_;
  /// Those that only a launch can settle.
  std::deque<KernelState> open_;
};

}  // namespace cukiln::detail
