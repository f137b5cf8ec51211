#pragma once

#include <cukiln/error.hpp>

#include <fcntl.h>

#include <chrono>
#include <compare>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

struct stat;

namespace cukiln::detail {

/// A source file or header past this size is refused.
constexpr std::size_t max_source_bytes = std::size_t{256} << 20;
/// So is an image, a cache entry or a message past this one.
constexpr std::size_t max_blob_bytes = std::size_t{2} << 30;

class FileError : public Error {
public:
  explicit FileError(const std::string& message, int error_number = 0)
      : Error(message), error_number_(error_number) {}

  /// The errno of a write that failed, else 0.
  [[nodiscard]] int error_number() const noexcept { return error_number_; }

private:
  int error_number_;
};

class Descriptor {
public:
  explicit Descriptor(int fd = -1) noexcept : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const noexcept { return fd_ >= 0; }
  [[nodiscard]] int get() const noexcept { return fd_; }
  int release() noexcept { return std::exchange(fd_, -1); }

private:
  int fd_;
};

/// As closefrom, which glibc has only since 2.34.
void close_from(int lowest);

/// What `stat` says of a file. While it stays the same, so does the content, provided that the
/// file had settled. Two kinds of write change no time: one within the clock's tick of the last,
/// and one through a shared mapping to a page that is dirty already.
struct Stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t mtime_ns = 0;
  std::int64_t ctime_ns = 0;

  auto operator<=>(const Stamp&) const = default;
  static auto fields(auto& s) {
    return std::tie(s.device, s.inode, s.size, s.mtime_ns, s.ctime_ns);
  }
  /// Whether the clock has ticked since its last change, on any file system.
  [[nodiscard]] bool is_old_at(std::chrono::system_clock::time_point now) const;
  static Stamp of(const struct stat& status);
};

struct FileContent {
  std::string bytes;
  Stamp stamp;
  /// Any later write will change the file's stamp, so `stamp` may stand for `bytes`.
  bool settled = false;
};

/// Nothing if `path` is missing or a folder, which an #include treats alike. Follows links.
std::optional<Stamp> stamp_file(const char* path, int folder = AT_FDCWD);

/// Nothing where stamp_file gives nothing. Throws FileError, without blocking, for a file that
/// cannot be read, is not a regular file or is larger than `limit`.
std::optional<FileContent> read_file(const std::string& path, std::size_t limit = max_source_bytes);

/// The same, for a caller who will remember the stamp: only this one can give `settled`.
std::optional<FileContent> read_and_settle(const std::string& path,
                                           std::size_t limit = max_source_bytes);

/// Throws FileError, also past `ulimit -f`.
void write_all(int fd, std::string_view bytes, const std::string& path);
/// Writes "<path>.tmpXXXXXX" and renames it, so that `path` is whole at every moment.
/// `prepare` gets the new file's descriptor. Throws FileError.
void replace_file(const std::string& path, std::initializer_list<std::string_view> parts,
                  mode_t mode, const std::function<void(int)>& prepare = {});

/// Absolute, with no "." and no final slash. ".." stays, as it may follow a symbolic link.
std::string absolute_path(const std::filesystem::path& path);

/// `chosen`, or if that is empty the paths between the colons of the variable; made absolute.
std::vector<std::string> path_list(const std::vector<std::filesystem::path>& chosen,
                                   const char* variable);

std::string error_text(int error_number);
/// Empty if unset.
std::string environment(const char* name);
/// Nothing if unset. Throws ArgumentError for a value that is neither on nor off.
std::optional<bool> switch_from_environment(const char* name);

/// By their spelling alone. The root folder is spelled as nothing.
inline bool lies_under(std::string_view path, std::string_view folder) {
  return path.size() > folder.size() && path.starts_with(folder) && path[folder.size()] == '/';
}

}  // namespace cukiln::detail
