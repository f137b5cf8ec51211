#pragma once

#include <cukiln/module.hpp>

#include "loader/kernel_state.hpp"
#include "loader/pipeline.hpp"

#include <map>
#include <memory>
#include <mutex>

namespace cukiln::detail {

/// What all handles of one module share. Thread-safe.
class ModuleState {
public:
  struct Loaded {
    std::shared_ptr<const Artifact> artifact;
    Resource module;
  };

  ModuleState(std::shared_ptr<Pipeline> pipeline, Request request, Built built);

  /// Whether this module is what a later load has just `built`, in all that it has compiled since.
  bool adopt(const Request& request, const Built& built);

  /// It lives as long as this does.
  KernelState& kernel(std::string_view name, const std::vector<DeclaredType>* declared);

  Constant constant(std::string_view expression);

  /// In the current context, where it is loaded on first use.
  const Loaded& loaded();
  /// The symbol of `kernel` in what was built for another device.
  /// Throws ArgumentError if its signature differs there.
  [[nodiscard]] std::string symbol_in(const Artifact& other, const KernelRecord& kernel) const;

  [[nodiscard]] const Artifact& artifact() const { return *built_.entry.artifact; }
  [[nodiscard]] std::string file() const { return request_.file(); }

private:
  ModuleState& late_instance(std::string_view name);
  std::shared_ptr<const Artifact> artifact_for_device();
  Built build_more(Request request) const;
  bool is_current_besides(const Built* checked);

  const std::shared_ptr<Pipeline> pipeline_;
  const Request request_;
  const Built built_;
  /// That of the latest load.
  std::atomic<Rebuild> rebuild_;

  std::mutex mutex_;
  /// By the device's architecture, for a module that was not built for a named target.
  std::map<std::string, Built> by_device_;
  std::map<std::uint64_t, Loaded> contexts_;
  std::map<std::string, KernelState> kernels_;
  std::map<std::string, Constant, std::less<>> constants_;
  std::map<std::string, std::unique_ptr<ModuleState>, std::less<>> instances_;
};

void show_warnings(const Built& built);

}  // namespace cukiln::detail
