#pragma once

#include "image/ptx.hpp"
#include "worker/variant/body.hpp"

#include <map>

namespace cukiln::detail {

/// A place within a kernel's parameters.
struct ParamPlace {
  std::size_t index = 0;
  std::uint64_t offset = 0;
};

/// "[%rd1+8]".
struct MemoryOperand {
  explicit MemoryOperand(std::string_view operand);

  std::string_view base;
  /// Nothing if it is of no such form.
  std::optional<std::uint64_t> offset;
};

/// Which of a kernel's registers hold addresses. An optimiser must see those as pointers to keep an
/// array in registers, or to widen loads. Any other register is right as an integer.
class Pointers {
public:
  /// `candidates` are the registers of 64 bits that no inner block writes.
  Pointers(const Body& body, const PtxItem& kernel, const std::set<std::string_view>& candidates);

  /// "global", "local" or "generic"; empty for an integer.
  [[nodiscard]] std::string_view space_of(std::string_view name) const;
  /// Where an `ld.param` reads, if that is fixed.
  [[nodiscard]] std::optional<ParamPlace> place_of(const Statement& load) const;
  /// The pointer parameter that `one` turns into a global address.
  [[nodiscard]] std::optional<std::size_t> root_param(const Statement& one) const;
  /// All that the kernel does with it is to load by `ld.global.nc`, from memory that is not
  /// written.
  [[nodiscard]] bool is_read_only(std::size_t param) const { return read_only_.contains(param); }
  /// The one parameter that a register points into, if there is one.
  [[nodiscard]] std::optional<std::size_t> param_behind(std::string_view name) const;
  [[nodiscard]] const std::vector<std::string_view>& params() const { return params_; }

private:
  [[nodiscard]] std::string_view yield_of(const Statement& one) const;
  void find_spaces(const std::set<std::string_view>& candidates);
  void find_origins();
  void find_read_only();

  const Body& body_;
  const PtxItem& kernel_;
  std::vector<std::string_view> params_;
  std::set<std::string, std::less<>> local_arrays_;
  std::map<std::string_view, std::string_view> spaces_;
  /// The parameters that each may point into, with one past the last for any other place.
  std::map<std::string_view, std::set<std::size_t>> origins_;
  std::set<std::size_t> read_only_;
};

}  // namespace cukiln::detail
