#pragma once

#include "model/artifact.hpp"
#include "worker/reflect/device_names.hpp"
#include "worker/reflect/member_probe.hpp"
#include "worker/unit/pass.hpp"

namespace cukiln::detail {

/// Finds the C++ types of a unit's kernels and variables: in the compile itself for the names that
/// its outline has, and in further passes of the front end for the entries that this leaves.
class Signatures {
public:
  explicit Signatures(Unit& unit) : unit_(unit) {}

  /// What to compile the unit with.
  Pass first_pass();

  /// Adds types, shapes, instances and template names to the outline of what that compile gave.
  void describe(const PassResult& first, Artifact& artifact);

  /// The symbols of mutable variables that only -default-device has put on the device, as far as
  /// describe() had cause to find out: it does for all that device code uses.
  [[nodiscard]] const std::set<std::string>& host_variables() const { return host_variables_; }

private:
  /// A way to write the type of a pointer to a kernel.
  struct Spelling {
    std::string name;
    std::string type;
    /// If it compiles, it is that kernel's. Otherwise it may be another function's.
    bool certain;
  };

  [[nodiscard]] std::string instance_type(const std::string& instance) const;
  /// One of the job's instances may be the address of a variable, which is then kept.
  [[nodiscard]] bool is_variable(std::string_view instance) const;
  [[nodiscard]] std::vector<Spelling> spellings(const KernelRecord& kernel,
                                                const Artifact& artifact) const;
  void take_answers(Artifact& artifact, const std::map<std::string, std::string>& answers,
                    bool all_asked) const;
  [[nodiscard]] bool in_doubt(const VariableRecord& variable) const;
  void ask_again(Artifact& artifact);
  void ask_for_unseen_members(Artifact& artifact);
  PassResult ask(const std::vector<std::string>& probes, Artifact& artifact,
                 Start start = Start::everywhere);

  Unit& unit_;
  DeviceNames names_;
  MemberProbe members_;
  std::set<std::string> host_variables_;
};

}  // namespace cukiln::detail
