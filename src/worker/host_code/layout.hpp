// Pairs a file's brackets without knowing which branch of each #if is taken.
#pragma once

#include "worker/host_code/macros.hpp"

#include <cstdint>
#include <optional>

namespace cukiln::detail {

struct Layout {
  struct Item : Token {
    unsigned traits = 0;
    /// The brackets that are open before it.
    int depth = 0;
    /// Numbers the #if branches in the order in which they start.
    std::uint32_t branch = 0;
    /// Where its bracket closes, if it opens one; otherwise its own index.
    std::size_t close = 0;
    /// It lies in a later branch of an #if whose earlier branch left the brackets changed. The
    /// structure is taken from the earlier.
    bool twin = false;
  };
  struct Include {
    std::string name;
    /// The item after it.
    std::size_t at;
  };

  /// It views into `source`, and takes any bytes in linear time.
  Layout(std::string_view source, const Macros& macros);

  /// The item after `at`, and after the bracket that it opens.
  [[nodiscard]] std::size_t after(std::size_t at) const { return items[at].close + 1; }
  [[nodiscard]] std::size_t offset(std::size_t at) const {
    return static_cast<std::size_t>(items[at].text.data() - text.data());
  }

  std::string_view text;
  /// Without directives, and without what is under `#if 0`.
  std::vector<Item> items;
  std::vector<Include> includes;
  /// With one more at the end, as if a line break followed the text.
  std::vector<std::size_t> line_starts{0};
  /// The first item that the brackets could not be followed past. Nothing in such a file is
  /// touched.
  std::optional<std::size_t> lost;
};

}  // namespace cukiln::detail
