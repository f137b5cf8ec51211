// Clusters and containers: images, file systems without events, cgroups, and folders of a group.

#include "harness/support.hpp"
#include "pool/capacity.hpp"
#include "support/file_system.hpp"
#include "support/file_watcher.hpp"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

using namespace cukiln;

namespace {

struct SharedMachine : test::Project {
  /// Of all that lies in the cache after a compile.
  [[nodiscard]] std::set<std::pair<mode_t, uid_t>> rights() const {
    compile_text("__global__ void k() {}");
    std::set<std::pair<mode_t, uid_t>> found;
    for (const auto& entry : test::fs::recursive_directory_iterator(root() / "cache")) {
      struct stat status {};
      ::stat(entry.path().c_str(), &status);
      found.emplace(status.st_mode & 0777, status.st_uid);
    }
    return found;
  }
  static std::set<std::pair<mode_t, uid_t>> only(mode_t folders, mode_t files,
                                                 uid_t owner = ::geteuid()) {
    return {{folders, owner}, {files, owner}};
  }
};

}  // namespace

TEST_CASE("a stamp is trusted only where the times are true") {
  const auto trusts = [](std::uint32_t magic, std::int64_t time, bool has_birth = true) {
    return detail::has_true_times(detail::file_system_of(magic), time, has_birth);
  };
  constexpr std::int64_t whole = 1'700'000'000'000'000'000;
  CHECK(trusts(EXT4_SUPER_MAGIC, whole + 1));
  CHECK(trusts(OVERLAYFS_SUPER_MAGIC, whole + 1));
  CHECK(trusts(NFS_SUPER_MAGIC, whole));
  CHECK(!trusts(EXT4_SUPER_MAGIC, whole));
  CHECK(!trusts(OVERLAYFS_SUPER_MAGIC, whole + 1, false));
  for (const auto magic : std::initializer_list<std::uint32_t>{
           SQUASHFS_MAGIC, CRAMFS_MAGIC, ISOFS_SUPER_MAGIC, V9FS_MAGIC, TMPFS_MAGIC})
    CHECK(!trusts(magic, whole + 1));
}

TEST_CASE("an edit that sends no event is seen") {
  const detail::Descriptor file(::memfd_create("header", 0));
  const std::string path =
      "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(file.get());
  detail::FileWatcher watcher;
  std::atomic<int> steps = 0;
  std::atomic<off_t> size = 0;
  const std::jthread thread([&] {
    watcher.run([&] {
      size = ::lseek(file.get(), 0, SEEK_END);
      ++steps;
      return std::vector{path};
    });
  });
  CHECK(test::eventually([&] { return steps >= 2; }));
  CHECK(::ftruncate(file.get(), 7) == 0);
  CHECK(test::eventually([&] { return size == 7; }));
  watcher.stop();
}

TEST_CASE_FIXTURE(SharedMachine, "an edit to a file that is mounted is seen") {
  write("host/g.h", "");
  write("box/g.h", "");
  write("box/k.cu", "#include \"g.h\"");
  if (test::run(*this, "unshare -rm mount --bind host/g.h box/g.h").status != 0) {
    MESSAGE("this user may not mount a file");
    return;
  }
  write("run.sh", R"(mount --bind host/g.h box/g.h
    cukiln watch box/k.cu --arch sm_90 >said 2>&1 &
    awaits() { for i in $(seq 600); do grep -q "$1" said && return; sleep 0.05; done; false; }
    awaits k.cu && sleep 0.3 && echo '#error edited' >host/g.h && awaits edited
    status=$?; kill $!; exit $status)");
  CHECK(test::run(*this, "unshare -rm sh run.sh").status == 0);
}

TEST_CASE_FIXTURE(SharedMachine, "workers follow the limits of a cgroup and of those above it") {
  const unsigned cores = detail::affordable_jobs(root());
  write("proc/self/cgroup", "4:memory:/job\n3:cpu,cpuacct:/job\n0::/slice/job\n");
  write("sys/fs/cgroup/slice/job/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  CHECK(detail::affordable_jobs(root()) == cores);
  SUBCASE("CPU") { write("sys/fs/cgroup/slice/cpu.max", "50000 100000\n"); }
  SUBCASE("memory") { write("sys/fs/cgroup/memory.max", "536870912\n"); }
  SUBCASE("too little for two") { write("sys/fs/cgroup/memory.max", "1200000000\n"); }
  SUBCASE("version 1") { write("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n"); }
  CHECK(detail::affordable_jobs(root()) == 1);
}

TEST_CASE_FIXTURE(SharedMachine, "a cache is private, unless its folder was made for a group") {
  SUBCASE("within a group's folder") {
    ::chmod(root().c_str(), 02775);
    CHECK(rights() == only(0700, 0600));
  }
  SUBCASE("made for a group") {
    test::fs::create_directory(root() / "cache");
    ::chmod((root() / "cache").c_str(), 02775);
    CHECK(rights() == only(0770, 0660));
  }
  SUBCASE("sudo") {
    const test::Environment user("SUDO_UID", "60001");
    const test::Environment group("SUDO_GID", "60001");
    uid_t owner = ::geteuid();
    SUBCASE("in a folder of root's") {}
    SUBCASE("in a folder for all") {
      ::chmod(root().c_str(), 01777);
      if (owner == 0) owner = 60001;
    }
    CHECK(rights() == only(0700, 0600, owner));
  }
  SUBCASE("root, in a user's home") {
    const uid_t user = ::geteuid() == 0 ? 60001 : ::geteuid();
    REQUIRE(::chown(root().c_str(), user, ::getegid()) == 0);
    CHECK(rights() == only(0700, 0600, user));
  }
}
