#include "worker/variant/pin.hpp"

#include "image/image.hpp"
#include "image/ptx.hpp"
#include "support/text.hpp"
#include "worker/source/edits.hpp"
#include "worker/variant/body.hpp"
#include "worker/variant/machine_lines.hpp"

#include <deque>

namespace cukiln::detail {
namespace {

bool is_loose(const Statement& one) {
  return one.is("add sub mul") && one.operands.size() == 3 &&
         is_among(one.type(), "f16 f16x2 bf16 bf16x2 f32 f32x2 f64") && !one.has("rn rz rm rp");
}

/// ptxas makes a product with a reciprocal of such a division.
bool is_loose_product(const Statement& one) {
  return (is_loose(one) && one.is("mul") && !one.has("sat")) ||
         (one.is("div") && one.has("approx full") && one.operands.size() == 3);
}

std::string_view with_semicolon(const Statement& one) {
  return {one.text.data(), one.text.size() + 1};
}

class Roundings {
public:
  explicit Roundings(std::string_view text) : ptx_(text) {
    for (const PtxItem& item : ptx_.items()) {
      if (item.body.empty()) continue;
      for (const Statement& one : functions_.emplace_back(&item, Body(item.body)).second.code()) {
        if (!is_loose(one) && !is_loose_product(one)) continue;
        const std::size_t line = lines_.size() + 2;
        lines_.emplace(&one, line);
        owners_.emplace(line, item.name);
      }
    }
  }

  /// A function that is not to be linked lies within its kernel's section.
  [[nodiscard]] std::map<std::uint64_t, MadeOfLine> made_in(std::string_view cubin,
                                                            bool relocatable) const {
    auto owners = owners_;
    const auto kernel = std::ranges::find(ptx_.items(), PtxItem::Kind::entry, &PtxItem::kind);
    for (auto& one : owners) one.second = relocatable ? one.second : kernel->name;
    return machine_lines(cubin, owners);
  }

  [[nodiscard]] bool have_same_code(std::string_view cubin, std::string_view other) const {
    const auto has = [&](const auto& one) { return !machine_code(cubin, one.first->name).empty(); };
    return std::ranges::any_of(functions_, has) &&
           std::ranges::all_of(functions_, [&](const auto& one) {
             return machine_code(cubin, one.first->name) == machine_code(other, one.first->name);
           });
  }

  [[nodiscard]] bool leaves_choices() const {
    const auto any = [&](auto test) {
      return std::ranges::any_of(lines_, [&](const auto& one) { return test(*one.first); });
    };
    return any(is_loose_product) && any([](const Statement& one) { return one.is("add sub"); });
  }

  /// Each with a line of its own.
  [[nodiscard]] std::string marked() const {
    Edits edits(ptx_.text());
    for (const auto& [one, line] : lines_)
      edits.replace(with_semicolon(*one),
                    fmt::format("\n.loc 1 {} 0\n{};\n.loc 1 1 0\n", line, one->text));
    return edits.apply() + "\n.file 1 \"roundings\"\n";
  }

  /// `side` is the operand to take for the product where both may be.
  [[nodiscard]] std::string pinned(const std::map<std::uint64_t, MadeOfLine>& made,
                                   std::size_t side = 1) const {
    Edits edits(ptx_.text());
    for (const auto& [item, body] : functions_) {
      std::set<const Statement*> products;
      std::string registers;
      for (const Statement& one : body.code()) {
        if (!is_loose(one)) continue;
        if (const auto product = fused_into(one, body, made, side)) {
          products.insert(product->statement);
          edits.replace(with_semicolon(one), fused(one, *product));
        } else {
          edits.insert_after(one.opcode.substr(0, 3), ".rn");
        }
      }
      for (const Statement* one : products) {
        const std::size_t line = lines_.at(one);
        const unsigned bits = bits_of(one->type());
        registers += fmt::format("\n.reg .b{0} %ck_a{1}, %ck_b{1};", bits, line);
        // Its factors may have changed by the time of the sum.
        edits.insert_before(
            one->text,
            fmt::format("{3}mov.b{0} %ck_a{1}, {4};\n{3}{2} %ck_b{1}, {5};\n", bits, line,
                        one->is("div")
                            ? fmt::format("rcp.approx{}.f32", one->has("ftz") ? ".ftz" : "")
                            : fmt::format("mov.b{}", bits),
                        guard_of(*one), one->operands[1], one->operands[2]));
      }
      edits.insert_after(item->body.substr(0, 1), registers);
    }
    return edits.apply();
  }

private:
  struct Product {
    const Statement* statement;
    /// Which operand of the sum it is.
    std::size_t side;
    bool is_negated = false;
  };

  static std::string guard_of(const Statement& one) {
    return one.guard.empty() ? "" : fmt::format("@{} ", one.guard);
  }

  /// By the nearest writer above, through copies and signs.
  static std::optional<Product> product_at(const Statement& sum, std::size_t side,
                                           const Body& body) {
    Product product{&sum, side};
    for (std::string_view name = sum.operands[side];; name = product.statement->operands[1]) {
      const auto writers = body.writers(name);
      const auto next = std::ranges::lower_bound(writers, product.statement);
      if (next == writers.begin()) return std::nullopt;
      product.statement = *std::prev(next);
      if (is_loose_product(*product.statement)) return product;
      if (!product.statement->is("mov neg") || product.statement->operands.size() != 2)
        return std::nullopt;
      product.is_negated ^= product.statement->is("neg");
    }
  }

  [[nodiscard]] std::optional<Product> fused_into(const Statement& sum, const Body& body,
                                                  const std::map<std::uint64_t, MadeOfLine>& made,
                                                  std::size_t side) const {
    const auto own = made.find(lines_.at(&sum));
    // Sums of halves are done by the instruction that fuses too, so there the product must tell.
    const bool is_half = !is_among(sum.type(), "f32 f64");
    if (sum.is("mul") || own == made.end() || (!is_half && !own->second.fma)) return std::nullopt;
    std::optional<Product> kept;
    for (const std::size_t next : {side, 3 - side}) {
      const std::optional<Product> product = product_at(sum, next, body);
      if (!product) continue;
      const auto its = made.find(lines_.at(product->statement));
      if (its == made.end() || (!is_half && !its->second.product)) return product;
      if (!is_half && !kept) kept = product;
    }
    return kept;
  }

  [[nodiscard]] std::string fused(const Statement& sum, const Product& product) const {
    const std::size_t line = lines_.at(product.statement);
    const auto with_sign = [&](bool is_negated) {
      return is_negated ? fmt::format("neg.{}", sum.type())
                        : fmt::format("mov.b{}", bits_of(sum.type()));
    };
    return fmt::format(
        "{{.reg .b{0} %ck_f, %ck_t;\n{1} %ck_f, %ck_a{2};\n{3} %ck_t, {4};\n{5}fma.rn{6} {7}, "
        "%ck_f, %ck_b{2}, %ck_t;}}",
        bits_of(sum.type()), with_sign(product.is_negated != (sum.is("sub") && product.side == 2)),
        line, with_sign(sum.is("sub") && product.side == 1), sum.operands[3 - product.side],
        guard_of(sum), sum.opcode.substr(3), sum.operands[0]);
  }

  const Ptx ptx_;
  std::deque<std::pair<const PtxItem*, Body>> functions_;
  std::map<const Statement*, std::size_t> lines_;
  std::map<std::uint64_t, std::string_view> owners_;
};

}  // namespace

std::string without_fusing(std::string_view ptx) { return Roundings(ptx).pinned({}); }

std::string pin_roundings(const Assembler& assembler, const std::string& ptx,
                          std::string_view cubin, bool relocatable) {
  const Roundings roundings(ptx);
  const auto is_plain = [&](const std::string& text) {
    return roundings.have_same_code(cubin, assembler.assemble(text, relocatable));
  };
  if (!roundings.leaves_choices()) {
    if (assembler.makes_machine_code() && !is_plain(ptx))
      no_variant("its PTX does not assemble to the machine code that runs");
    return roundings.pinned({});
  }
  if (!assembler.makes_machine_code())
    no_variant("its PTX leaves the driver to choose how it rounds");
  const auto made =
      roundings.made_in(assembler.assemble(roundings.marked(), relocatable), relocatable);
  std::string last;
  for (const std::size_t side : {1U, 2U}) {
    const std::string pinned = roundings.pinned(made, side);
    if (std::exchange(last, pinned) != pinned && is_plain(pinned)) return last;
  }
  no_variant("its roundings could not be pinned: no way to write them out gives its machine code");
}

}  // namespace cukiln::detail
