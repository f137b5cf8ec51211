#include "support/file_watcher.hpp"

#include "support/elf.hpp"
#include "support/file_system.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <array>
#include <fstream>

namespace cukiln::detail {
namespace {

[[noreturn]] void cannot_watch() {
  const int error = errno;
  require_descriptor("watch files");
  throw SetupError(fmt::format(
      "cannot watch files ({}): raise fs.inotify.max_user_instances or max_user_watches",
      error_text(error)));
}

bool is_silent(const std::string& path) {
  struct statfs system {};
  return ::statfs(path.c_str(), &system) == 0 &&
         !sends_events(file_system_of(static_cast<std::uint32_t>(system.f_type)));
}

/// To look at the mounts themselves could wait for ever, on a server that is gone.
std::set<std::string, std::less<>> names_of_mounts() {
  std::set<std::string, std::less<>> names;
  std::ifstream mounts("/proc/self/mounts");
  for (std::string device, path, rest; mounts >> device >> path && std::getline(mounts, rest);)
    names.insert(replace_all(path.substr(path.rfind('/') + 1), "\\040", " "));
  return names;
}

}  // namespace

FileWatcher::Sight FileWatcher::look_at(const std::string& path) {
  const auto now = std::chrono::system_clock::now();
  const std::optional<Stamp> stamp = stamp_file(path.c_str());
  return {stamp, stamp && stamp->is_old_at(now)};
}

/// Whether one has changed. It takes at most a twentieth of the time.
bool FileWatcher::poll_paths() {
  const auto start = std::chrono::steady_clock::now();
  if (start < next_poll_) return false;
  bool has_changed = false;
  for (auto& [path, was] : polled_) {
    const Sight now = look_at(path);
    has_changed |= std::exchange(was, now) != now;
  }
  next_poll_ = start + 20 * (std::chrono::steady_clock::now() - start);
  return has_changed;
}

void FileWatcher::open() {
  const std::lock_guard lock(mutex_);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw_setup_error("watch files", errno);
  wakened_ = KeptDescriptor(Descriptor(ends[0]));
  waker_ = KeptDescriptor(Descriptor(ends[1]));
  events_ = KeptDescriptor(Descriptor(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)));
  if (!events_ || !wakened_ || !waker_) cannot_watch();
  names_.clear();
}

bool FileWatcher::forget_if_closed() {
  if (wakened_.intact() && waker_.intact() && events_.intact()) return false;
  events_.abandon();
  return true;
}

void FileWatcher::stop() noexcept {
  stopped_ = true;
  const std::lock_guard lock(mutex_);
  if (waker_.intact()) std::ignore = ::write(waker_.get(), "", 1);
}

/// Negative if it is not there, or may not be read.
int FileWatcher::watch(const std::string& path, std::uint32_t changes) {
  const int number = ::inotify_add_watch(events_.get(), path.c_str(), changes);
  if (number < 0 && errno == ENOSPC) cannot_watch();
  return number;
}

void FileWatcher::follow(const std::string& path, Round& round) {
  constexpr std::uint32_t of_file = IN_CLOSE_WRITE | IN_ATTRIB;
  constexpr std::uint32_t of_folder = of_file | IN_CREATE | IN_DELETE | IN_MOVE | IN_ONLYDIR;
  const auto note = [&](int number, std::string_view name) {
    if (number >= 0 && names_[number].emplace(name).second) round.news = true;
  };
  const auto poll = [&] {
    if (polled_.contains(path)) return;
    polled_[path] = look_at(path);
    round.news = true;
  };
  std::string folder = "/";
  for (const std::string_view name : split(path, '/')) {
    if (name.empty()) continue;
    const auto [known, first] = round.folders.try_emplace(folder);
    if (first) known->second = watch(folder, of_folder);
    if (first && is_silent(folder)) round.silent_folders.insert(folder);
    if (round.silent_folders.contains(folder)) poll();
    note(known->second, name);
    const std::string entry = folder + std::string(name);
    struct stat status {};
    if (!round.folders.contains(entry + '/') && ::lstat(entry.c_str(), &status) == 0 &&
        round.entries.emplace(known->second, status.st_ino).second) {
      std::error_code error;
      if (S_ISLNK(status.st_mode))
        round.pending.push_back(folder / std::filesystem::read_symlink(entry, error));
      // A write through another of its names tells only that name's folder, and the file itself. A
      // file that is mounted has such a name too.
      if (S_ISREG(status.st_mode) && (status.st_nlink > 1 || round.mounts.contains(name))) {
        note(watch(entry, of_file), "");
        if (is_silent(entry)) poll();
      }
    }
    folder = entry + '/';
  }
}

bool FileWatcher::wait() {
  // An editor's save is several events, so it waits for a lull after the first that matters.
  constexpr int lull_ms = 20;
  constexpr int longest_wait = 50;
  // Closing a descriptor does not end a wait for it.
  constexpr int check_ms = 500;
  for (int lulls_awaited = 0; lulls_awaited < longest_wait;) {
    std::array<pollfd, 2> sources{{{wakened_.get(), POLLIN, 0}, {events_.get(), POLLIN, 0}}};
    const int ready =
        ::poll(sources.data(), sources.size(), lulls_awaited > 0 ? lull_ms : check_ms);
    if (stopped_) return false;
    if (forget_if_closed()) {
      open();
      break;
    }
    if ((ready == 0 && lulls_awaited > 0) || poll_paths()) break;
    std::array<char, 8192> buffer{};
    const ssize_t count = ::read(events_.get(), buffer.data(), buffer.size());
    bool matters = lulls_awaited > 0;
    for (std::string_view rest(buffer.data(), count < 0 ? 0 : static_cast<std::size_t>(count));
         !rest.empty();) {
      const auto event = read_at<inotify_event>(take_bytes(rest, sizeof(inotify_event)), 0);
      const std::string_view name = elf_string(take_bytes(rest, event.len), 0);
      matters = matters || (event.mask & IN_Q_OVERFLOW) != 0 || names_[event.wd].contains(name);
    }
    if (matters) ++lulls_awaited;
  }
  return true;
}

void FileWatcher::run(const std::function<std::vector<std::string>()>& step) {
  for (bool news = true; news || wait();) {
    // A path that is watched only from now on may have changed since `step` looked at it.
    Round round{.pending = step(), .mounts = names_of_mounts()};
    if (forget_if_closed()) open();
    while (!round.pending.empty()) {
      const std::string path = std::move(round.pending.back());
      round.pending.pop_back();
      follow(path, round);
    }
    news = round.news;
  }
}

}  // namespace cukiln::detail
