// The members of CompileOptions that the compiler has no flag for. The command line, the C
// interface, generated bindings, cache keys and bundles all take them from this table.
#pragma once

#include <cukiln/options.hpp>

#include <algorithm>
#include <array>
#include <string_view>
#include <variant>

namespace cukiln::detail {

struct OptionRow {
  using Switch = bool CompileOptions::*;
  using Texts = std::vector<std::string> CompileOptions::*;
  using Paths = std::vector<std::filesystem::path> CompileOptions::*;

  std::string_view member_name;
  std::variant<Switch, Texts, Paths> member;
  /// It turns a switch from its default, or adds to a list. Bundles keep it, so it never changes.
  std::string_view word{};
  std::string_view value_name{};
  std::string_view help{};

  [[nodiscard]] bool is_switch() const { return std::holds_alternative<Switch>(member); }
  /// Whether it is a switch, and `options` has it as its word would.
  [[nodiscard]] bool is_turned(const CompileOptions& options) const {
    const Switch* which = std::get_if<Switch>(&member);
    return which && options.**which != CompileOptions().**which;
  }
  /// Does what the word does.
  void apply(CompileOptions& options, const std::string& value = {}) const {
    if (const Switch* which = std::get_if<Switch>(&member))
      options.** which = !(CompileOptions().**which);
    if (const Texts* texts = std::get_if<Texts>(&member)) (options.**texts).push_back(value);
    if (const Paths* paths = std::get_if<Paths>(&member)) (options.**paths).emplace_back(value);
  }
};

/// In the order of the members, which is also that of the words in a bundle, so a new row goes
/// last. `flags` has no word, as it is whatever follows the others.
constexpr auto option_table = std::to_array<OptionRow>({
    {"kernels", &CompileOptions::kernels, "--kernel", "EXPR",
     "Build a template instance, such as 'scale<float, 4>'"},
    {"flags", &CompileOptions::flags},
    {"link", &CompileOptions::link, "--link", "FILE", "Link another file into the module"},
    {"lto", &CompileOptions::lto, "--lto", "", "Optimise across the linked files"},
    {"nvcc_defaults", &CompileOptions::nvcc_defaults, "--no-nvcc-defaults", "",
     "Read the file as plain NVRTC does, and not as nvcc"},
    {"skip_host_code", &CompileOptions::skip_host_code, "--skip-host-code", "",
     "Leave out all that no kernel can reach"},
});

/// A switch, by its member. One that has no row does not compile.
struct SwitchName {
  consteval SwitchName(OptionRow::Switch which) : member(which) {
    for (const OptionRow& row : option_table) {
      if (row.member == decltype(row.member)(which)) word = row.word;
    }
    if (word.empty()) throw "this member needs a row in option_table";
  }

  OptionRow::Switch member;
  std::string_view word;
};

}  // namespace cukiln::detail
