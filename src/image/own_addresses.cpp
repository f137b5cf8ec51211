#include "image/own_addresses.hpp"

#include "image/statements.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Whether the argument that `store` passes goes to a function that only prints it.
bool is_only_printed(const Statement& store, const std::vector<Statement>& code) {
  const auto* const end = code.data() + code.size();
  const auto* const call =
      std::find_if(&store, end, [](const Statement& one) { return one.is("call"); });
  return store.is("st") && store.has("param") && call != end &&
         std::ranges::any_of(call->operands,
                             [](auto name) { return is_among(name, "vprintf __assertfail"); });
}

/// `addresses` starts as the names of the module's items, and gains the registers that they reach.
bool body_reveals(const std::vector<Statement>& code, std::set<std::string_view> addresses) {
  for (std::size_t before = 0; std::exchange(before, addresses.size()) != addresses.size();) {
    for (const Statement& one : code) {
      if (one.kind != Statement::Kind::instruction || one.is("call setp isspacep")) continue;
      const bool takes_one = std::any_of(
          one.operands.begin() + (one.has_result() ? 1 : 0), one.operands.end(),
          [&](std::string_view operand) {
            return !operand.starts_with('[') &&
                   std::ranges::any_of(names_in(operand),
                                       [&](auto name) { return addresses.contains(name); });
          });
      if (!takes_one || is_only_printed(one, code)) continue;
      if (!one.has_result() || one.is("atom")) return true;
      for (const std::string_view name : names_in(one.operands[0])) addresses.insert(name);
    }
  }
  return false;
}

}  // namespace

bool reveals_own_addresses(const Ptx& ptx) {
  std::set<std::string_view> names;
  for (const PtxItem& item : ptx.items()) names.insert(item.name);
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    const PtxItem& item = ptx.items()[i];
    const std::string bare = bare_ptx(item.body);
    if (item.kind == PtxItem::Kind::variable ? ptx.reachable({i}).size() > 1
                                             : body_reveals(statements_of(bare), names))
      return true;
  }
  return false;
}

}  // namespace cukiln::detail
