#include "worker/variant/comparisons.hpp"

#include "support/text.hpp"
#include "worker/variant/hiding.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

class Comparisons {
public:
  explicit Comparisons(std::string_view text, std::string_view body) : body_(body), edits_(text) {}

  std::string hidden() {
    for (const Statement& one : body_.code()) {
      if (compares_floating(one)) hide_in_comparison(one);
      if (one.is("selp") && one.operands.size() == 4) hide_in_selection(one);
    }
    return edits_.apply();
  }

private:
  /// In the plain kernel already.
  [[nodiscard]] bool is_constant(std::string_view operand, int depth = 4) const {
    const Statement* const writer = body_.origin(operand);
    return literal_value(operand) || (writer && depth != 0 && !writer->is("ld ldu atom") &&
                                      std::ranges::all_of(inputs_of(*writer), [&](auto name) {
                                        return is_constant(name, depth - 1);
                                      }));
  }

  [[nodiscard]] bool has_constant(const Statement& one) const {
    return is_constant(one.operands[1]) || is_constant(one.operands[2]);
  }

  void hide_if_foldable(const Statement& one, std::string_view name) {
    if (!is_constant(name) && !unknown_.contains(name) && !body_.writers(name).empty())
      hide_operand(one, name, register_size(body_, one, name), "%ck_compared", edits_);
  }

  void hide_in_comparison(const Statement& one) {
    for (const std::string_view name : {one.operands[1], one.operands[2]}) {
      if (!has_constant(one)) {
        hide_if_foldable(one, name);
      } else if (const Statement* writer = body_.origin(name);
                 bounded_.contains(name) && !(writer && has_known_bounds(*writer))) {
        // What lies between may fold away. A selection must go on seeing the same register.
        edits_.insert_before(one.text, hiding(name, register_size(body_, one, name)));
      }
    }
  }

  /// Between a value and the constant that it is compared with, a selection may become a maximum.
  void hide_in_selection(const Statement& one) {
    const Statement* const test = body_.origin(one.operands[3]);
    if (!test || !test->is("setp") || !compares_floating(*test) || !has_constant(*test)) return;
    const auto is_compared = [&](std::string_view name) {
      return name == test->operands[1] || name == test->operands[2];
    };
    const std::string_view first = one.operands[1];
    const std::string_view second = one.operands[2];
    if (is_compared(first) != is_compared(second))
      hide_if_foldable(one, is_compared(first) ? second : first);
    if (!is_compared(first) || !is_compared(second)) return;
    // It does if nothing else uses the comparison, and a block reaches ptxas as it is. Otherwise it
    // does only where that changes no more than the bits of a NaN.
    if (!stands_alone(*test, one))
      return hide_operand(one, is_constant(first) ? first : second, bits_of(one.type()),
                          "%ck_compared", edits_);
    edits_.replace(
        with_semicolon(one),
        fmt::format("{{.reg .pred %ck_test; {} %ck_test, {}, {}; {} {}, {}, {}, %ck_test;}}",
                    test->opcode, test->operands[1], test->operands[2], one.opcode, one.operands[0],
                    first, second));
  }

  /// Whether `selection` alone uses `test`, and could repeat it.
  [[nodiscard]] bool stands_alone(const Statement& test, const Statement& selection) const {
    const auto uses_it = [&](const Statement& one) {
      return std::ranges::count(inputs_of(one), test.operands[0]) +
                 std::ranges::count(names_in(one.guard), test.operands[0]) !=
             0;
    };
    const auto keeps_its_value = [&](std::string_view name) {
      const auto disturbs = [&](const Statement& one) {
        return one.kind == Statement::Kind::label ||
               std::ranges::count(body_.writers(name), &one) != 0;
      };
      return body_.writers(name).size() <= 1 || std::none_of(&test, &selection, disturbs);
    };
    return &test < &selection && test.operands.size() == 3 && selection.guard.empty() &&
           keeps_its_value(test.operands[1]) && keeps_its_value(test.operands[2]) &&
           std::ranges::count_if(body_.code(), uses_it) == 1;
  }

  const Body body_;
  const std::set<std::string_view> unknown_ = body_.certain_variables(false);
  const std::set<std::string_view> bounded_ = body_.possibly_bounded();
  Edits edits_;
};

}  // namespace

std::string with_hidden_comparisons(std::string_view text) {
  return Comparisons(text, only_kernel(Ptx(text)).body).hidden();
}

}  // namespace cukiln::detail
