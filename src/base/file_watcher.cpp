#include "base/file_watcher.hpp"

#include "base/elf.hpp"
#include "base/text.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

namespace cukiln::detail {
namespace {

[[noreturn]] void cannot_watch() {
  throw SetupError(fmt::format(
      "cannot watch files ({}): raise fs.inotify.max_user_instances or max_user_watches",
      error_text(errno)));
}

}  // namespace

FileWatcher::FileWatcher()
    : events_(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), stop_(::eventfd(0, EFD_CLOEXEC)) {
  if (!events_ || !stop_) cannot_watch();
}

void FileWatcher::stop() noexcept { ::eventfd_write(stop_.get(), 1); }

/// Whether that is anything new. `folders` remembers the watches of this round.
bool FileWatcher::add(const std::string& path, std::map<std::string, int>& folders) {
  constexpr std::uint32_t changes =
      IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_ONLYDIR;
  bool news = false;
  std::string folder = "/";
  for (const std::string_view name : split(path, '/')) {
    if (name.empty()) continue;
    const auto [watch, first] = folders.try_emplace(folder);
    if (first) watch->second = ::inotify_add_watch(events_.get(), folder.c_str(), changes);
    if (first && watch->second < 0 && errno == ENOSPC) cannot_watch();
    if (watch->second >= 0) news = names_[watch->second].emplace(name).second || news;
    folder.append(name).append("/");
  }
  return news;
}

bool FileWatcher::wait() {
  // An editor's save is several events, so it waits for a lull after the first that matters.
  constexpr int lull_ms = 20;
  constexpr int longest_wait = 50;
  for (int lulls_awaited = 0; lulls_awaited < longest_wait;) {
    std::array<pollfd, 2> sources{{{stop_.get(), POLLIN, 0}, {events_.get(), POLLIN, 0}}};
    if (::poll(sources.data(), sources.size(), lulls_awaited > 0 ? lull_ms : -1) == 0) break;
    if (sources[0].revents != 0) return false;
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
    news = false;
    std::map<std::string, int> folders;
    for (const std::string& path : step()) {
      std::error_code error;
      const auto target = std::filesystem::canonical(path, error);
      news = add(path, folders) || news;
      news = (!error && add(target, folders)) || news;
    }
  }
}

}  // namespace cukiln::detail
