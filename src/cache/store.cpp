#include "cache/store.hpp"

#include "support/limits.hpp"
#include "support/log.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace cukiln::detail {
namespace {

/// To the nanosecond, where the kernel's own clock for files would tie.
void mark_used(const std::string& path) {
  std::array<timespec, 2> times{timespec{0, UTIME_OMIT}, {}};
  ::clock_gettime(CLOCK_REALTIME, &times[1]);
  // Only its owner may choose a file's time.
  if (::utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) != 0 && errno == EPERM)
    ::utimensat(AT_FDCWD, path.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

}  // namespace

std::string layer_problem(const std::string& folder) {
  const auto can_enter = [](const std::string& path) { return ::access(path.c_str(), X_OK) == 0; };
  // One that is still empty has no "v1".
  if (can_enter(folder + "/v1/") || (errno == ENOENT && can_enter(folder + '/'))) return {};
  const int error = errno;
  return fmt::format("the cache layer {} cannot be read ({}): {}", folder, error_text(error),
                     error == EACCES ? "chmod -R a+rX it"
                                     : "check CUKILN_CACHE_LAYERS or LoaderOptions::cache_layers");
}

EntryLock::~EntryLock() {
  if (!file_) return;
  ::unlink(path_.c_str());
  ::flock(file_.get(), LOCK_UN);  // closing would not do, if the process has forked
}

std::string Store::path_of(const EntryName& name) const {
  const std::string hex = name.key.hex();
  return fmt::format("{}/v1/{}/{}.{}", folder_, hex.substr(0, 2), hex.substr(2), name.kind);
}

std::optional<std::string> Store::get(const EntryName& name) {
  if (folder_.empty()) return std::nullopt;
  const std::string path = path_of(name);
  try {
    auto file = read_file(path, max_blob_bytes);
    if (!file) return std::nullopt;
    if (auto payload = entry_payload(name.key, std::move(file->bytes))) {
      if (writable_) mark_used(path);
      return payload;
    }
    if (writable_ || !warned_.exchange(true))
      log(LogLevel::warning, "the cache entry {} is damaged, and will be made again", path);
    if (writable_) ::unlink(path.c_str());
  } catch (const FileError& error) {
    log(LogLevel::info, "{}", error.what());
  }
  return std::nullopt;
}

std::optional<std::string> Store::get_afresh(const EntryName& name) {
  if (folder_.empty()) return std::nullopt;
  // From the cache's parent down, since a folder too can be remembered as missing.
  const std::string path = path_of(name);
  for (auto end = folder_.rfind('/'); end != std::string::npos; end = path.find('/', end + 1))
    stamp_file(path.substr(0, end).c_str());
  return get(name);
}

void Store::publish(const EntryName& name, std::string_view payload) const {
  write(path_of(name), entry_header(name.key, payload), payload);
}

void Store::put_source(const std::string& name, std::string_view text) const {
  const std::string path = sources_folder() + '/' + name;
  const auto there = read_file(path, max_blob_bytes);
  there && there->bytes == text ? mark_used(path) : write(path, "", text);
}

void Store::write(const std::string& path, std::string_view header,
                  std::string_view payload) const {
  if (folder_.empty()) throw FileError("HOME is not set");
  rights().write(path, {header, payload});
  mark_used(path);
  const Descriptor usage(
      ::open(usage_path().c_str(), O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (usage)
    write_all(usage.get(), std::string(blocks_of(header.size() + payload.size()), '\0'),
              usage_path());
}

void Store::put(const EntryName& name, std::string_view payload) {
  try {
    publish(name, payload);
  } catch (const FileError& error) {
    log(warned_.exchange(true) ? LogLevel::debug : LogLevel::warning,
        "kernels will not be cached ({}): {}", error.what(),
        advice_for(error.error_number(), "set CUKILN_CACHE_DIR to a writable folder"));
  }
}

void Store::try_put(const EntryName& name, std::string_view payload) {
  try {
    publish(name, payload);
  } catch (const FileError& error) {
    log(LogLevel::debug, "{}", error.what());
  }
}

bool Store::remove(const EntryName& name) {
  return folder_.empty() || ::unlink(path_of(name).c_str()) == 0 || errno == ENOENT;
}

EntryLock Store::lock(const Hash& key, std::chrono::milliseconds patience) const {
  using namespace std::chrono_literals;
  if (folder_.empty()) return {};
  std::string path = path_of({"lock", key});
  const Rights owner = rights();
  owner.make_parents(path);
  for (auto waited = 0ms; waited <= patience; waited += 1ms) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!file) return {};
    owner.give(file.get());
    while (::flock(file.get(), LOCK_EX | LOCK_NB) != 0) {
      if ((errno != EWOULDBLOCK && errno != EINTR) || waited >= patience) return {};
      const auto pause = std::min(1ms + waited / 16, 50ms);
      std::this_thread::sleep_for(pause);
      waited += pause;
    }
    // If its last holder has removed this file, a newcomer would lock another.
    struct stat held {};
    const auto named = stamp_file(path.c_str());
    if (named && ::fstat(file.get(), &held) == 0 && held.st_ino == named->inode)
      return {std::move(file), std::move(path)};
  }
  return {};
}

}  // namespace cukiln::detail
