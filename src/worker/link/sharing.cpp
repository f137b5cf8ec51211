#include "worker/link/sharing.hpp"

#include "support/text.hpp"
#include "worker/link/linker.hpp"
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

bool is_constant_memory(const PtxItem& variable) {
  return contains(std::string_view(variable.text.begin(), variable.name.begin()), ".const");
}

/// Code reads constants from the bank of the module that was launched, so no address of a function
/// may pass from one module to another.
bool uses_function_addresses(const Ptx& ptx, const std::set<std::size_t>& reached) {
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
    text = replace_all(replace_all(text, ".const ", ".global "), ".const.", ".global.");
  }
  return replace_all(replace_all(text, "ld.ck_table.", "ld.const."), ".address_size 64",
                     fmt::format(".address_size 64\n.visible .const .align 8 .b64 {}[{}];",
                                 shared_table, shared.size()));
}

}  // namespace

void share_variables(const Job& job, const Ptx& ptx, const std::set<std::string_view>& kernels,
                     bool has_mutable_members, Artifact& artifact) {
  const std::vector<PtxItem>& items = ptx.items();
  std::vector<std::size_t> roots;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (kernels.contains(items[i].name)) roots.push_back(i);
  }
  const std::set<std::size_t> reached = ptx.reachable(roots);
  if (job.folding() && uses_function_addresses(ptx, reached))
    throw CompileError("it uses virtual functions or pointers to functions");

  const auto is_mutable = [&](std::size_t i) {
    const auto found =
        std::ranges::find(artifact.variables, items[i].name, &VariableRecord::symbol);
    return found != artifact.variables.end() &&
           (!found->type.is_const || (has_mutable_members && !is_constant_memory(items[i]) &&
                                      found->type.kind == TypeKind::value));
  };
  for (const std::size_t i : reached) {
    if (items[i].kind != PtxItem::Kind::variable) continue;
    const auto leading_to = std::ranges::count_if(ptx.reachable({i}), is_mutable);
    if (leading_to == 0) continue;
    if (job.folding() && is_constant_memory(items[i]))
      throw CompileError(
          fmt::format("it would read the __constant__ variable {} more slowly", items[i].name));
    artifact.shared.emplace(items[i].name, leading_to == 1 && is_mutable(i));
  }
  if (artifact.shared.empty()) return;
  forget_readers(ptx, reached, kernels, artifact);
  artifact.image = redirected(ptx, artifact.shared);
  if (artifact.arch.starts_with("compute_")) return;
  const LinkTask task{
      {{job.main.name() + ".ptx", {.arch = artifact.arch, .image = artifact.image}, true}}};
  artifact.image = run_linker(job, task, artifact.arch).image;
}

}  // namespace cukiln::detail
