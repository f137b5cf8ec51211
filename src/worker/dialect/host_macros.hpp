// The macros that a file has under nvcc from the host compiler and its library. The build lists
// them (cmake/list-host-macros), in groups that come from the same places: a line such as
// "@ 17:climits 17:unasked " and then their #define lines.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace cukiln::detail {

struct HostMacro {
  std::string_view name;
  /// What follows the name: any parameters, a space and the body.
  std::string_view rest;
};

struct MacroGroup {
  std::size_t number;
  std::vector<HostMacro> macros;
};

/// What the compiler defines itself, and what is there in a file that includes nothing.
constexpr std::string_view predefined_macros = "predefined";
constexpr std::string_view unasked_macros = "unasked";

/// Of one of those, or of a header. With `known`, it leaves out the groups that are there unasked.
std::vector<MacroGroup> host_macros(int standard, std::string_view source, bool known = false);
/// In any header or standard.
std::optional<HostMacro> find_host_macro(std::string_view name);
/// The header of one of the macros that libcu++ defines whether or not the user asks for them, such
/// as SIZE_MAX; empty for any other name.
std::string_view header_of_limit(std::string_view name);
bool is_host_header(std::string_view name);
/// The files in the host compiler's own folders, each between two line breaks.
std::string_view host_header_names();

}  // namespace cukiln::detail
