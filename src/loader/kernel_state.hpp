#pragma once

#include "loader/calls.hpp"
#include "loader/dispatch.hpp"
#include "loader/hold.hpp"
#include "support/grow_list.hpp"

#include <set>

namespace cukiln::detail {

class ModuleState;

/// What a Loader's options say of launches.
struct LaunchPolicy {
  bool debug = false;
  /// Null unless kernels specialise by themselves.
  std::shared_ptr<WorkQueue> background{};
};

/// Its number, which it gets now if it has none.
std::uint64_t number_of(TypeList& types);

/// What all handles of one kernel share. Its module owns it. A launch takes no lock here.
class KernelState {
public:
  KernelState(ModuleState& module, KernelRecord record, std::string instance, LaunchPolicy policy)
      : module_(module),
        record_(std::move(record)),
        instance_(std::move(instance)),
        policy_(std::move(policy)) {}

  /// For a name with overloads or templates, which stands for another KernelState at each launch.
  KernelState(ModuleState& module, std::string name)
      : module_(module), open_name_(std::move(name)) {}

  /// A caller that has just asked for launch_context() can spare it the question.
  void launch(const LaunchConfig& config, TypeList& types, Slot* slots, void** params,
              std::optional<std::uint64_t> known_context = {});
  /// The one kernel that this is, or that its name alone means. Throws NotFoundError.
  KernelState& settled();
  /// The one that such arguments mean. Throws as a launch does.
  KernelState& settled(TypeList& types) { return open_name_.empty() ? *this : route(types).kernel; }
  /// What such arguments leave to that kernel's defaults; null if nothing. Throws the same.
  Completion* completion(TypeList& types);
  [[nodiscard]] const std::string& open_name() const { return open_name_; }
  [[nodiscard]] Hold hold() const;
  /// In the current context.
  Function& function(const Hold& code);
  std::vector<VariantInfo> variants(std::uint64_t context);

  /// This kernel in what was built later, or for another device.
  /// Throws ArgumentError if it is gone or has other parameters.
  const KernelRecord& twin_in(const Artifact& artifact) const;
  /// Throws as twin_in does, and if `next` has moved the members of a struct that was passed.
  void check_successor(const Artifact& next) const;
  /// `home`, and the devices that it has been used on.
  [[nodiscard]] std::set<std::string> devices(const std::string& home) const;

  [[nodiscard]] const KernelRecord& record() const { return record_; }
  /// Its name, if it is an instance that was compiled on its own.
  [[nodiscard]] const std::string& instance() const { return instance_; }

private:
  struct Binding {
    std::uint64_t context;
    Generation* generation;
    std::string device;
    /// These last until the generation is unloaded, after which no launch finds this.
    LoadedModule& module;
    LoadedModule::Kernel& kernel;
    const Artifact& code;
  };
  struct Checked {
    std::uint64_t list;
    Plan plan;
    std::atomic<bool> pointers_seen = false;
  };

  /// Where launches with one list of types go, as long as the code stays.
  struct Route {
    std::uint64_t list;
    Generation* generation;
    KernelState& kernel;
    /// Null if it has no defaults to add.
    std::unique_ptr<Completion> completion;
  };

  Route& route(TypeList& types);
  std::vector<VariantInfo> routed_variants(std::uint64_t context);
  [[gnu::noinline]] Route& add_route(TypeList& types, Generation& generation);
  void launch_routed(const LaunchConfig& config, TypeList& types, Slot* slots, void** params);
  Binding& binding(std::uint64_t context, Generation& generation);
  [[gnu::noinline]] Checked& check_types(TypeList& types);
  [[gnu::noinline]] Binding& bind(std::uint64_t context, Generation& generation);

  ModuleState& module_;
  const KernelRecord record_{};
  const std::string instance_;
  const LaunchPolicy policy_{};
  const std::string open_name_;
  GrowList<Binding> bindings_;
  GrowList<Checked> plans_;
  GrowList<Route> routes_;
};

}  // namespace cukiln::detail
