#pragma once

#include "base/files.hpp"

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace cukiln::detail {

/// Follows paths through inotify. It watches the folders on the way to each, and so sees a file
/// that is replaced by a rename, one that appears, and a link that is retargeted.
class FileWatcher {
public:
  /// Throws SetupError.
  FileWatcher();

  /// Calls `step` at once, and again whenever one of the paths that it has returned may have
  /// changed, until stop(). Throws SetupError.
  void run(const std::function<std::vector<std::string>()>& step);
  /// From any thread.
  void stop() noexcept;

private:
  bool add(const std::string& path, std::map<std::string, int>& folders);
  bool wait();

  Descriptor events_;
  Descriptor stop_;
  /// For each watched folder, the names in it that matter.
  std::map<int, std::set<std::string, std::less<>>> names_;
};

}  // namespace cukiln::detail
