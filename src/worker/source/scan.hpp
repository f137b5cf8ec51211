// A quick guess at the names that a file defines, so that their types can be asked for in the same
// pass that compiles it. A wrong guess costs another pass and never a wrong answer.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// Names are qualified, without unnamed namespaces.
struct Scan {
  /// With the parameter list of each definition, on one line.
  std::map<std::string, std::vector<std::string>> kernels;
  std::set<std::string> templates;
  /// Of kernels and templates. Empty where definitions disagree.
  std::map<std::string, std::vector<std::string>> param_names;
  /// Those marked `__device__`, `__constant__` or `__managed__`.
  std::set<std::string> variables;
  std::set<std::string> managed;
  /// Those that are not, or may not be; true where each declaration makes it const.
  std::map<std::string, bool> unmarked;
  /// Each ends in "::".
  std::set<std::string> namespaces;

  /// The words that mark a kernel.
  std::set<std::string, std::less<>> globals{"__global__"};

  /// Before add(), for each file.
  void learn_macros(std::string_view source);
  void add(std::string_view source);
};

}  // namespace cukiln::detail
