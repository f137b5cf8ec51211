#include "worker/variant/loops.hpp"

#include <algorithm>
#include <map>

namespace cukiln::detail {

std::vector<Loop> loops_with_arrays(std::span<const std::span<const Statement>> runs) {
  std::map<std::string_view, std::size_t> labels;
  std::map<std::size_t, std::size_t> ends;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Statement& one = runs[i][0];
    if (one.kind == Statement::Kind::label) labels.emplace(one.opcode, i);
    if (one.is("bra") && one.operands.size() == 1 && labels.contains(one.operands[0]))
      ends[labels.at(one.operands[0])] = i;
  }
  std::vector<Loop> loops;
  for (const auto& end : ends) {
    const Loop loop{end.first, end.second};
    const auto overlaps = [&](const Loop& outer) {
      return loop.first <= outer.last && loop.last > outer.last;
    };
    const auto is_local = [](std::span<const Statement> run) { return run[0].has("local"); };
    if (std::ranges::none_of(loops, overlaps) &&
        std::ranges::any_of(runs.subspan(loop.first, loop.last - loop.first), is_local))
      loops.push_back(loop);
  }
  return loops;
}

}  // namespace cukiln::detail
