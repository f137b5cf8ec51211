#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

namespace cukiln::detail {

/// What ptxas made of one line, as far as this can tell from the opcodes of sm_70 and later.
struct MadeOfLine {
  std::set<unsigned> opcodes;
  /// Those of 32 or 64 bits.
  unsigned fmas = 0;
  /// How many of them have a minus on their first factor.
  unsigned negated_firsts = 0;
  bool product = false;
  bool sum = false;
};

/// By the line of its `.loc`, for all that left an instruction. `owners` has, for each line that
/// matters, the symbol of the section that its code is in. Throws CorruptData.
std::map<std::uint64_t, MadeOfLine> machine_lines(
    std::string_view cubin, const std::map<std::uint64_t, std::string_view>& owners);

/// The kernel's instructions that compute a special function, or turn a floating number into an
/// integer.
std::size_t count_approximations(std::string_view cubin, std::string_view symbol);

}  // namespace cukiln::detail
