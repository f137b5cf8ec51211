#include "cache/store.hpp"

#include "base/archive.hpp"
#include "base/log.hpp"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

namespace cukiln::detail {
namespace {

constexpr std::string_view magic = "cukiln1\n";
constexpr std::size_t header_size = magic.size() + sizeof(Hash);

/// With the key mixed in, an entry under another's name is damaged too.
std::string header(const Hash& key, std::string_view payload) {
  const Hash sum = hash_bytes(payload);
  return std::string(magic) + encode(sum.high ^ key.high, sum.low ^ key.low);
}

void publish(const std::string& path, std::string_view head, std::string_view payload) {
  make_parents(path);
  std::string temporary = path + ".tmpXXXXXX";
  Descriptor file(::mkostemp(temporary.data(), O_CLOEXEC));
  const auto failure = [&] {
    return FileError(fmt::format("cannot write {}: {}", path, error_text(errno)));
  };
  if (!file) throw failure();
  try {
    write_all(file.get(), head, path);
    write_all(file.get(), payload, path);
    // A network file system may report a full disk only at the close.
    if (::close(file.release()) != 0 || ::rename(temporary.c_str(), path.c_str()) != 0)
      throw failure();
  } catch (const FileError&) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace

void make_parents(const std::string& path) {
  const std::string parent = path.substr(0, path.rfind('/'));
  if (parent.empty() || ::mkdir(parent.c_str(), 0700) == 0 || errno != ENOENT) return;
  make_parents(parent);
  ::mkdir(parent.c_str(), 0700);
}

std::string cache_folder(const std::filesystem::path& chosen) {
  if (!chosen.empty()) return absolute_path(chosen);
  if (const auto set = environment("CUKILN_CACHE_DIR"); !set.empty()) return absolute_path(set);
  if (const auto xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) return xdg + "/cukiln";
  const std::string home = environment("HOME");
  return home.empty() ? "" : absolute_path(home) + "/.cache/cukiln";
}

EntryLock::~EntryLock() {
  if (!file_) return;
  // Whoever waits on the old file looks in the cache next, so unlinking it is safe.
  ::unlink(path_.c_str());
  ::flock(file_.get(), LOCK_UN);  // closing would not do, if the process has forked
}

std::string Store::path_of(const EntryName& name) const {
  const std::string hex = name.key.hex();
  return fmt::format("{}/v1/{}/{}.{}", folder_, hex.substr(0, 2), hex.substr(2), name.kind);
}

std::optional<std::string> Store::get(const EntryName& name) const {
  if (folder_.empty()) return std::nullopt;
  const std::string path = path_of(name);
  try {
    auto file = read_file(path, max_blob_bytes);
    if (!file) return std::nullopt;
    const std::string_view bytes = file->bytes;
    if (bytes.size() >= header_size &&
        bytes.starts_with(header(name.key, bytes.substr(header_size)))) {
      return std::move(file->bytes.erase(0, header_size));
    }
    log(LogLevel::warning, "the cache entry {} is damaged, and will be made again", path);
    ::unlink(path.c_str());
  } catch (const FileError& error) {
    log(LogLevel::info, "{}", error.what());
  }
  return std::nullopt;
}

void Store::put(const EntryName& name, std::string_view payload, Need need) {
  try {
    if (folder_.empty()) throw FileError("HOME is not set");
    publish(path_of(name), header(name.key, payload), payload);
  } catch (const FileError& error) {
    log(need == Need::optional || warned_.exchange(true) ? LogLevel::debug : LogLevel::warning,
        "kernels will not be cached ({}). Set CUKILN_CACHE_DIR to a writable folder", error.what());
  }
}

EntryLock Store::lock(const Hash& key, std::chrono::milliseconds patience) const {
  using namespace std::chrono_literals;
  if (folder_.empty()) return {};
  std::string path = path_of({"lock", key});
  make_parents(path);
  Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
  if (!file) return {};
  for (auto waited = 0ms; ::flock(file.get(), LOCK_EX | LOCK_NB) != 0;) {
    if ((errno != EWOULDBLOCK && errno != EINTR) || waited >= patience) return {};
    const auto pause = std::min(1ms + waited / 16, 50ms);
    std::this_thread::sleep_for(pause);
    waited += pause;
  }
  return {std::move(file), std::move(path)};
}

}  // namespace cukiln::detail
