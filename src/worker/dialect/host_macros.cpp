#include "worker/dialect/host_macros.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <unordered_map>

extern "C" const char cukiln_host_macros_begin[];
extern "C" const char cukiln_host_macros_end[];
extern "C" const char cukiln_host_headers_begin[];
extern "C" const char cukiln_host_headers_end[];

namespace cukiln::detail {
namespace {

struct MacroTable {
  MacroTable() {
    for (std::string_view line : split({cukiln_host_macros_begin, cukiln_host_macros_end}, '\n')) {
      if (line.starts_with('@')) {
        groups.push_back({groups.size(), {}});
        sources.push_back(line);
        continue;
      }
      line.remove_prefix(std::string_view("#define ").size());
      const auto end = line.find_first_of(" (");
      const HostMacro macro{line.substr(0, end), line.substr(end)};
      // NVRTC has these, in the forms that work on a device.
      if (macro.name == "__CUDACC__" || macro.name == "assert" || macro.name.starts_with("va_"))
        continue;
      groups.back().macros.push_back(macro);
      by_name.emplace(macro.name, macro);
    }
  }

  static const MacroTable& get() {
    static const MacroTable table;
    return table;
  }

  std::vector<MacroGroup> groups;
  std::vector<std::string_view> sources;
  std::unordered_map<std::string_view, HostMacro> by_name;
};

std::string source_word(int standard, std::string_view source) {
  return fmt::format(" {}:{} ", standard, source);
}

}  // namespace

std::vector<MacroGroup> host_macros(int standard, std::string_view source, bool known) {
  const MacroTable& table = MacroTable::get();
  const bool in_each =
      source == predefined_macros || source == unasked_macros || source == "version";
  const int listed = in_each ? standard : standard < 20 ? 17 : 20;
  const std::string wanted = source_word(listed, source);
  const std::string unasked = source_word(listed, unasked_macros);
  std::vector<MacroGroup> found;
  for (std::size_t i = 0; i < table.groups.size(); ++i) {
    if (contains(table.sources[i], wanted) && !(known && contains(table.sources[i], unasked)))
      found.push_back(table.groups[i]);
  }
  if (listed == standard) return found;

  // Headers are listed for two standards. In another, <version> tells which features are there.
  std::unordered_map<std::string_view, std::string_view> features;
  for (const MacroGroup& group : host_macros(standard, "version")) {
    for (const HostMacro& macro : group.macros) features.emplace(macro.name, macro.rest);
  }
  for (MacroGroup& group : found) {
    for (HostMacro& macro : group.macros) {
      if (macro.name.starts_with("__cpp_lib_")) macro.rest = features[macro.name];
    }
    std::erase_if(group.macros, [](const HostMacro& macro) { return macro.rest.empty(); });
  }
  return found;
}

std::optional<HostMacro> find_host_macro(std::string_view name) {
  const auto& all = MacroTable::get().by_name;
  const auto found = all.find(name);
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

std::string_view header_of_limit(std::string_view name) {
  static const auto limits = [] {
    std::unordered_map<std::string_view, std::string_view> headers;
    for (const std::string_view header : {"cfloat", "cstdint"}) {
      for (const MacroGroup& group : host_macros(17, header, true)) {
        for (const HostMacro& macro : group.macros) {
          if (!macro.name.starts_with('_')) headers.emplace(macro.name, header);
        }
      }
    }
    return headers;
  }();
  const auto found = limits.find(name);
  return found == limits.end() ? "" : found->second;
}

std::string_view host_header_names() {
  return {cukiln_host_headers_begin, cukiln_host_headers_end};
}

bool is_host_header(std::string_view name) {
  const std::string wanted = source_word(17, name);
  return name != predefined_macros && name != unasked_macros && !contains(name, " ") &&
         std::ranges::any_of(MacroTable::get().sources,
                             [&](std::string_view line) { return contains(line, wanted); });
}

}  // namespace cukiln::detail
