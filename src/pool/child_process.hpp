#pragma once

#include "support/kept_descriptor.hpp"

#include <chrono>
#include <optional>

namespace cukiln::detail {

/// Whether an orphan of this process would go to another, and be reaped there. In a container,
/// process 1 may be the application itself, or a program that never waits.
bool orphans_are_adopted();

/// A child that leads its own process group. The application may reap it and the kernel reuse its
/// number, so it is known by a pidfd. Where there are none, it is waited for by its group, and
/// never signalled.
class ChildProcess {
public:
  ChildProcess() = default;
  /// Just after it was started.
  explicit ChildProcess(pid_t pid);

  /// Kills it if it has not ended after `patience`. Gives its wait status, unless the application
  /// has taken that or ignores SIGCHLD.
  std::optional<int> reap(std::chrono::milliseconds patience) noexcept;
  /// For when the pidfd's number may be the application's by now. Before Linux 6.9 all pidfds,
  /// eventfds and epolls share an inode, so that cannot be seen from here.
  void distrust_descriptor() noexcept { handle_.abandon(); }

private:
  pid_t pid_ = 0;
  pid_t parent_ = 0;
  KeptDescriptor handle_;
};

}  // namespace cukiln::detail
