// Applications with habits of their own, and sources that misbehave. tests/package keeps a Loader
// in a static, and compile/cases_test.cpp has a decimal comma.

#include "harness/faults.hpp"
#include "support/file_watcher.hpp"
#include "support/pidfd.hpp"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <set>

#include <fstream>

using namespace cukiln;
using test::Numbered;
namespace fs = std::filesystem;

namespace {

/// Signal handlers, the signal mask, limits and the umask.
std::vector<std::uint64_t> process_state() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  std::vector<std::uint64_t> state{mask};
  sigset_t blocked;
  ::pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
  for (int signal = 1; signal < 32; ++signal) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    state.insert(state.end(), {reinterpret_cast<std::uint64_t>(action.sa_handler),
                               static_cast<std::uint64_t>(action.sa_flags),
                               static_cast<std::uint64_t>(::sigismember(&blocked, signal))});
  }
  for (int resource = 0; resource < RLIM_NLIMITS; ++resource) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    state.insert(state.end(), {limit.rlim_cur, limit.rlim_max});
  }
  return state;
}

std::set<std::string> inheritable_descriptors() {
  std::set<std::string> found;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd")) {
    if (::fcntl(std::stoi(entry.path().filename()), F_GETFD) == 0)
      found.insert(fs::read_symlink(entry));
  }
  return found;
}

std::ptrdiff_t descriptor_count() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), fs::directory_iterator());
}

bool has_child() {
  siginfo_t ended{};
  return ::waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// Not in a container whose process 1 never waits. A keeper stays its host's child there.
bool system_reaps_orphans(const test::Scratch& scratch) {
  const std::string orphan = test::run(scratch, "sleep 0.1 & printf $!").out;
  return test::eventually([&] { return !fs::exists("/proc/" + orphan); });
}

/// Orphans then come to this process, as they do to a container's first.
bool adopt_orphans() { return ::prctl(PR_SET_CHILD_SUBREAPER, 1) == 0; }

}  // namespace

TEST_CASE_FIXTURE(Numbered, "a host that forks after first use, and goes on in both") {
  CHECK(value(build(loader).image) == 1);
  const auto workers = test::workers_of(::getpid());
  const auto own = [&](int number) {
    const std::string text =
        "__global__ void k() { asm volatile(\"// value " + std::to_string(number) + "\"); }";
    return value(loader.compile(Source{.text = text}, {.arch = "compute_90"}).image) == number;
  };
  test::Child child([&] {
    const bool right = own(10) && own(11) && build(loader).cached;
    loader = Loader();  // which must not stop the parent's worker
    return right;
  });
  CHECK((own(20) && own(21)));
  CHECK(child.succeeded());
  CHECK(own(22));
  CHECK(test::workers_of(::getpid()) == workers);
}

TEST_CASE_FIXTURE(Numbered,
                  "a host that closes all descriptors, and opens its own in their place") {
  const auto goes_on = [&] {
    detail::close_from(3);
    // An eventfd may have the same inode as a pidfd.
    for (int fd = 3; fd < 40; ++fd) {
      if (::eventfd(7, EFD_NONBLOCK) != fd) return false;
    }
    set(2);
    const bool right = value(build(loader).image) == 2;
    loader = Loader();
    for (int fd = 3; fd < 40; ++fd) {
      if (eventfd_t count = 0; ::eventfd_read(fd, &count) != 0 || count != 7) return false;
    }
    return right;
  };
  for (const bool forks : {false, true}) {
    for (const bool adopts : {false, true}) {
      fs::remove_all(root() / "cache");
      CHECK_MESSAGE(test::Child([&] {
                      return (!adopts || adopt_orphans()) && !build(loader).cached &&
                             (forks ? test::Child(goes_on).succeeded() : goes_on());
                    }).succeeded(),
                    forks, adopts);
    }
  }
}

TEST_CASE_FIXTURE(Numbered, "an idle worker is no child for the host's wait to meet") {
  for (const bool pidfds : {true, false}) {
    set(pidfds ? 2 : 3);
    CHECK(test::Child([&] {
            return (pidfds || test::remove_system_call(detail::pidfd_open_call)) &&
                   !build(loader).cached && test::workers_of(::getpid()).size() == 1 &&
                   (!has_child() || !system_reaps_orphans(*this));
          }).succeeded());
  }
}

TEST_CASE_FIXTURE(Numbered, "a host that adopts orphans is left no zombie, and loses no child") {
  for (const bool pidfds : {true, false}) {
    set(pidfds ? 2 : 3);
    CHECK(test::Child([&] {
            if (!adopt_orphans() || (!pidfds && !test::remove_system_call(detail::pidfd_open_call)))
              return false;
            build(options());
            if (has_child()) return false;
            // The host reaps what cukiln started, and has a dead child of its own by the end.
            compile("k", {.rebuild = Rebuild::always});
            ::kill(test::workers_of(::getpid()).at(0), SIGKILL);
            if (::wait(nullptr) <= 0) return false;
            test::Child own([] { return true; });
            siginfo_t ended{};
            ::waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT);
            loader = Loader();
            return own.succeeded();
          }).succeeded());
  }
}

TEST_CASE_FIXTURE(Numbered, "a worker that is stopped, or loses its keeper, does not stay") {
  build(loader);
  ::kill(test::workers_of(::getpid()).at(0), SIGSTOP);
  loader = Loader(options());
  CHECK(test::workers_of(::getpid()).empty());

  set(2);
  build(loader);
  const std::string status =
      test::read("/proc/" + std::to_string(test::workers_of(::getpid()).at(0)) + "/status");
  const int keeper = std::stoi(status.substr(status.find("PPid:") + 5));
  REQUIRE(test::read("/proc/" + std::to_string(keeper) + "/comm") == "cukiln-keeper\n");
  ::kill(keeper, SIGKILL);
  CHECK(test::eventually([] { return test::workers_of(::getpid()).empty(); }));
  set(3);
  CHECK(value(build(loader).image) == 3);
}

TEST_CASE_FIXTURE(Numbered, "a source that crashes NVRTC, also in a host that ignores SIGCHLD") {
  const std::size_t depth = 200'000;
  write("crash.cu", "int x = " + std::string(depth, '(') + '1' + std::string(depth, ')') + ';');
  for (const bool ignores : {false, true}) {
    CHECK(test::Child([&] {
            std::signal(SIGCHLD, ignores ? SIG_IGN : SIG_DFL);
            // NVRTC raises its stack to the hard limit. A daemon has no standard streams.
            const rlimit stack{8 << 20, 8 << 20};
            if (::setrlimit(RLIMIT_STACK, &stack) != 0 || ::close(0) != 0 || ::close(1) != 0)
              return false;
            try {
              compile("crash");
              return false;
            } catch (const CompileError& error) {
              return test::has(error.what(), "died (Segmentation fault) on") &&
                     value(build(loader).image) == 1 && ::fcntl(0, F_GETFD) < 0;
            }
          }).succeeded());
  }
}

TEST_CASE_FIXTURE(Numbered, "handlers, limits and descriptors are untouched, and no worker stays") {
  std::array<int, 2> pipe{};
  REQUIRE(::pipe2(pipe.data(), O_NONBLOCK) == 0);
  const auto state = process_state();
  const auto inheritable = inheritable_descriptors();
  const auto count = descriptor_count();
  {
    const Loader own(options());
    build(own);
    CHECK(process_state() == state);
    CHECK(inheritable_descriptors() == inheritable);
    // The end of the pipe shows that the worker, which still runs, has no copy of it.
    ::close(pipe[1]);
    char byte = 0;
    CHECK(::read(pipe[0], &byte, 1) == 0);
    CHECK(test::workers_of(::getpid()).size() == 1);
  }
  CHECK(descriptor_count() == count - 1);
  CHECK(test::workers_of(::getpid()).empty());
  ::close(pipe[0]);
}

TEST_CASE_FIXTURE(Numbered, "a worker ends with its host, although a fork of that lives on") {
  test::Child host([&] {
    build(loader);
    if (::fork() == 0) {
      test::eventually([&] { return !fs::exists(root()); });
      ::_exit(0);
    }
    write("ready", "");
    return ::pause() == 0;
  });
  REQUIRE(test::eventually([&] { return fs::exists(root() / "ready"); }));
  const std::string worker = "/proc/" + std::to_string(test::workers_of(host.pid()).at(0));
  host.kill();
  CHECK(test::eventually([&] { return test::read(worker + "/cmdline").empty(); }));
}

TEST_CASE_FIXTURE(Numbered, "an include cycle, and a source that takes all memory") {
  write("a.h", "#include \"b.h\"");
  write("b.h", "#include \"a.h\"");
  CHECK_ERROR(CompileError, compile_text("#include \"a.h\""), ".h(1)", "includes itself");
  CHECK_ERROR(CompileError, compile_text("#include \"a.h\"", {.skip_host_code = true}),
              "includes itself");

  auto limited = options();
  limited.compile_memory_limit = std::size_t{2} << 30;
  const Loader small(limited);
  std::string text = "#define TWICE(x) x x\n";
  for (int i = 0; i < 40; ++i) text += "TWICE(";
  CHECK_ERROR(CompileError,
              small.compile(Source{.text = text + std::string(4000, 'a') + std::string(40, ')')},
                            {.arch = "sm_90"}),
              "memory");
  CHECK(value(build(small).image) == 1);
}

TEST_CASE_FIXTURE(test::Project,
                  "a watcher whose descriptors are closed goes on, and spares the new ones") {
  const std::string watched = write("watched", "1");
  const std::string own = write("own", "");
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(60);
    std::optional<cukiln::detail::FileWatcher> watcher(std::in_place);
    int steps = 0;
    watcher->run([&] {
      if (++steps == 2) {
        detail::close_from(3);
        while (::open(own.c_str(), O_RDWR) < 40) {
        }
      }
      if (steps == 3) std::ofstream(watched) << "2";
      if (steps == 4) watcher->stop();
      return std::vector{watched};
    });
    watcher.reset();
    int closed = 0;
    for (int fd = 3; fd <= 40; ++fd) closed += static_cast<int>(::fcntl(fd, F_GETFD) < 0);
    ::_exit(closed);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(test::read(own).empty());
}
