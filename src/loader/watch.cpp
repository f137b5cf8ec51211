#include <cukiln/watch.hpp>

#include "driver/context.hpp"
#include "loader/module_state.hpp"
#include "support/file_watcher.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"

#include <dlfcn.h>
#include <unistd.h>

namespace cukiln {

using namespace detail;

namespace {

/// Owns nothing, but names the thread's context if it has one. It does not start the driver, which
/// a program that only compiles may lack, and one that is yet to fork must not have started.
Resource note_context() {
  void* library = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return {};
  const auto current = reinterpret_cast<int (*)(CUctx_st**)>(::dlsym(library, "cuCtxGetCurrent"));
  CUctx_st* context = nullptr;
  const bool has_one = current && current(&context) == 0 && context;
  ::dlclose(library);
  return has_one && live_context() ? Resource(nullptr, nullptr) : Resource();
}

/// Hands `failed` whatever `action` throws, as an Error.
void attempt(const std::function<void()>& action, const std::function<void(const Error&)>& failed) {
  try {
    action();
  } catch (const Error& error) {
    failed(error);
  } catch (const std::exception& error) {
    failed(Error(error.what()));
  } catch (...) {
    failed(Error("something was thrown that is no std::exception"));
  }
}

}  // namespace

struct Watch::State {
  State(Module watched, std::function<void(const Error*)> callback)
      : module(std::move(watched)), on_change(std::move(callback)) {
    if (!module) throw ArgumentError("an empty Module cannot be watched");
    const std::lock_guard lock(listeners().mutex);
    if (on_change) listeners().by_watch[this] = [this] { announce(); };
  }
  ~State() {
    watcher.stop();
    if (thread.valid()) thread.wait();
    const std::lock_guard lock(listeners().mutex);
    listeners().by_watch.erase(this);
  }

  [[nodiscard]] ModuleState::Listeners& listeners() const { return module.state().listeners(); }

  void announce_to_all() const {
    const std::lock_guard lock(listeners().mutex);
    // A callback may start or end another Watch.
    for (const auto& [watch, call] : std::map(listeners().by_watch)) {
      if (listeners().by_watch.contains(watch)) call();
    }
  }

  /// Each context has variables of its own to set.
  void announce() const {
    bool called = false;
    for (const Resource* loaded : module.state().contexts()) {
      const ContextScope scope(*loaded);
      if (scope.alive()) on_change(nullptr);
      called = called || scope.alive();
    }
    if (called) return;
    const ContextScope scope(home);
    on_change(nullptr);
  }

  void report(const Error& failure) {
    // The watcher looks again after it has learnt new paths, which must not repeat a failure.
    if (std::exchange(last_failure, failure.what()) == failure.what()) return;
    const auto warn = [&](const Error& error) {
      log(LogLevel::warning, "{} keeps its old code: {}", module.state().file(), error.what());
    };
    if (!on_change) return warn(failure);
    const std::lock_guard lock(listeners().mutex);
    const ContextScope scope(home);
    attempt([&] { on_change(&failure); }, warn);
  }

  std::vector<std::string> step() {
    std::vector<std::string> paths;
    attempt(
        [&] {
          module.state().refresh([&] { announce_to_all(); });
          last_failure.clear();
        },
        [&](const Error& error) {
          if (const auto* known = dynamic_cast<const HasInputs*>(&error)) paths = *known->inputs;
          report(error);
        });
    std::ranges::move(module.state().paths(), std::back_inserter(paths));
    return paths;
  }

  const Module module;
  const std::function<void(const Error*)> on_change;
  const Resource home = on_change ? note_context() : Resource();
  const pid_t process = ::getpid();
  std::string last_failure;
  FileWatcher watcher;
  std::future<void> thread;
};

Watch::Watch(const Module& module, std::function<void(const Error*)> on_change)
    : state_(std::make_unique<State>(module, std::move(on_change))) {
  state_->thread = in_background([state = state_.get()] {
    attempt([&] { state->watcher.run([&] { return state->step(); }); },
            [&](const Error& error) { state->report(error); });
  });
}

Watch::~Watch() {
  // A forked child has no thread to stop, and its descriptors are the parent's or closed.
  if (state_ && state_->process != ::getpid()) std::ignore = state_.release();
}

Watch::Watch(Watch&&) noexcept = default;

Watch& Watch::operator=(Watch&& other) noexcept {
  Watch(std::move(other)).state_.swap(state_);
  return *this;
}

}  // namespace cukiln
