#pragma once

#include "support/kept_descriptor.hpp"

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace cukiln::detail {

/// Follows paths through inotify. It watches the folders on the way to each, and on the way to
/// the target of every link that it meets. So it sees a file that is replaced by a rename, one that
/// appears, and any link that is retargeted. Where a file system sends no events, it polls.
class FileWatcher {
public:
  /// Throws SetupError.
  FileWatcher() { open(); }
  ~FileWatcher() { forget_if_closed(); }
  FileWatcher(const FileWatcher&) = delete;
  FileWatcher& operator=(const FileWatcher&) = delete;

  /// Calls `step` at once, and again whenever one of the paths that it has returned may have
  /// changed, until stop(). Throws SetupError.
  void run(const std::function<std::vector<std::string>()>& step);
  /// From any thread.
  void stop() noexcept;

private:
  /// What one pass over the paths has dealt with.
  struct Round {
    /// The watch of each, as it was spelled.
    std::map<std::string, int> folders{};
    /// Those on a file system that sends no events.
    std::set<std::string> silent_folders{};
    /// By their folder's watch and their inode, which ends a loop of links.
    std::set<std::pair<int, std::uint64_t>> entries{};
    /// The paths still to follow.
    std::vector<std::string> pending{};
    /// The last name in the path of each mount point.
    std::set<std::string, std::less<>> mounts{};
    /// Something is watched that was not before.
    bool news = false;
  };

  /// A second edit within the clock's tick changes no stamp, so a file counts as changed once more
  /// when that time has passed.
  using Sight = std::pair<std::optional<Stamp>, bool>;
  static Sight look_at(const std::string& path);

  void open();
  bool forget_if_closed();
  int watch(const std::string& path, std::uint32_t changes);
  void follow(const std::string& path, Round& round);
  bool poll_paths();
  bool wait();

  KeptDescriptor events_;
  /// A pipe. It also tells if the application has closed all descriptors, which an inotify
  /// instance cannot, as it shares its inode with every eventfd.
  KeptDescriptor wakened_;
  KeptDescriptor waker_;
  /// Guards the last against stop().
  std::mutex mutex_;
  std::atomic<bool> stopped_ = false;
  /// For each watched folder, the names in it that matter. A watched file has the empty name.
  std::map<int, std::set<std::string, std::less<>>> names_;
  std::map<std::string, Sight> polled_;
  std::chrono::steady_clock::time_point next_poll_;
};

}  // namespace cukiln::detail
