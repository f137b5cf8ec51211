// The program in which NVRTC runs, so that its crashes, signal handlers and limits are not the
// application's. Usage: cukiln-worker IDENTITY MEMORY_LIMIT, with a socket as descriptor 3.

#include "base/archive.hpp"
#include "base/text.hpp"
#include "compile/channel.hpp"
#include "compile/job.hpp"
#include "worker/build.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

extern "C" const char cukiln_worker_hash[];

namespace {

using namespace cukiln::detail;

/// A fork of the host keeps the socket open after the host has died, hence the second test.
[[noreturn]] void exit_with_host(pid_t host) {
  pollfd socket{worker_socket, POLLRDHUP, 0};
  while (::poll(&socket, 1, 500) <= 0 && ::getppid() == host) {
  }
  ::_exit(0);
}

void lower_limit(decltype(RLIMIT_AS) resource, rlim_t value) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  ::setrlimit(resource, &limit);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || std::string_view(argv[1]) != cukiln_worker_hash) return worker_mismatch;
  ::closefrom(worker_socket + 1);
  ::prctl(PR_SET_NAME, "cukiln-worker");
  if (::chdir("/") != 0) return 1;
  std::thread(exit_with_host, ::getppid()).detach();
  lower_limit(RLIMIT_AS, leading_number(argv[2]));
  lower_limit(RLIMIT_CORE, 0);

  Builder builder;
  while (const auto message = receive_message(
             worker_socket, std::chrono::steady_clock::now() + builder.patience())) {
    if (!send_message(worker_socket, encode(builder.run(decode<Job>(*message))), Deadline::max()))
      break;
    // Only once it is idle, so that neither this job nor a batch waits for it.
    pollfd next{worker_socket, POLLIN, 0};
    if (builder.wants_warming() && ::poll(&next, 1, warm_up_delay.count()) == 0) builder.warm_up();
  }
  ::_exit(0);
}
