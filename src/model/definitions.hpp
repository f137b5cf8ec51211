// How a source defines the types that its kernels and variables are made of. The host cannot show
// its own definitions, so these are compared with what they were when the program first met them.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace cukiln::detail {

/// Of a class, enum, enumerator, alias or constant. It has only what decides the meaning of bytes.
struct Definition {
  /// A '@' stands for the name of each data member.
  std::string text{};
  std::vector<std::string> members{};
  /// The names of the other definitions that it depends on.
  std::vector<std::string> uses{};

  static auto fields(auto& s) { return std::tie(s.text, s.members, s.uses); }
};

/// By qualified name, without unnamed namespaces and template arguments.
using Definitions = std::map<std::string, Definition>;

/// Those that a type depends on, given its demangled name.
Definitions definitions_of(const Definitions& all, const std::string& type);

/// A line for each that both have and that has changed. A member may have got a new name.
std::vector<std::string> changed_definitions(const Definitions& before, const Definitions& now);

}  // namespace cukiln::detail
