// Hosts under `ulimit -f`, `-n` and `-u`. A call works, or names the limit.

#include "harness/faults.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

using namespace cukiln;
using test::Numbered;

namespace {

bool set_limit(decltype(RLIMIT_AS) resource, rlim_t value) {
  const rlimit limit{value, value};
  return ::setrlimit(resource, &limit) == 0;
}

/// What it throws, or "done".
std::string outcome_of(const std::function<void()>& action) {
  try {
    action();
    return "done";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE_FIXTURE(Numbered, "a limit on file size raises no signal") {
  const auto under = [&](rlim_t size, const std::function<bool()>& body) {
    return test::Child([&] { return set_limit(RLIMIT_FSIZE, size) && body(); }).succeeded();
  };
  CHECK(under(100'000, [&] {
    const std::string text = outcome_of([&] { build(loader); });
    return test::has(text, "ulimit -f") && test::has(text, "CUKILN_WORKER");
  }));

  const test::Environment worker("CUKILN_WORKER", BINARY_DIR "/src/cukiln-worker");
  CHECK(under(200, [&] {
    const test::LogCapture log;
    return value(build(options()).image) == 1 && log.count("") == 1 && log.count("ulimit -f") == 1;
  }));
  // The warning cannot be written either.
  CHECK(under(0, [&] {
    return ::dup2(::open(write("log", "").c_str(), O_WRONLY), 2) == 2 &&
           value(build(options()).image) == 1;
  }));
  // A host that collects the signal gets its own, and none of cukiln's.
  CHECK(under(0, [&] {
    const test::LogCapture quiet(LogLevel::off);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::sigaddset(&signals, SIGXFSZ);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    const auto pending_after_build = [&] {
      build(options());
      return ::sigpending(&signals) == 0 && ::sigismember(&signals, SIGXFSZ) == 1;
    };
    return !pending_after_build() && std::raise(SIGXFSZ) == 0 && pending_after_build();
  }));
}

TEST_CASE_FIXTURE(Numbered,
                  "each limit on descriptors gives the result, or says that it is too low") {
  int refusals = 0;
  for (rlim_t limit = 3; limit <= 16; ++limit) {
    const auto result = test::Child([&] {
                          const test::LogCapture quiet(LogLevel::off);
                          detail::close_from(3);
                          rlimit old{};
                          ::getrlimit(RLIMIT_NOFILE, &old);
                          const rlimit low{limit, old.rlim_max};
                          ::setrlimit(RLIMIT_NOFILE, &low);
                          const std::string text =
                              outcome_of([&] { compile("k", {.rebuild = Rebuild::always}); });
                          ::setrlimit(RLIMIT_NOFILE, &old);
                          write("outcome", text);
                          return value(build(loader).image) == 1;
                        }).succeeded();
    CHECK(result);
    const std::string text = test::read(root() / "outcome");
    if (text == "done") continue;
    ++refusals;
    CHECK(limit < 16);
    test::check_has(text, {"Too many open files", "ulimit -n"});
  }
  CHECK(refusals > 3);
}

TEST_CASE_FIXTURE(Numbered, "a limit on processes is named, for a worker and for a thread") {
  ::chmod(root().c_str(), 0777);
  write("other.cu", "__device__ int other() { return 1; }");
  CHECK(test::Child([&] {
          const test::LogCapture quiet(LogLevel::off);
          if (::geteuid() == 0 && ::setuid(65534) != 0) return false;  // root has no such limit
          const auto named = [](const std::function<void()>& action) {
            return test::has(outcome_of(action), "ulimit -u");
          };
          return set_limit(RLIMIT_NPROC, 1) && named([&] { build(loader); }) &&
                 named([&] { loader.compile_async("k", {.arch = "sm_90"}).get(); }) &&
                 named([&] { compile("k", {.arch = "sm_90", .link = {root() / "other.cu"}}); });
        }).succeeded());
}
