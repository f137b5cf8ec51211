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

using MachineLines = std::map<std::uint64_t, MadeOfLine>;

/// What the plain kernel's lines leave open.
struct Guess {
  /// The operand to take for the product where both may be.
  std::size_t side = 1;
  /// The lines of the sums in which the other factor bears the sign. That changes no result.
  std::set<std::uint64_t> turned{};
};

/// That of all statements that have none of their own.
constexpr std::size_t other_line = 1;

bool is_in(const Ptx& ptx, const PtxItem& item) {
  return std::ranges::count(ptx.items(), item.name, &PtxItem::name) != 0;
}

bool is_of_halves(const Statement& one) { return !is_among(one.type(), "f32 f64"); }

std::string on_line(std::size_t line, std::string_view text) {
  return fmt::format("\n.loc 1 {} 0\n{};\n.loc 1 {} 0\n", line, text, other_line);
}

constexpr std::string_view file_of_lines = "\n.file 1 \"roundings\"\n";

class Roundings {
public:
  /// Of those functions of `text` that `part` has too.
  Roundings(std::string_view text, const Ptx& part) : ptx_(text) {
    for (const PtxItem& item : ptx_.items()) {
      if (item.body.empty() || !is_in(part, item)) continue;
      if (item.kind == PtxItem::Kind::entry) kernel_ = item.name;
      for (const Statement& one : functions_.emplace_back(&item, Body(item.body)).second.code()) {
        if (!is_loose(one) && !is_loose_product(one)) continue;
        const std::size_t line = other_line + 1 + lines_.size();
        lines_.emplace(&one, line);
        owners_.emplace(line, item.name);
      }
    }
  }

  /// A function that is not to be linked lies within its kernel's section.
  [[nodiscard]] MachineLines made_in(std::string_view cubin, bool relocatable) const {
    auto owners = owners_;
    for (auto& one : owners) one.second = relocatable ? one.second : kernel_;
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
      edits.replace(with_semicolon(*one), on_line(line, one->text));
    return edits.apply().append(file_of_lines);
  }

  [[nodiscard]] std::string rounded() const {
    Edits edits(ptx_.text());
    for (const auto& one : lines_) {
      if (is_loose(*one.first)) edits.insert_after(one.first->opcode.substr(0, 3), ".rn");
    }
    return edits.apply();
  }

  /// With what seems to be fused written out, and each on its line.
  [[nodiscard]] std::string with_fusions(const MachineLines& made, const Guess& guess,
                                         bool names_the_rest) const {
    Edits edits(ptx_.text());
    for (const auto& [item, body] : functions_) {
      std::set<const Statement*> products;
      std::string registers;
      for (const Statement& one : body.code()) {
        if (!lines_.contains(&one)) continue;
        if (const auto product = fused_into(one, body, made, guess.side)) {
          products.insert(product->statement);
          edits.replace(with_semicolon(one),
                        fused(one, *product, guess.turned.contains(lines_.at(&one))));
        } else {
          const std::string_view rest(one.opcode.begin() + 3, one.text.end());
          edits.replace(
              with_semicolon(one),
              on_line(
                  lines_.at(&one),
                  fmt::format("{}{}{}{}", guard_of(one), one.opcode.substr(0, 3),
                              is_loose(one) && (names_the_rest || is_of_halves(one)) ? ".rn" : "",
                              rest)));
        }
      }
      for (const Statement* one : products) {
        const std::size_t line = lines_.at(one);
        const unsigned bits = bits_of(one->type());
        registers += fmt::format("\n.reg .b{0} %ck_a{1}, %ck_b{1};", bits, line);
        // Its factors may have changed by the time of the sum.
        edits.insert_before(one->text, factors_of(*one, line));
      }
      edits.insert_after(item->body.substr(0, 1), registers);
    }
    return edits.apply().append(file_of_lines);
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

  /// Puts them in %ck_a and %ck_b. A division is a product with a reciprocal, which takes no
  /// subnormal number.
  static std::string factors_of(const Statement& one, std::size_t line) {
    const unsigned bits = bits_of(one.type());
    if (one.is("div") && !one.has("ftz") && one.guard.empty()) {
      // ptxas orders factors by where they were made, and this gives the order that it has itself.
      return fmt::format(
          "{{.reg .pred %ck_p; .reg .f32 %ck_m, %ck_n; abs.f32 %ck_m, {2}; setp.lt.f32 %ck_p, "
          "%ck_m, 0f00800000;\n"
          "mov.b32 %ck_n, {2}; @%ck_p mul.rn.f32 %ck_n, %ck_n, 0f4B800000; rcp.approx.ftz.f32 "
          "%ck_a{0}, %ck_n;\n"
          "mov.b32 %ck_b{0}, {1}; @%ck_p mul.rn.f32 %ck_b{0}, %ck_b{0}, 0f4B800000;}}\n",
          line, one.operands[1], one.operands[2]);
    }
    return fmt::format("{3}mov.b{0} %ck_a{1}, {4};\n{3}{2} %ck_b{1}, {5};\n", bits, line,
                       one.is("div") ? "rcp.approx.ftz.f32" : fmt::format("mov.b{}", bits),
                       guard_of(one), one.operands[1], one.operands[2]);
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
                                                  const MachineLines& made,
                                                  std::size_t side) const {
    const auto own = made.find(lines_.at(&sum));
    // Sums of halves are done by the instruction that fuses too, so there the product must tell.
    const bool is_half = is_of_halves(sum);
    if (sum.is("mul div") || own == made.end() || (!is_half && own->second.fmas == 0))
      return std::nullopt;
    std::optional<Product> kept;
    for (const std::size_t next : {side, 3 - side}) {
      const std::optional<Product> product = product_at(sum, next, body);
      if (!product) continue;
      const auto its = made.find(lines_.at(product->statement));
      if (its == made.end() || !its->second.product) return product;
      if (!is_half && !kept) kept = product;
    }
    return kept;
  }

  [[nodiscard]] std::string fused(const Statement& sum, const Product& product,
                                  bool is_turned) const {
    const std::size_t line = lines_.at(product.statement);
    const auto with_sign = [&](bool is_negated) {
      return is_negated ? fmt::format("neg.{}", sum.type())
                        : fmt::format("mov.b{}", bits_of(sum.type()));
    };
    const bool is_negated = product.is_negated != (sum.is("sub") && product.side == 2);
    const std::string fma = fmt::format("{}fma.rn{} {}, %ck_f, %ck_g, %ck_t", guard_of(sum),
                                        sum.opcode.substr(3), sum.operands[0]);
    return fmt::format(
        "{{.reg .b{0} %ck_f, %ck_g, %ck_t;\n{2} %ck_f, %ck_a{1};\n{3} %ck_g, %ck_b{1};\n{4} %ck_t, "
        "{5};{6}}}",
        bits_of(sum.type()), line, with_sign(is_negated && is_turned),
        with_sign(is_negated && !is_turned), with_sign(sum.is("sub") && product.side == 1),
        sum.operands[3 - product.side], on_line(lines_.at(&sum), fma));
  }

  const Ptx ptx_;
  std::string_view kernel_;
  std::deque<std::pair<const PtxItem*, Body>> functions_;
  std::map<const Statement*, std::size_t> lines_;
  std::map<std::uint64_t, std::string_view> owners_;
};

/// Whether `loose` fuses nothing that `named` does not. Both are of one text, with and without
/// names for the roundings that are left. A line that took in another has instructions that no such
/// line has in `named`, and the other has lost its own.
bool fuses_no_more(const MachineLines& loose, const MachineLines& named) {
  std::set<unsigned> harmless;
  long surplus = 0;
  for (const auto& [line, its] : named) {
    if (line != other_line && its.fmas == 0)
      harmless.insert(its.opcodes.begin(), its.opcodes.end());
    const MadeOfLine twin = loose.contains(line) ? loose.at(line) : MadeOfLine();
    if (line != other_line && its.fmas == 0 &&
        ((its.sum && !twin.sum) || (its.product && !twin.product)))
      return false;
    surplus -= its.fmas;
  }
  for (const auto& [line, its] : loose) {
    const auto twin = named.find(line);
    const bool is_written_out =
        line == other_line || (twin != named.end() && twin->second.fmas != 0);
    if (!is_written_out && !std::ranges::includes(harmless, its.opcodes)) return false;
    surplus += its.fmas;
  }
  return surplus == 0;
}

std::string search_fusions(const Assembler& assembler, const Roundings& roundings,
                           std::string_view cubin, bool relocatable) {
  if (!roundings.leaves_choices()) return roundings.rounded();
  if (!assembler.makes_machine_code())
    no_variant("its PTX leaves the driver to choose how it rounds");
  const MachineLines made =
      roundings.made_in(assembler.assemble(roundings.marked(), relocatable), relocatable);
  std::set<std::string> tried;
  for (const std::size_t side : {1U, 2U}) {
    Guess guess{side};
    std::string text;
    MachineLines named;
    for (int round = 0; round < 2 && tried.insert(roundings.with_fusions(made, guess, true)).second;
         ++round) {
      text = roundings.with_fusions(made, guess, true);
      const std::string other = assembler.assemble(text, relocatable);
      if (roundings.have_same_code(cubin, other)) return bare_ptx(text);
      named = roundings.made_in(other, relocatable);
      for (const auto& [line, its] : named) {
        if (round == 0 && made.contains(line) && made.at(line).negated_firsts != its.negated_firsts)
          guess.turned.insert(line);
      }
    }
    if (text.empty()) continue;
    // A name for its rounding lets ptxas merge an instruction with an equal one, as in pow(). So
    // the rest are left as they were, and checked apart.
    const std::string loose =
        assembler.assemble(roundings.with_fusions(made, guess, false), relocatable);
    if (roundings.have_same_code(cubin, loose) &&
        fuses_no_more(roundings.made_in(loose, relocatable), named))
      return bare_ptx(text);
  }
  no_variant("its roundings could not be pinned: no way to write them out gives its machine code");
}

}  // namespace

std::string without_fusing(std::string_view ptx) { return Roundings(ptx, Ptx(ptx)).rounded(); }

std::string pin_roundings(const Assembler& assembler, std::string_view whole, std::string_view part,
                          std::string_view cubin, bool relocatable) {
  const Ptx wanted(part);
  // The part is quicker to assemble, but the places in the table of addresses can depend on the
  // rest.
  for (const std::string_view text : {part, whole}) {
    const Roundings roundings(text, wanted);
    if (assembler.makes_machine_code() &&
        !roundings.have_same_code(cubin, assembler.assemble(text, relocatable)))
      continue;
    const std::string pinned = search_fusions(assembler, roundings, cubin, relocatable);
    return Ptx(pinned).only([&](const PtxItem& item) { return is_in(wanted, item); });
  }
  no_variant("its PTX does not assemble to the machine code that runs");
}

}  // namespace cukiln::detail
