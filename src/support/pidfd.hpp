// The headers of RHEL 8 lack these system calls, whose numbers are the same on every architecture.
#pragma once

#include <unistd.h>

namespace cukiln::detail {

constexpr long pidfd_send_signal_call = 424;
constexpr long pidfd_open_call = 434;

/// -1 before Linux 5.3.
inline int open_pidfd(pid_t pid) { return static_cast<int>(::syscall(pidfd_open_call, pid, 0)); }

}  // namespace cukiln::detail
