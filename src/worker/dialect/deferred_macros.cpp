#include "worker/dialect/deferred_macros.hpp"

#include "support/text.hpp"
#include "worker/dialect/host_macros.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Empty unless the flag defines a macro with no parameters, in a way that a #define line can.
std::string_view defined_by(std::string_view flag) {
  const auto equals = flag.find('=');
  if (!flag.starts_with("-D") || equals == std::string_view::npos || contains(flag, "/*"))
    return {};
  const std::string_view name = flag.substr(2, equals - 2);
  return std::ranges::all_of(name, is_name_char) ? name : std::string_view();
}

std::string trap_of(std::string_view name) { return fmt::format("__ck_trap_{}_", name); }

}  // namespace

DeferredMacros DeferredMacros::of(const std::vector<std::string>& flags) {
  DeferredMacros all;
  for (const std::string& flag : flags) {
    // The dialect goes by which of the host's macros the flags set.
    const std::string_view name = defined_by(flag);
    if (!name.empty() && !name.starts_with('_') && !find_host_macro(name) &&
        header_of_limit(name).empty())
      all.names.emplace(name);
  }
  return all;
}

std::vector<std::string> DeferredMacros::without(std::vector<std::string> flags) const {
  std::erase_if(flags, [&](const std::string& flag) { return names.contains(defined_by(flag)); });
  return flags;
}

std::vector<std::string> DeferredMacros::trapped(const std::vector<std::string>& flags) const {
  std::vector<std::string> all = without(flags);
  for (const std::string& name : names) {
    all.push_back(fmt::format("-D{}={}(,,)", name, trap_of(name)));
    all.push_back(fmt::format("-D{}(one)=@", trap_of(name)));
  }
  return all;
}

std::string DeferredMacros::restored(std::string_view text, std::size_t lines,
                                     const std::vector<std::string>& flags) const {
  std::size_t end = 0;
  for (std::size_t i = 0; i < lines; ++i) end = std::min(text.find('\n', end), text.size() - 1) + 1;
  std::string all = fmt::format("{}\n", text.substr(0, end));
  for (const std::string& name : names) all += fmt::format("#undef {}\n", name);
  for (const std::string& flag : flags) {
    if (const std::string_view name = defined_by(flag); names.contains(name))
      all += fmt::format("#define {} {}\n", name, flag.substr(flag.find('=') + 1));
  }
  return all + fmt::format("#line {}\n{}", lines + 1, text.substr(end));
}

std::string DeferredMacros::checks() const {
  std::string lines;
  for (const std::string& name : names) {
    lines += fmt::format(
        "#undef {1}\n#define {1}(a, b, c) 7340033\n#if {0} != 7340033 /* {1} */\n#error "
        "{1}\n#endif\n",
        name, trap_of(name));
  }
  return lines;
}

bool DeferredMacros::drop_sprung(std::string_view log) {
  return std::erase_if(names, [&](const auto& name) { return contains(log, trap_of(name)); }) != 0;
}

}  // namespace cukiln::detail
