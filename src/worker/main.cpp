// The program in which NVRTC runs, so that its crashes, signal handlers and limits are not the
// application's, and in which a Tuner's candidates run, so that their faults are not either.
// Usage: cukiln-worker IDENTITY MEMORY_LIMIT HOST_PID leave|stay compile|try, with sockets as
// descriptors 3 and 4.

#include "model/job.hpp"
#include "support/archive.hpp"
#include "support/channel.hpp"
#include "support/text.hpp"
#include "tune/trial/serve.hpp"
#include "worker/build.hpp"
#include "worker/keeper.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

extern "C" const char cukiln_worker_hash[];

namespace {

using namespace cukiln::detail;

void lower_limit(decltype(RLIMIT_AS) resource, rlim_t value) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, value);
  ::setrlimit(resource, &limit);
}

std::string recall_from_host(const Hash& key) {
  send_message(worker_socket, encode(WorkerReply{.status = Status::question, .wanted = key}),
               Deadline::max());
  std::optional<std::string> answer = receive_message(worker_socket, Deadline::max());
  if (!answer) ::_exit(0);
  return std::move(*answer);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 6 || std::string_view(argv[1]) != cukiln_worker_hash) return worker_mismatch;
  close_from(keeper_socket + 1);
  if (::chdir("/") != 0) return 1;
  split_from_keeper(static_cast<pid_t>(leading_number(argv[3])),
                    std::string_view(argv[4]) == "leave");
  lower_limit(RLIMIT_AS, leading_number(argv[2]));
  lower_limit(RLIMIT_CORE, 0);
  if (std::string_view(argv[5]) == trying_role) tuning::serve_trials(worker_socket);

  Builder builder(recall_from_host);
  while (const auto message = receive_message(
             worker_socket, std::chrono::steady_clock::now() + builder.patience())) {
    const auto [job, has_followers] = decode<WorkerRequest>(*message);
    if (job.is_background) ::setpriority(PRIO_PROCESS, 0, 19);
    if (!send_message(worker_socket, encode(builder.run(job, has_followers)), Deadline::max()))
      break;
    // Only once it is idle, so that neither this job nor a batch waits for it.
    pollfd next{worker_socket, POLLIN, 0};
    if (builder.wants_warming() && ::poll(&next, 1, warm_up_delay.count()) == 0) builder.warm_up();
  }
  ::_exit(0);
}
