#include "worker/link/sharing.hpp"

#include "support/text.hpp"
#include "worker/source/edits.hpp"

namespace cukiln::detail {
namespace {

/// Calls `visit` with each name that is a whole operand, or starts an address.
void for_each_operand(std::string_view body, auto visit) {
  for (auto at = body.find_first_of(",["); at != std::string_view::npos;
       at = body.find_first_of(",[", at + 1)) {
    const std::string_view rest =
        body.substr(std::min(body.find_first_not_of(" \t\n", at + 1), body.size()));
    const auto* end = std::ranges::find_if_not(rest, is_name_char);
    if (end != rest.begin())
      visit(std::string_view(rest.begin(), end), end == rest.end() ? ' ' : *end);
  }
}

std::vector<std::size_t> indices_of(const Ptx& ptx, const std::set<std::string_view>& names) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    if (names.contains(ptx.items()[i].name)) indices.push_back(i);
  }
  return indices;
}

bool is_constant_memory(const PtxItem& variable) {
  return contains(std::string_view(variable.text.begin(), variable.name.begin()), ".const");
}

/// Code reads constants from the bank of the module that was launched, so no address of a function
/// may pass from one module to another.
bool reaches_function_addresses(const Ptx& ptx, const std::set<std::size_t>& reached) {
  std::set<std::string_view> functions;
  for (const std::size_t i : reached) {
    if (ptx.items()[i].kind != PtxItem::Kind::variable) functions.insert(ptx.items()[i].name);
  }
  bool found = false;
  for (const std::size_t i : reached) {
    const PtxItem& item = ptx.items()[i];
    found = found || contains(item.body, ".callprototype");
    for_each_operand(item.body, [&](std::string_view name, char next) {
      found = found || (next == ';' && functions.contains(name));
    });
    for (const std::size_t used :
         item.kind == PtxItem::Kind::variable ? ptx.reachable({i}) : std::set<std::size_t>())
      found = found || functions.contains(ptx.items()[used].name);
  }
  return found;
}

/// The module may have made a constant of a static, which matters only if `own` can write it.
void forget_readers(const Ptx& ptx, const std::set<std::size_t>& reached,
                    const std::set<std::string_view>& own, Artifact& artifact) {
  std::set<std::string_view> written;
  for (const std::size_t i : reached) {
    for (const std::string_view statement : split(ptx.items()[i].text, '\n')) {
      if (trim(statement).starts_with("ld.")) continue;
      for_each_operand(statement, [&](std::string_view name, char) { written.insert(name); });
    }
  }
  for (KernelRecord& kernel : artifact.kernels) {
    if (!own.contains(kernel.symbol))
      std::erase_if(kernel.variables, [&](const auto& name) { return !written.contains(name); });
  }
}

std::string redirected(const Ptx& ptx, const std::map<std::string, bool>& shared) {
  Edits edits(ptx.text());
  bool has_constants = false;
  for (const PtxItem& item : ptx.items()) {
    if (item.kind == PtxItem::Kind::variable && shared.contains(std::string(item.name))) {
      has_constants = has_constants || is_constant_memory(item);
      // Nothing names it any more, and it may be the first of its kind.
      if (!item.visible) edits.insert_before(item.text, ".visible ");
    }
    std::set<std::ptrdiff_t> used;
    for_each_operand(item.body, [&](std::string_view name, char) {
      const auto found = shared.find(std::string(name));
      if (found == shared.end()) return;
      edits.replace(name, fmt::format("%ck_shared{}",
                                      *used.insert(std::distance(shared.begin(), found)).first));
    });
    for (const std::ptrdiff_t index : used) {
      edits.insert_after(
          item.body.substr(0, 1),
          fmt::format("\n\t.reg .b64 %ck_shared{0};\n\tld.ck_table.u64 %ck_shared{0}, [{1}+{2}];",
                      index, shared_table, 8 * index));
    }
  }
  std::string text = edits.apply();
  if (has_constants) {
    // An address in a register does not tell which variable it is of, so they all move.
    text = replace_all(text, "ld.const.", "ld.global.nc.");
    text = replace_all(replace_all(text, ".const ", ".global "), ".const.", ".global.");
  }
  return replace_all(replace_all(text, "ld.ck_table.", "ld.const."), ".address_size 64",
                     fmt::format(".address_size 64\n.visible .const .align 8 .b64 {}[{}];",
                                 shared_table, shared.size()));
}

/// Whether the address of a variable in constant memory can be told from that of a copy.
bool shows_constants(const Ptx& ptx, const std::set<std::size_t>& reached) {
  return std::ranges::any_of(reached, [&](std::size_t i) {
    const PtxItem& item = ptx.items()[i];
    return contains(item.body, "cvta.const") ||
           (item.kind == PtxItem::Kind::variable &&
            std::ranges::any_of(ptx.reachable({i}), [&](std::size_t used) {
              return used != i && is_constant_memory(ptx.items()[used]);
            }));
  });
}

/// With the table, and with no more than `kept` need.
std::string only_needed(const std::string& text, const std::set<std::string_view>& kept) {
  const Ptx whole(text);
  const std::set<std::size_t> needed = whole.reachable(indices_of(whole, kept));
  return whole.only([&](const PtxItem& item) {
    return item.name == shared_table ||
           needed.contains(static_cast<std::size_t>(&item - whole.items().data()));
  });
}

const VariableRecord* record_of(const PtxItem& item, const Artifact& artifact) {
  const auto found = std::ranges::find(artifact.variables, item.name, &VariableRecord::symbol);
  return found == artifact.variables.end() ? nullptr : &*found;
}

}  // namespace

bool uses_function_addresses(const Ptx& ptx, const std::set<std::string_view>& kernels) {
  return reaches_function_addresses(ptx, ptx.reachable(indices_of(ptx, kernels)));
}

std::string share_with_module(const Ptx& ptx, std::span<const std::string> large_variables,
                              Artifact& artifact) {
  const std::vector<PtxItem>& items = ptx.items();
  std::set<std::string_view> kernels;
  for (const auto& one : artifact.instances) kernels.insert(one.second);
  const std::set<std::size_t> reached = ptx.reachable(indices_of(ptx, kernels));
  // A constant table in constant memory is quicker to read as a copy, if no one sees its address.
  const auto is_one_of_a_kind = [&, is_seen = shows_constants(ptx, reached)](std::size_t i) {
    const VariableRecord* const record = record_of(items[i], artifact);
    return record && (!record->type.is_const || !is_constant_memory(items[i]) || is_seen);
  };
  std::set<std::string_view> kept = kernels;
  for (const std::size_t i : reached) {
    if (items[i].kind != PtxItem::Kind::variable) continue;
    const auto leading_to = std::ranges::count_if(ptx.reachable({i}), is_one_of_a_kind);
    if (leading_to == 0) continue;
    artifact.shared.emplace(items[i].name, leading_to == 1 && is_one_of_a_kind(i));
    if (std::ranges::count(large_variables, items[i].name) == 0 || contains(items[i].text, "="))
      kept.insert(items[i].name);
  }
  forget_readers(ptx, reached, kernels, artifact);
  std::string text =
      artifact.shared.empty() ? std::string(ptx.text()) : redirected(ptx, artifact.shared);
  return ptx.has_debug_info() ? text : only_needed(text, kept);  // that names everything
}

std::string share_with_plain(const Ptx& ptx, bool copies_constants, Artifact& artifact) {
  const std::vector<PtxItem>& items = ptx.items();
  std::set<std::string_view> kept{artifact.kernels.at(0).symbol};
  // That of a late instance has its table already.
  if (!artifact.shared.empty()) return only_needed(std::string(ptx.text()), kept);
  const std::set<std::size_t> reached = ptx.reachable(indices_of(ptx, kept));
  const bool is_seen = shows_constants(ptx, reached);
  Edits edits(ptx.text());
  for (const std::size_t i : reached) {
    const PtxItem& item = items[i];
    if (item.kind != PtxItem::Kind::variable) continue;
    const VariableRecord* const record = record_of(item, artifact);
    const bool holds_address = ptx.reachable({i}).size() > 1;
    if (is_constant_memory(item) && !is_seen) {
      if (!holds_address && (!record || record->type.is_const)) continue;
      if (copies_constants) {
        artifact.copied.emplace_back(item.name);
        if (const auto value = item.text.find('='); value != std::string_view::npos)
          edits.replace(item.text.substr(value), ";");
        continue;
      }
    }
    // ptxas drops a variable that only dead code names, and then the variant's own will do.
    const bool has_own = item.size < large_variable && !holds_address;
    artifact.shared.emplace(item.name, has_own);
    if (has_own) kept.insert(item.name);
  }
  const std::string text = edits.apply();
  return only_needed(artifact.shared.empty() ? text : redirected(Ptx(text), artifact.shared), kept);
}

}  // namespace cukiln::detail
