// A precompiled header serves only the flags that it was made with. So a -D flag that its files do
// not need is left until after them, and a trap stands in for it: a macro of the same name that is
// an error to expand. The compiler itself then shows whether the value was needed, however the name
// came about, and #ifdef sees the same as with the real one.
#pragma once

#include "worker/dialect/gnu_syntax.hpp"

#include <string>
#include <vector>

namespace cukiln::detail {

struct DeferredMacros {
  /// All that `flags` define and that could be deferred.
  static DeferredMacros of(const std::vector<std::string>& flags);

  [[nodiscard]] std::vector<std::string> without(std::vector<std::string> flags) const;
  /// With traps in place of these macros, and for those that `flags` lack too.
  [[nodiscard]] std::vector<std::string> trapped(const std::vector<std::string>& flags) const;
  /// `text` with these macros as `flags` have them, from the end of its first `lines` lines on.
  [[nodiscard]] std::string restored(std::string_view text, std::size_t lines,
                                     const std::vector<std::string>& flags) const;

  /// Directives that fail for each trap that is no longer in place.
  [[nodiscard]] std::string checks() const;
  /// Takes out those whose trap the log names, and tells whether there was one.
  bool drop_sprung(std::string_view log);

  NameSet names{};
};

}  // namespace cukiln::detail
