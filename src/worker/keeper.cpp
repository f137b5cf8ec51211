#include "worker/keeper.hpp"

#include "model/job.hpp"
#include "support/archive.hpp"
#include "support/channel.hpp"
#include "support/pidfd.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace cukiln::detail {
namespace {

[[noreturn]] void report_end(const WorkerEnd& end) {
  // Closing would not do, if the host forked while it still had this end.
  ::shutdown(worker_socket, SHUT_RDWR);
  send_message(keeper_socket, encode(end), Deadline::max());
  ::_exit(0);
}

pid_t fork_or_report() {
  // compute-sanitizer and Nsight replace fork, and fail in it once their descriptors are closed.
  // Before 2.34, glibc has no _Fork, but a second name for fork.
  void* const own = ::dlsym(RTLD_DEFAULT, "_Fork");
  const pid_t child = reinterpret_cast<pid_t (*)()>(own ? own : ::dlsym(RTLD_DEFAULT, "__fork"))();
  if (child < 0) report_end({.start_error = errno});
  return child;
}

/// `alive` is a pipe that the worker holds open.
[[noreturn]] void keep_worker(pid_t worker, int alive, pid_t host) {
  // A fork of the host keeps the socket open after the host has died. Without pidfds the last of
  // these is -1, which poll passes over.
  std::array<pollfd, 3> ends{
      {{alive, POLLIN, 0}, {keeper_socket, POLLIN, 0}, {open_pidfd(host), POLLIN, 0}}};
  while (::poll(ends.data(), ends.size(), 500) <= 0 && (::kill(host, 0) == 0 || errno != ESRCH)) {
  }
  // This does not change the status of one that is exiting already.
  ::kill(worker, SIGKILL);
  WorkerEnd end;
  ::waitpid(worker, &end.status, 0);
  report_end(end);
}

}  // namespace

void split_from_keeper(pid_t host, bool leave) {
  ::prctl(PR_SET_NAME, keeper_name);
  if (leave && fork_or_report() != 0) ::_exit(0);
  std::array<int, 2> alive{};
  if (::pipe(alive.data()) != 0) report_end({.start_error = errno});
  const pid_t keeper = ::getpid();
  if (const pid_t worker = fork_or_report(); worker != 0) {
    ::close(alive[1]);
    keep_worker(worker, alive[0], host);
  }
  ::close(keeper_socket);
  ::close(alive[0]);
  ::prctl(PR_SET_NAME, "cukiln-worker");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != keeper) ::_exit(0);
}

}  // namespace cukiln::detail
