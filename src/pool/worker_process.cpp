#include "pool/worker_process.hpp"

#include "support/archive.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

// From the file that cmake/Embed.cmake generates.
extern "C" const char cukiln_worker_begin[], cukiln_worker_end[];
extern "C" const char cukiln_worker_hash[];

namespace cukiln::detail {
namespace {

static_assert(KeptDescriptor::lowest > keeper_socket,
              "placing one socket must not close the other");

constexpr std::string_view starting = "start the compiler's process";
constexpr std::string_view from_disk =
    "set CUKILN_WORKER to the installed libexec/cukiln/cukiln-worker";

[[noreturn]] void cannot_run(std::string_view program, int error) {
  throw_setup_error(
      fmt::format("{} from {}", starting, program), error,
      fmt::format("if this system forbids running a program from memory, {}", from_disk));
}

KeptDescriptor kept(Descriptor file) {
  KeptDescriptor high(std::move(file));
  if (!high) throw_setup_error(starting, errno);
  return high;
}

/// Gives the far end.
KeptDescriptor connect_pair(KeptDescriptor& near) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_setup_error(starting, errno);
  Descriptor far(ends[1]);
  near = kept(Descriptor(ends[0]));
  return kept(std::move(far));
}

KeptDescriptor embedded_program() {
  constexpr unsigned executable = 0x10;  // MFD_EXEC, which kernels before 6.3 refuse
  int fd = ::memfd_create("cukiln-worker", MFD_CLOEXEC | executable);
  if (fd < 0) fd = ::memfd_create("cukiln-worker", MFD_CLOEXEC);
  if (fd < 0) cannot_run("memory", errno);
  KeptDescriptor file = kept(Descriptor(fd));
  try {
    write_all(file.get(), {cukiln_worker_begin, cukiln_worker_end}, "memory");
  } catch (const FileError& error) {
    const int number = error.error_number();
    throw SetupError(fmt::format("cannot {} from memory ({}): {}, or {}", starting,
                                 error_text(number), advice_for(number, "free some memory"),
                                 from_disk));
  }
  return file;
}

}  // namespace

std::string_view worker_identity() { return cukiln_worker_hash; }

WorkerProcess::WorkerProcess(const std::string& program, std::size_t memory_limit,
                             const char* role) {
  const bool leaves = orphans_are_adopted();
  const KeptDescriptor for_worker = connect_pair(socket_);
  const KeptDescriptor for_keeper = connect_pair(keeper_);
  const KeptDescriptor image = program.empty() ? embedded_program() : KeptDescriptor();
  const std::string path = image ? fmt::format("/proc/self/fd/{}", image.get()) : program;

  std::string name = "cukiln-worker";
  std::string identity(worker_identity());
  std::string limit = std::to_string(memory_limit);
  std::string host = std::to_string(::getpid());
  std::string family = leaves ? "leave" : "stay";
  std::string job = role;
  std::string locale = "LC_ALL=C";
  std::string libraries = "LD_LIBRARY_PATH=" + environment("LD_LIBRARY_PATH");
  // NVRTC spends a tenth of its time on faults of its heap, unless that has huge pages and grows in
  // large steps. An older glibc passes over what it does not know.
  std::string heap =
      "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x400000:"
      "glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x4000000";
  const std::array<char*, 7> arguments{name.data(),   identity.data(), limit.data(), host.data(),
                                       family.data(), job.data(),      nullptr};
  const std::array<char*, 4> variables{locale.data(), libraries.data(), heap.data(), nullptr};

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, for_worker.get(), worker_socket);
  ::posix_spawn_file_actions_adddup2(&actions, for_keeper.get(), keeper_socket);
  for (const int fd : {0, 1, 2}) {
    ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
  }
  // Its own process group, so that a Ctrl-C which the application handles does not reach it.
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  ::sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  ::sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t pid = 0;
  errno = 0;
  int error =
      ::posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments.data(), variables.data());
  // For a process that it could not make, glibc 2.28 returns 1, and leaves the cause in errno.
  if (error == 1 && errno != 0) error = errno;
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(image ? "memory" : path, error);
  child_ = ChildProcess(pid);
  is_leaving_ = leaves;
}

std::optional<std::string> WorkerProcess::ask(std::string_view message, Deadline deadline,
                                              const std::stop_token& stop) {
  const std::stop_callback interrupt(stop, [&] {
    if (socket_.usable()) ::shutdown(socket_.get(), SHUT_RDWR);
  });
  if (!socket_.usable() || !send_message(socket_.get(), message, deadline)) return std::nullopt;
  // Only now, so that the job does not wait for it.
  if (std::exchange(is_leaving_, false)) child_status_ = child_.reap(std::chrono::minutes(1));
  return receive_message(socket_.get(), deadline);
}

std::optional<WorkerEnd> WorkerProcess::stop() noexcept {
  constexpr std::chrono::seconds patience(2);
  const KeptDescriptor keeper = std::move(keeper_);
  if (!keeper.intact()) child_.distrust_descriptor();
  // After a fork the worker is still the parent's.
  std::optional<std::string> report;
  if (keeper.usable()) {
    ::shutdown(keeper.get(), SHUT_WR);
    report = receive_message(keeper.get(), Deadline::clock::now() + patience);
  }
  if (const auto status = child_.reap(patience)) child_status_ = status;
  if (report) return decode<WorkerEnd>(*report);
  // The program never came to be a keeper, or that was killed.
  if (child_status_.value_or(0) != 0) return WorkerEnd{.status = *child_status_};
  return std::nullopt;
}

}  // namespace cukiln::detail
