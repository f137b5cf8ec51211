#include "variant/entrants.hpp"

#include "image/image.hpp"
#include "support/elf.hpp"
#include "variant/guard.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Each is the most registers with which so many warps fit a multiprocessor.
constexpr std::array register_steps{32U, 40U, 48U, 64U, 80U, 96U, 128U, 168U, 255U};

/// Those that lie so many steps from `registers`, as far as a block has room.
std::vector<unsigned> limits_around(unsigned registers, const Dim3& block,
                                    std::initializer_list<int> distances) {
  constexpr unsigned block_registers = 65536;
  constexpr unsigned quarter =
      128;  // threads; each of a multiprocessor's four parts has its own registers
  const unsigned threads = (block.x * block.y * block.z + quarter - 1) / quarter * quarter;
  const auto own = std::ranges::lower_bound(register_steps, registers) - register_steps.begin();
  std::vector<unsigned> limits;
  for (const int distance : distances) {
    const auto step = std::clamp<std::ptrdiff_t>(own + distance, 0, std::ssize(register_steps) - 1);
    const unsigned limit = std::min(register_steps.at(static_cast<std::size_t>(step)),
                                    block_registers / threads / 8 * 8);
    if (std::ranges::count(limits, limit) == 0) limits.push_back(limit);
  }
  return limits;
}

}  // namespace

Entrants build_entrants(VariantSource& source, const Folding& folding, unsigned registers,
                        bool copies_constants, const std::stop_token& stop) {
  constexpr int no_limit = register_steps.size();
  Entrants all;
  const auto instructions = [&](const BuiltForm& one) {
    return is_elf(one.code->image) ? machine_code(one.code->image, folding.symbol)
                                   : std::string_view(one.code->image);
  };
  const auto add = [&](bool folds, unsigned limit) {
    const VariantForm form{folds, limit, copies_constants};
    try {
      const BuiltForm made{form,
                           source.build(folding, form, VariantSource::Urgency::background, stop)};
      if (std::ranges::count(all.built, instructions(made), instructions) == 0)
        all.built.push_back(made);
      return true;
    } catch (const Error& error) {
      if (!all.problem.empty()) return false;
      all.problem = error.what();
      all.is_problem_passing =
          dynamic_cast<const SetupError*>(&error) || dynamic_cast<const NotFoundError*>(&error);
      return false;
    }
  };
  const auto add_each = [&](bool folds, std::initializer_list<int> distances) {
    // What stands in the way of one limit is in the way of the next.
    for (const unsigned limit : limits_around(registers, block_of(folding), distances)) {
      if (!add(folds, limit)) break;
    }
  };
  // Constants can lead to worse code, so a few have none.
  const bool folds = add(true, 0);
  add_each(folds, {no_limit, 3, 1, 0, -1, -2});
  if (folds) add_each(false, {no_limit, 1, -1});
  return all;
}

}  // namespace cukiln::detail
