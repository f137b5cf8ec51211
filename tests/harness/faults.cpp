#include "harness/faults.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdarg>
#include <thread>

namespace test {
namespace {

std::string faulty_folder;
std::function<int(std::string_view)> current_fault;
thread_local std::vector<fs::path>* misses = nullptr;

bool fails(std::string_view call, const std::string& path) {
  const int error = current_fault && path.starts_with(faulty_folder) ? current_fault(call) : 0;
  if (error != 0) errno = error;
  return error != 0;
}

bool fails(std::string_view call, int fd) {
  std::error_code ignored;
  return current_fault &&
         fails(call, fs::read_symlink("/proc/self/fd/" + std::to_string(fd), ignored));
}

bool remembered_as_missing(fs::path path) {
  if (!misses) return false;
  for (fs::path part = path; part.has_relative_path(); part = part.parent_path()) {
    if (std::ranges::count(*misses, part) != 0) return true;
  }
  if (fs::exists(path)) return false;
  while (!fs::exists(path.parent_path())) path = path.parent_path();
  misses->push_back(path);
  return true;
}

}  // namespace

RememberedMisses::RememberedMisses() { misses = new std::vector<fs::path>; }
RememberedMisses::~RememberedMisses() { delete std::exchange(misses, nullptr); }

bool remove_system_call(long number) {
  std::array<sock_filter, 4> rules{
      {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<unsigned>(number), 0, 1),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
  const sock_fprog program{rules.size(), rules.data()};
  return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

Faults::Faults(const fs::path& folder, std::function<int(std::string_view)> fault) {
  faulty_folder = folder;
  current_fault = std::move(fault);
}

Faults::~Faults() { current_fault = nullptr; }

Child::Child(const std::function<bool()>& body) : pid_(::fork()) {
  REQUIRE(pid_ >= 0);
  if (pid_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    ::_exit(body() ? 0 : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "the child threw: %s\n", error.what());
    ::_exit(2);
  }
}

bool Child::succeeded() {
  int status = -1;
  return ::waitpid(std::exchange(pid_, 0), &status, 0) > 0 && status == 0;
}

void Child::kill() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGKILL);
  succeeded();
}

Mapping::Mapping(const fs::path& path) {
  const std::size_t bytes = fs::file_size(path);
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* address = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  ::close(file);
  REQUIRE(address != MAP_FAILED);
  span::operator=({static_cast<char*>(address), bytes});
}

Mapping::~Mapping() { ::munmap(data(), size()); }

std::vector<fs::path> Numbered::files_in(const fs::path& folder) const {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(root() / folder)) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace test

// The linker's --wrap sends the library's calls here.
extern "C" {
int __real_flock(int fd, int operation);
ssize_t __real_write(int fd, const void* bytes, size_t size);
int __real_rename(const char* from, const char* to);
int __real_open(const char* path, int flags, ...);
int __real_statx(int folder, const char* path, int flags, unsigned mask, struct statx* status);

int __wrap_open(const char* path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (creates || !test::remembered_as_missing(path)) return __real_open(path, flags, mode);
  errno = ENOENT;
  return -1;
}
int __wrap_statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) {
  if (test::misses && (flags & AT_STATX_FORCE_SYNC) != 0)
    std::erase_if(*test::misses, [&](const auto& missed) { return missed.parent_path() == path; });
  return __real_statx(folder, path, flags, mask, status);
}
int __wrap_flock(int fd, int operation) {
  return test::fails("flock", fd) ? -1 : __real_flock(fd, operation);
}
ssize_t __wrap_write(int fd, const void* bytes, size_t size) {
  // Half at a time, so that a fault can come in the middle of an entry.
  if (test::current_fault && size > 64) size /= 2;
  return test::fails("write", fd) ? -1 : __real_write(fd, bytes, size);
}
int __wrap_rename(const char* from, const char* to) {
  return test::fails("rename", std::string(to)) ? -1 : __real_rename(from, to);
}
}
