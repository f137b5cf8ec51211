// `#pragma push_macro` and `pop_macro`, which NVRTC lacks, in terms of directives that it has. Each
// #define and #undef of such a macro also records its own number, a push saves that number, and a
// pop repeats the directive that had it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// A directive's stand-in is an #include of a path that starts so, which keeps the line numbers.
constexpr std::string_view macro_stack_folder = "/__cukiln__/macro/";

class MacroStacks {
public:
  /// `before` is how the macro is defined if no file does it; empty if that is not known.
  void watch(std::string_view name, std::string before);
  [[nodiscard]] bool watches(std::string_view name) const { return changes_.contains(name); }
  [[nodiscard]] std::size_t size() const { return changes_.size(); }

  /// Each gives the directive to put in its place.
  std::string change(std::string_view name, const std::string& directive);
  static std::string push(std::string_view name);
  static std::string pop(std::string_view name);
  /// `text`, around which the macro is undefined if a definition that is known is in force.
  static std::string without(std::string_view name, std::string_view text);

  /// The text behind a path in macro_stack_folder.
  [[nodiscard]] std::string file(std::string_view path) const;

private:
  /// For each macro: the definition from before, #undef, and then its other directives.
  std::map<std::string, std::vector<std::string>, std::less<>> changes_;
};

}  // namespace cukiln::detail
