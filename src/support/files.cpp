#include "support/files.hpp"

#include "support/file_system.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <system_error>

namespace cukiln::detail {
namespace {

std::int64_t nanoseconds(const auto& time) {
  // Unsigned, so that a date centuries away wraps instead of overflowing.
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
                                   static_cast<std::uint64_t>(time.tv_nsec));
}

[[noreturn]] void cannot_read(const std::string& path, const std::string& why) {
  throw FileError(fmt::format("cannot read {}: {}", path, why));
}

[[noreturn]] void cannot_write(const std::string& path, int error) {
  throw FileError(fmt::format("cannot write {}: {}", path, error_text(error)), error);
}

/// Makes the next write through any mapping of the file change its times, or gives false. Linux
/// protects a page when it starts to write it out, and sets the times at the fault that follows.
bool expose_mapped_writes(int fd, FileSystem kind) {
  // An overlay's pages belong to the file below it, which only the dearer call reaches.
  if (kind == FileSystem::overlay ||
      ::sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE) != 0)
    return ::fdatasync(fd) == 0 || errno == EINVAL || errno == EROFS;
  return true;
}

bool will_show_changes(int fd, const Stamp& stamp) {
  struct statfs system {};
  if (::fstatfs(fd, &system) != 0) return false;
  const FileSystem kind = file_system_of(static_cast<std::uint32_t>(system.f_type));
  struct statx status {};
  if (kind == FileSystem::overlay) ::statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status);
  return has_true_times(kind, stamp.ctime_ns, (status.stx_mask & STATX_BTIME) != 0) &&
         expose_mapped_writes(fd, kind);
}

std::optional<FileContent> read_whole(const std::string& path, std::size_t limit, bool settle) {
  const auto now = std::chrono::system_clock::now();
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) {
    const int error = errno;
    if (error == ENOENT || !stamp_file(path.c_str())) return std::nullopt;
    cannot_read(path, error_text(error));
  }
  if (S_ISDIR(status.st_mode)) return std::nullopt;
  if (!S_ISREG(status.st_mode)) cannot_read(path, "it is a pipe or a device, not a regular file");
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size > limit) {
    cannot_read(path, fmt::format("it has {} bytes, and the limit is {}", size, limit));
  }

  FileContent content{std::string(size, '\0'), Stamp::of(status)};
  content.settled =
      settle && content.stamp.is_old_at(now) && will_show_changes(file.get(), content.stamp);
  std::size_t done = 0;
  while (done < size) {
    const ssize_t count = ::read(file.get(), content.bytes.data() + done, size - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) cannot_read(path, error_text(errno));
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  content.bytes.resize(done);
  return content;
}

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) ::close(fd_);
}

void close_from(int lowest) {
  // The listing itself takes a descriptor, and all may be in use.
  ::close(lowest);
  std::vector<int> open;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    open.push_back(static_cast<int>(leading_number(entry.path().filename().native())));
  for (const int fd : open) {
    if (fd > lowest) ::close(fd);
  }
}

Stamp Stamp::of(const struct stat& status) {
  return {status.st_dev, status.st_ino, status.st_size, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

bool Stamp::is_old_at(std::chrono::system_clock::time_point now) const {
  return std::chrono::nanoseconds(std::max(mtime_ns, ctime_ns)) <
         (now - std::chrono::seconds(2)).time_since_epoch();
}

std::optional<Stamp> stamp_file(const char* path, int folder) {
  // A network file system would otherwise answer from memory, for up to a minute after an edit.
  struct statx status {};
  if (::statx(folder, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status) != 0 ||
      S_ISDIR(status.stx_mode))
    return std::nullopt;
  return Stamp{makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino,
               static_cast<std::int64_t>(status.stx_size), nanoseconds(status.stx_mtime),
               nanoseconds(status.stx_ctime)};
}

std::optional<FileContent> read_file(const std::string& path, std::size_t limit) {
  return read_whole(path, limit, false);
}

std::optional<FileContent> read_and_settle(const std::string& path, std::size_t limit) {
  return read_whole(path, limit, true);
}

void write_all(int fd, std::string_view bytes, const std::string& path) {
  const QuietSizeLimit quiet;
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) cannot_write(path, errno);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void replace_file(const std::string& path, std::initializer_list<std::string_view> parts,
                  mode_t mode, const std::function<void(int)>& prepare) {
  // Not mkstemp, which would overrule the umask. Many machines may pick a name at once.
  std::uint32_t random = 0;
  if (::getentropy(&random, sizeof random) != 0) cannot_write(path, errno);
  const std::string temporary = fmt::format("{}.tmp{:06x}", path, random >> 8);
  Descriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (!file) cannot_write(path, errno);
  try {
    if (prepare) prepare(file.get());
    for (const std::string_view part : parts) write_all(file.get(), part, path);
    // A network file system may report a full disk only at the close.
    if (::close(file.release()) != 0 || ::rename(temporary.c_str(), path.c_str()) != 0)
      cannot_write(path, errno);
  } catch (const FileError&) {
    ::unlink(temporary.c_str());
    throw;
  }
}

std::vector<std::string> path_list(const std::vector<std::filesystem::path>& chosen,
                                   const char* variable) {
  std::vector<std::string> paths;
  paths.reserve(chosen.size());
  for (const auto& path : chosen) paths.push_back(absolute_path(path));
  const std::string list = chosen.empty() ? environment(variable) : "";
  for (const std::string_view path : split(list, ':')) {
    if (!path.empty()) paths.push_back(absolute_path(path));
  }
  return paths;
}

std::string absolute_path(const std::filesystem::path& path) {
  std::string whole = path.native();
  if (!path.is_absolute()) {
    std::error_code error;
    whole = std::filesystem::current_path(error).native() + '/' + whole;
    if (error) throw NotFoundError("the working directory is unusable: " + error.message());
  }
  std::string clean;
  for (const std::string_view part : split(whole, '/')) {
    if (!part.empty() && part != ".") clean.append("/").append(part);
  }
  return clean.empty() ? "/" : clean;
}

std::string error_text(int error_number) { return std::generic_category().message(error_number); }

std::optional<bool> switch_from_environment(const char* name) {
  const std::string value = environment(name);
  if (value.empty()) return std::nullopt;
  if (is_among(value, "1 true on 0 false off") && !contains(value, " "))
    return is_among(value, "1 true on");
  throw ArgumentError(fmt::format("{} is \"{}\"; use 1 or 0", name, value));
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace cukiln::detail
