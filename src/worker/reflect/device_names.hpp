// The kernels and variables that a program's outline shows, so that their types can be asked for in
// the same pass that compiles it. The image has the last word: one that is missed costs a pass.
#pragma once

#include "worker/source/outline.hpp"

#include <set>

namespace cukiln::detail {

/// Names are qualified, without unnamed namespaces. The toolkit's are left out.
struct DeviceNames {
  DeviceNames() = default;
  /// Of the declarations that `counts`.
  DeviceNames(const Outline& outline, const std::function<bool(const Declaration&)>& counts);

  /// With the parameter list of each definition, without defaults.
  std::map<std::string, std::vector<std::string>> kernels;
  std::set<std::string> templates;
  /// Of kernels and templates. Empty where definitions disagree.
  std::map<std::string, std::vector<std::string>> param_names;
  /// Those marked `__device__`, `__constant__` or `__managed__`.
  std::set<std::string> variables;
  std::set<std::string> managed;
  /// Those that are not; true where each declaration makes it const.
  std::map<std::string, bool> unmarked;
  /// Each ends in "::".
  std::set<std::string> namespaces;

private:
  void add_kernel(const Outline& outline, const Declaration& one);
  void add_variables(const Outline& outline, const Declaration& one);
};

}  // namespace cukiln::detail
