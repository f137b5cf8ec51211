#include <cukiln/watch.hpp>

#include "base/file_watcher.hpp"
#include "base/log.hpp"
#include "loader/module_state.hpp"

#include <thread>

namespace cukiln {

using namespace detail;

struct Watch::State {
  State(Module watched, std::function<void(const Error*)> callback)
      : module(std::move(watched)), on_change(std::move(callback)) {}
  ~State() {
    watcher.stop();
    if (thread.joinable()) thread.join();
  }

  void report(const Error* failure) {
    // The watcher looks again after it has learnt new paths, which must not repeat a failure.
    const std::string text = failure ? failure->what() : "";
    if (std::exchange(last_failure, text) == text && failure) return;
    if (on_change) return on_change(failure);
    if (failure) log(LogLevel::warning, "{} keeps its old code: {}", module.state().file(), text);
  }

  std::vector<std::string> step() {
    std::vector<std::string> paths;
    try {
      if (module.refresh()) report(nullptr);
      last_failure.clear();
    } catch (const Error& error) {
      if (const auto* known = dynamic_cast<const HasInputs*>(&error)) paths = *known->inputs;
      report(&error);
    }
    std::ranges::move(module.state().paths(), std::back_inserter(paths));
    return paths;
  }

  const Module module;
  const std::function<void(const Error*)> on_change;
  std::string last_failure;
  FileWatcher watcher;
  std::thread thread;
};

Watch::Watch(const Module& module, std::function<void(const Error*)> on_change)
    : state_(std::make_unique<State>(module, std::move(on_change))) {
  if (!module) throw ArgumentError("an empty Module cannot be watched");
  state_->thread = std::thread([state = state_.get()] {
    try {
      state->watcher.run([&] { return state->step(); });
    } catch (const Error& error) {
      state->report(&error);
    }
  });
}

Watch::~Watch() = default;
Watch::Watch(Watch&&) noexcept = default;
Watch& Watch::operator=(Watch&&) noexcept = default;

}  // namespace cukiln
