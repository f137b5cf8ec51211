// As much of PTX as tells what a module defines and what uses what.
#pragma once

#include "model/artifact.hpp"

#include <functional>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cukiln::detail {

struct PtxItem {
  enum class Kind { entry, function, variable };

  Kind kind = Kind::function;
  std::string_view name{};
  /// The whole declaration, with its body or initialiser.
  std::string_view text{};
  /// Of an entry or function that has one, with its braces.
  std::string_view body{};
  /// Declared here and defined elsewhere.
  bool external = false;
  /// Other files can use it, and if it is weak, define it too.
  bool visible = false;
  bool weak = false;
  /// Of a variable.
  std::uint64_t size = 0;
  /// Of an entry: sizes, and kinds as far as PTX tells.
  std::vector<TypeLevel> params{};
  /// Of an entry: it has directives from which ptxas takes its limit on registers.
  bool has_bounds = false;
  std::vector<std::string_view> param_names{};
};

/// Views into `text`, which must outlive it.
class Ptx {
public:
  /// Throws CorruptData.
  explicit Ptx(std::string_view text);

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] bool has_debug_info() const {
    return text_.find(".debug_info") != std::string_view::npos;
  }
  /// "sm_90".
  [[nodiscard]] std::string_view target() const { return target_; }
  /// Entries, functions, and variables in global or constant memory.
  [[nodiscard]] const std::vector<PtxItem>& items() const { return items_; }
  /// The indices of the items that `roots` use, at any remove, themselves included.
  [[nodiscard]] std::set<std::size_t> reachable(std::vector<std::size_t> roots) const;
  /// The text without the declarations of the items that `keeps` refuses.
  [[nodiscard]] std::string only(const std::function<bool(const PtxItem&)>& keeps) const;

private:
  void read_declaration(std::string_view text);
  void add(PtxItem item);

  std::string_view text_;
  std::string_view target_;
  std::vector<PtxItem> items_;
  /// Forward ones included, each with the index of its item if it has only one.
  std::vector<std::pair<std::string_view, std::size_t>> declarations_;
  std::vector<std::vector<std::size_t>> uses_;
  std::unordered_map<std::string_view, std::size_t> by_name_;
};

}  // namespace cukiln::detail
