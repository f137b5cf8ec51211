#pragma once

#include <cukiln/detail/resource.hpp>

#include "loader/pipeline.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace cukiln::detail {

/// All that is compiled from one state of a module's files: the module itself for each device, each
/// instance and constant asked for later, and what contexts have loaded of them. Thread-safe.
class Version {
public:
  /// Which compile: that of the module is all empty but for the device.
  struct Variant {
    /// The device's architecture; empty for a module that names its target.
    std::string device{};
    std::string instance{};
    std::string constant{};

    auto operator<=>(const Variant&) const = default;
  };
  struct Loaded {
    std::shared_ptr<const Artifact> artifact;
    Resource module;
  };

  Version(std::shared_ptr<Pipeline> pipeline, Request request, Built built);

  /// Compiles it if need be. Throws ArgumentError if the files have changed since this version.
  std::shared_ptr<const Artifact> artifact(const Variant& variant);
  /// In the current context, where it is loaded on first use. It lives as long as this does.
  const Loaded& loaded(const std::string& instance);

  /// Whether a later load, which gave `built`, finds all of this still current.
  bool adopt(const Request& request, const Built& built);
  /// The module from the files as they are now; null if they are unchanged.
  std::shared_ptr<Version> successor();
  std::vector<std::string> paths();

  /// The variant that the load made.
  [[nodiscard]] const Variant& home() const { return home_; }
  [[nodiscard]] const Artifact& artifact() const { return *built_->entry.artifact; }
  /// `home()` as it would be on the current device.
  [[nodiscard]] Variant here() const;

private:
  using Builds = std::map<Variant, std::shared_ptr<const Built>>;
  Builds builds();
  [[nodiscard]] Request request_for(const Variant& variant) const;

  const std::shared_ptr<Pipeline> pipeline_;
  const Request request_;
  const Variant home_;
  const std::shared_ptr<const Built> built_;
  /// That of the latest load.
  std::atomic<Rebuild> rebuild_;

  /// Never held during a compile.
  std::mutex mutex_;
  Builds builds_;
  std::map<std::pair<std::uint64_t, std::string>, Loaded> contexts_;
};

void show_warnings(const Built& built);

}  // namespace cukiln::detail
