// The cache folder under many processes, and when it or they fail.

#include "harness/faults.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <random>
#include <sstream>
#include <thread>

using namespace cukiln;
using test::Numbered;
namespace fs = std::filesystem;

TEST_CASE_FIXTURE(Numbered, "64 processes that start together compile once") {
  const auto result =
      test::run(*this,
                "for i in $(seq 64); do cukiln compile k.cu --arch sm_90 >$i.txt & "
                "done; wait; cat *.txt | grep -o ': c[a-z]*' | sort | uniq -c | xargs");
  CHECK(result.out == "63 : cached 1 : compiled\n");
  CHECK(result.err.empty());
}

TEST_CASE_FIXTURE(Numbered, "without locks, processes still get their own results") {
  for (const int error : {ENOLCK, ENOSYS}) {
    const test::Faults faults(root(),
                              [&](std::string_view call) { return call == "flock" ? error : 0; });
    std::list<test::Child> children;
    for (int i = 0; i < 6; ++i) {
      // One key, with manifests that differ.
      const std::string folder = std::to_string(i);
      write(folder + "/k.cu", test::read(root() / "k.cu"));
      write(folder + "/n.h", "#define N " + std::to_string(error + i % 2));
      children.emplace_back([&] {
        const auto once = [&] { return value(compile(folder + "/k").image) == error + i % 2; };
        return once() && once() && once();
      });
    }
    for (test::Child& child : children) CHECK(child.succeeded());
  }
  CHECK(test::run(*this, "cukiln cache verify").status == 0);
}

TEST_CASE_FIXTURE(Numbered, "on NFS, what another machine has compiled meanwhile is a hit") {
  const test::RememberedMisses nfs;
  const auto compile_elsewhere = [&] {
    CHECK(test::has(test::run(*this, "cukiln compile k.cu --arch compute_90").out, ": compiled"));
  };
  SUBCASE("while this one waits for the lock") {
    int locks = 0;
    const test::Faults waiting(root(), [&](std::string_view call) {
      if (call == "flock" && locks++ == 0) compile_elsewhere();
      return 0;
    });
    CHECK(build(loader).cached);
  }
  SUBCASE("for one that never compiles") {
    CHECK_ERROR(NotFoundError, compile("k", {.rebuild = Rebuild::never}), "must be compiled");
    compile_elsewhere();
    CHECK(value(compile("k", {.rebuild = Rebuild::never}).image) == 1);
  }
}

TEST_CASE_FIXTURE(Numbered, "a writer that is killed before any one of its calls") {
  int kills = 0;
  for (bool survived = false; !survived; ++kills) {
    set(kills);
    survived = test::Child([&] {
                 int calls = 0;
                 const test::Faults faults(root() / "cache", [&](std::string_view call) {
                   return call != "flock" && calls++ == kills ? std::raise(SIGKILL) : 0;
                 });
                 return value(build(options()).image) == kills;
               }).succeeded();
    const test::LogCapture log;
    CHECK(value(build(loader).image) == kills);
    CHECK(build(loader).cached);
    CHECK(log.count("") == 0);
    REQUIRE(kills < 200);
  }
  CHECK(kills > 15);
}

TEST_CASE_FIXTURE(Numbered,
                  "a disk that fills at any point costs one warning, and leaves no part") {
  for (int room = 0; room < 30; room += 3) {
    set(room);
    const test::LogCapture log;
    int calls = 0;
    {
      const test::Faults faults(root() / "cache", [&](std::string_view call) {
        return call == "write" && calls++ >= room ? ENOSPC : 0;
      });
      const Loader full(options());
      CHECK(value(build(full).image) == room);
      CHECK(value(build(full).image) == room);
    }
    CHECK(log.count("No space left") == log.count(""));
    CHECK(log.count("") <= 1);
    if (room < 10) CHECK(log.count("") == 1);
    CHECK(value(build(loader).image) == room);
  }
  for (const fs::path& file : files_in("cache"))
    CHECK(!test::has(file.filename().native(), ".tmp"));
}

TEST_CASE_FIXTURE(Numbered, "a home that is missing or read-only costs one warning") {
  write("home/x", "");
  ::chmod(root().c_str(), 0755);
  ::chmod((root() / "home").c_str(), 0555);
  const std::string home = root() / "home";
  for (const char* path : {static_cast<const char*>(nullptr), "/proc/no such home", home.c_str()}) {
    CHECK(test::Child([&] {
            const test::Environment xdg("XDG_CACHE_HOME", nullptr);
            const test::Environment variable("HOME", path);
            if (::geteuid() == 0 && ::seteuid(65534) != 0) return false;  // root may write anywhere
            const test::LogCapture log;
            const Loader homeless({.search_paths = {root()}});
            return value(build(homeless).image) == 1 && !build(homeless).cached &&
                   log.count("") == 1 && log.count("CUKILN_CACHE_DIR") == 1;
          }).succeeded());
  }
  fs::permissions(home, fs::perms::owner_all);
}

TEST_CASE_FIXTURE(Numbered, "the cache is deleted again and again while in use") {
  const test::LogCapture quiet(LogLevel::off);
  {
    const std::jthread deleter([&](const std::stop_token& stop) {
      for (std::error_code ignored; !stop.stop_requested();
           std::this_thread::sleep_for(std::chrono::microseconds(300)))
        fs::remove_all(root() / "cache", ignored);
    });
    for (int i = 0; i < 30; ++i) {
      set(i % 3);
      CHECK(value(build(loader).image) == i % 3);
    }
  }
  build(loader);
  CHECK(build(loader).cached);
}

TEST_CASE_FIXTURE(Numbered,
                  "a lock holder that is killed frees those who wait, and its worker goes") {
  write("n.h", test::endless_source());
  test::Child holder([&] { return build(options()).cached; });
  std::vector<int> workers;
  const auto compiling = [&] {
    workers = test::workers_of(holder.pid());
    // Its time in user mode shows that it is past reading the header.
    std::istringstream stat(
        workers.empty() ? "" : test::read("/proc/" + std::to_string(workers[0]) + "/stat"));
    std::string field = "0";
    for (int i = 0; i < 14; ++i) stat >> field;
    return std::stoi(field) > 50;
  };
  REQUIRE(test::eventually(compiling));
  set(2);
  auto waiting = loader.compile_async("k", {.arch = "compute_90"});
  CHECK(waiting.wait_for(std::chrono::milliseconds(300)) == std::future_status::timeout);
  holder.kill();
  CHECK(value(waiting.get().image) == 2);
  CHECK(test::eventually(
      [&] { return test::read("/proc/" + std::to_string(workers[0]) + "/cmdline").empty(); }));
}

TEST_CASE_FIXTURE(Numbered, "a worker that is killed at any moment gives the result or says so") {
  std::mt19937 random(7);
  int reported = 0;
  for (int i = 0; i < 40; ++i) {
    set(i);
    auto pending = loader.compile_async("k", {.arch = "compute_90"});
    pending.wait_for(std::chrono::microseconds(random() % 30'000));
    for (const int worker : test::workers_of(::getpid())) ::kill(worker, SIGKILL);
    try {
      CHECK(value(pending.get().image) == i);
    } catch (const CompileError& error) {
      test::check_has(error.what(), {"the compiler died", "k.cu"});
      ++reported;
    }
  }
  CHECK(reported > 0);
  CHECK(value(build(loader).image) == 39);
}

TEST_CASE_FIXTURE(Numbered, "any byte of any entry, flipped or cut off, is at worst a miss") {
  const std::string image = build(loader).image;
  const test::LogCapture quiet(LogLevel::off);
  std::mt19937 random(8);
  for (int i = 0; i < 60; ++i) {
    const auto files = files_in("cache");
    const fs::path& file = files[random() % files.size()];
    std::string bytes = test::read(file);
    if (bytes.empty()) continue;
    const std::size_t at =
        random() % (i % 2 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 32));
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
    write(file, i % 3 == 0 ? bytes.substr(0, at) : bytes);
    CHECK(build(loader).image == image);
  }
}
