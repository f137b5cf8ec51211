#include "pool/child_process.hpp"

#include "model/job.hpp"
#include "support/pidfd.hpp"
#include "support/text.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

namespace cukiln::detail {
namespace {

/// Files in /proc have no size for read_file to go by. Empty if it cannot be read.
std::string read_proc(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> part{};
  for (ssize_t count = 0; (count = ::read(file.get(), part.data(), part.size())) > 0;)
    text.append(part.data(), static_cast<std::size_t>(count));
  return text;
}

/// A dead keeper that started so long ago that a slow reaper would have come by.
bool is_left_unreaped(std::string_view pid) {
  constexpr long long_ago = 10;           // seconds
  constexpr std::size_t start_time = 21;  // its place in proc_pid_stat(5), from 0
  const std::string text = read_proc(fmt::format("/proc/{}/stat", pid));
  if (!contains(text, fmt::format("({}) Z", keeper_name))) return false;
  const auto fields = split(text, ' ');
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return fields.size() > start_time &&
         static_cast<long>(leading_number(fields[start_time])) / ::sysconf(_SC_CLK_TCK) + long_ago <
             now.tv_sec;
}

}  // namespace

bool orphans_are_adopted() {
  int reaper = 0;
  if (::getpid() == 1 || (::prctl(PR_GET_CHILD_SUBREAPER, &reaper) == 0 && reaper != 0))
    return false;
  // Only its dead show that process 1 never waits. A few may just have ended.
  constexpr int most_zombies = 16;
  const std::string children = read_proc("/proc/1/task/1/children");
  return std::ranges::count_if(split(children, ' '), is_left_unreaped) < most_zombies;
}

ChildProcess::ChildProcess(pid_t pid)
    : pid_(pid), parent_(::getpid()), handle_(Descriptor(open_pidfd(pid))) {}

std::optional<int> ChildProcess::reap(std::chrono::milliseconds patience) noexcept {
  using Clock = std::chrono::steady_clock;
  constexpr int by_pidfd = 3;  // P_PIDFD, which glibc has only from 2.36
  const pid_t pid = std::exchange(pid_, 0);
  KeptDescriptor handle = std::move(handle_);
  if (pid == 0 || parent_ != ::getpid()) return std::nullopt;
  if (!handle.intact()) handle.abandon();

  const Clock::time_point late = Clock::now() + patience;
  for (; Clock::now() < late + patience;
       std::this_thread::sleep_for(std::chrono::microseconds(100))) {
    siginfo_t end{};
    if (::waitid(handle ? static_cast<idtype_t>(by_pidfd) : P_PGID,
                 static_cast<id_t>(handle ? handle.get() : pid), &end, WEXITED | WNOHANG) != 0) {
      if (!handle || errno != EINVAL) break;
      handle = {};  // Linux 5.3 opens a pidfd, and cannot wait for one
    } else if (end.si_pid != 0) {
      return end.si_code == CLD_EXITED ? W_EXITCODE(end.si_status, 0) : end.si_status;
    }
    if (handle && Clock::now() >= late)
      ::syscall(pidfd_send_signal_call, handle.get(), SIGKILL, nullptr, 0);
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
