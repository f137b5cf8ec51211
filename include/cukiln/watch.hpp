#pragma once

#include <cukiln/module.hpp>

#include <functional>
#include <memory>

namespace cukiln {

/// Calls Module::refresh on a thread of its own whenever an input changes, until destroyed.
class CUKILN_API Watch {
public:
  /// `on_change` is called on that thread: with null once new code is in place, or with the reason
  /// why the old code stays. It must not throw, or destroy the Watch. Without it, reasons go to the
  /// log. Throws SetupError.
  explicit Watch(const Module& module, std::function<void(const Error*)> on_change = {});
  /// Waits for a compile that is under way.
  ~Watch();
  Watch(Watch&&) noexcept;
  Watch& operator=(Watch&&) noexcept;

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cukiln
