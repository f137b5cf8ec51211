#include "compile/worker_process.hpp"

#include "base/text.hpp"
#include "compile/job.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

// From the file that cmake/Embed.cmake generates.
extern "C" const char cukiln_worker_begin[], cukiln_worker_end[];
extern "C" const char cukiln_worker_hash[];

namespace cukiln::detail {
namespace {

[[noreturn]] void cannot_start(std::string_view step, int error) {
  throw SetupError(fmt::format(
      "cannot start the compiler's process ({}: {}). If this system forbids running a program from "
      "memory, set CUKILN_WORKER to the installed libexec/cukiln/cukiln-worker",
      step, error_text(error)));
}

/// Moves it clear of the numbers that the worker's own descriptors take.
Descriptor raised(const Descriptor& low, std::string_view step) {
  Descriptor high(low ? ::fcntl(low.get(), F_DUPFD_CLOEXEC, worker_socket + 1) : -1);
  if (!high) cannot_start(step, errno);
  return high;
}

Descriptor embedded_program() {
  constexpr unsigned executable = 0x10;  // MFD_EXEC, which kernels before 6.3 refuse
  int fd = ::memfd_create("cukiln-worker", MFD_CLOEXEC | executable);
  if (fd < 0) fd = ::memfd_create("cukiln-worker", MFD_CLOEXEC);
  Descriptor file = raised(Descriptor(fd), "memfd_create");
  write_all(file.get(), {cukiln_worker_begin, cukiln_worker_end}, "the compiler's program");
  return file;
}

}  // namespace

std::string_view worker_identity() { return cukiln_worker_hash; }

WorkerProcess::WorkerProcess(const std::string& program, std::size_t memory_limit)
    : parent_(::getpid()) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    cannot_start("socketpair", errno);
  }
  const Descriptor first(ends[0]);
  const Descriptor theirs = raised(Descriptor(ends[1]), "fcntl");
  socket_ = raised(first, "fcntl");
  const Descriptor image = program.empty() ? embedded_program() : Descriptor();
  const std::string path = image ? fmt::format("/proc/self/fd/{}", image.get()) : program;

  std::string name = "cukiln-worker";
  std::string identity(worker_identity());
  std::string limit = std::to_string(memory_limit);
  std::string locale = "LC_ALL=C";
  std::string libraries = "LD_LIBRARY_PATH=" + environment("LD_LIBRARY_PATH");
  const std::array<char*, 4> arguments{name.data(), identity.data(), limit.data(), nullptr};
  const std::array<char*, 3> variables{locale.data(), libraries.data(), nullptr};

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), worker_socket);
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
  const int error =
      ::posix_spawn(&pid_, path.c_str(), &actions, &attributes, arguments.data(), variables.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_start(path, error);
}

std::optional<std::string> WorkerProcess::ask(std::string_view message, Deadline deadline) {
  if (!send_message(socket_.get(), message, deadline)) return std::nullopt;
  return receive_message(socket_.get(), deadline);
}

std::optional<int> WorkerProcess::stop() noexcept {
  // After a fork the worker is still the parent's.
  if (pid_ == 0 || parent_ != ::getpid()) return std::nullopt;
  const pid_t pid = std::exchange(pid_, 0);
  ::shutdown(socket_.get(), SHUT_RDWR);
  // A signal is the last resort, and sent only while waitpid shows that the number is still ours.
  constexpr int patience = 2000;
  for (int tries = 0; tries < 2 * patience; ++tries) {
    int status = 0;
    const pid_t ended = ::waitpid(pid, &status, WNOHANG);
    if (ended == pid) return status;
    if (ended < 0) break;
    if (tries == patience) ::kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::microseconds(250));
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
