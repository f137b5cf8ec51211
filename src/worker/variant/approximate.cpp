#include "worker/variant/approximate.hpp"

#include "image/ptx.hpp"
#include "support/text.hpp"
#include "worker/variant/hiding.hpp"
#include "worker/variant/machine_lines.hpp"

namespace cukiln::detail {
namespace {

/// A number that is out of range may also become another integer.
bool is_approximate(const Statement& one) {
  return one.has_result() &&
         (one.has("approx full") || (one.is("cvt") && one.has("rni rzi rmi rpi") &&
                                     one.has("s8 s16 s32 s64 u8 u16 u32 u64")));
}

/// Calls `visit` with each register that such an instruction reads, or a function that has one.
std::string edit_operands(std::string_view text, const auto& visit) {
  const Ptx ptx(text);
  const PtxItem* const kernel = &only_kernel(ptx);
  bool calls_count = false;
  for (const std::size_t i :
       ptx.reachable({static_cast<std::size_t>(kernel - ptx.items().data())})) {
    const PtxItem& item = ptx.items()[i];
    calls_count |= item.kind == PtxItem::Kind::function &&
                   std::ranges::any_of(statements_of(item.body), [](const Statement& one) {
                     return is_approximate(one) || compares_floating(one);
                   });
  }
  const Body body(kernel->body);
  Edits edits(text);
  const auto each = visit(body, edits);
  for (const Statement& one : body.code()) {
    if (!is_approximate(one) && !(calls_count && one.is("st") && one.has("param"))) continue;
    for (const std::string_view name : inputs_of(one)) {
      if (!body.writers(name).empty()) each(one, name);
    }
  }
  return edits.apply();
}

/// `one` stores an argument, or loads a result.
void hide_passed(const Body& body, const Statement& one, Edits& edits) {
  const bool loads = one.is("ld");
  std::string_view values = one.operands.at(loads ? 0 : 1);
  if (values.starts_with('{')) values = values.substr(1, values.size() - 2);
  for (const std::string_view part : split(values, ',')) {
    const std::string_view value = trim(part);
    if (loads) {
      edits.insert_after(with_semicolon(one), hiding(value, register_size(body, one, value)));
    } else if (!body.writers(value).empty()) {
      hide_operand(one, value, register_size(body, one, value), "%ck_passed", edits);
    } else if (literal_value(value)) {
      hide_operand(one, value, std::max(bits_of(one.type()), 16U), "%ck_passed", edits);
    }
  }
}

}  // namespace

bool has_approximations(std::string_view ptx) {
  return std::ranges::any_of(Ptx(ptx).items(), [](const PtxItem& item) {
    return std::ranges::any_of(statements_of(item.body), is_approximate);
  });
}

std::string with_hidden_calls(std::string_view text) {
  const Ptx ptx(text);
  const auto is_external = [&](std::string_view name) {
    return std::ranges::any_of(
        ptx.items(), [&](const PtxItem& item) { return item.external && item.name == name; });
  };
  Edits edits(text);
  for (const PtxItem& item : ptx.items()) {
    if (item.body.empty()) continue;
    const Body body(item.body);
    const std::vector<Statement>& code = body.code();
    for (auto call = code.begin(); call != code.end(); ++call) {
      if (!call->is("call") || std::ranges::none_of(call->operands, is_external)) continue;
      // A call has a block to itself, with its arguments and its result.
      const auto start = std::ranges::find(std::make_reverse_iterator(call), code.rend(),
                                           Statement::Kind::open, &Statement::kind)
                             .base();
      for (auto one = start; one != code.end() && one->kind != Statement::Kind::close; ++one) {
        if (one->is("ld st") && one->has("param")) hide_passed(body, *one, edits);
      }
    }
  }
  return edits.apply();
}

std::string with_literal_operands(std::string_view ptx) {
  return edit_operands(ptx, [](const Body& body, Edits& edits) {
    return [&](const Statement& one, std::string_view name) {
      const Statement* const writer = body.origin(name);
      if (!writer || !writer->is("mov") || !literal_value(writer->operands.back())) return;
      const unsigned bits = bits_of(one.type());
      const std::uint64_t value = literal_value(writer->operands.back()).value();
      edits.replace(name,
                    one.type() == "f32" ? fmt::format("0f{:08X}", static_cast<std::uint32_t>(value))
                    : one.type() == "f64"
                        ? fmt::format("0d{:016X}", value)
                        : std::to_string(bits < 64 ? value % (std::uint64_t{1} << bits) : value));
    };
  });
}

std::string with_hidden_operands(std::string_view ptx) {
  return edit_operands(ptx, [](const Body& body, Edits& edits) {
    // Folding can bring any two together.
    const bool may_cancel = std::ranges::count_if(body.code(), takes_reciprocal) > 1;
    return [&, may_cancel, unknown = body.certain_variables(true)](const Statement& one,
                                                                   std::string_view name) {
      if (!unknown.contains(name) ||
          (may_cancel && takes_reciprocal(one) && name.data() == one.operands.back().data()))
        hide_operand(one, name, register_size(body, one, name), "%ck_hidden", edits);
    };
  });
}

void require_approximations_on_device(const Assembler& assembler, std::string_view text) {
  std::string doubted;
  edit_operands(text, [&](const Body& body, Edits&) {
    return [&, varying = body.possible_variables(), reciprocals = body.possible_reciprocals()](
               const Statement& one, std::string_view name) {
      if (!varying.contains(name) ||
          (takes_reciprocal(one) && name == one.operands.back() && reciprocals.contains(name)))
        doubted = one.opcode;
    };
  });
  if (doubted.empty()) return;
  // It has left none out if hiding the operands brings none back.
  const auto count = [&, symbol = only_kernel(Ptx(text)).name](std::string_view ptx) {
    return count_approximations(assembler.assemble(ptx), symbol);
  };
  const std::size_t all = assembler.makes_machine_code() ? count(with_hidden_operands(text)) : 0;
  if (all == 0 || all != count(text))
    no_variant(
        fmt::format("ptxas may have computed its {} otherwise than the device would", doubted));
}

}  // namespace cukiln::detail
