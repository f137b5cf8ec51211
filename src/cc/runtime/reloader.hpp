#pragma once

#include "cc/device/builds.hpp"
#include "support/file_watcher.hpp"

namespace cukiln::detail {

/// Builds an image again, for one target, whenever a file of its device code is saved.
class Reloader {
public:
  /// `built` is one of the record's builds. Those three must outlive this. `hosts` are of
  /// all of the program's sources. Throws SetupError.
  Reloader(Pipeline& pipeline, const ImageRecord& record, const Artifact& built,
           std::vector<HostCheck> hosts);
  /// Waits for a compile that is under way.
  ~Reloader();
  Reloader(const Reloader&) = delete;
  Reloader& operator=(const Reloader&) = delete;

  /// The newest code that the program can take, which finds the variables of `built` through its
  /// table. Null until there is some.
  [[nodiscard]] std::shared_ptr<const Artifact> latest() const;

private:
  std::vector<std::string> step();
  Artifact build(bool shares);
  void check(const Artifact& next) const;

  Pipeline& pipeline_;
  const ImageRecord& record_;
  const Artifact& built_;
  const std::vector<HostCheck> hosts_;
  /// Of the latest build.
  std::vector<Product> products_;
  std::vector<std::string> paths_;
  bool has_looked_ = false;
  std::string last_failure_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Artifact> latest_;
  FileWatcher watcher_;
  std::future<void> thread_;
};

}  // namespace cukiln::detail
