#include "worker/variant/join.hpp"

#include "image/ptx.hpp"
#include "support/text.hpp"
#include "worker/source/edits.hpp"
#include "worker/variant/body.hpp"

#include <deque>

namespace cukiln::detail {
namespace {

bool is_defined(const PtxItem& item) {
  return !item.external && (item.kind == PtxItem::Kind::variable || !item.body.empty());
}

/// Gives a new name to each private item of `text` that another part has named before.
std::string with_own_names(const std::string& text, std::set<std::string, std::less<>>& taken,
                           std::span<const VariableRecord> variables) {
  const Ptx ptx(text);
  std::set<std::string_view> clashes;
  for (const PtxItem& item : ptx.items()) {
    if (taken.emplace(item.name).second || item.visible || item.external) continue;
    if (std::ranges::count(variables, item.name, &VariableRecord::symbol) != 0)
      no_variant(fmt::format("two of its files have a variable {}", item.name));
    clashes.insert(item.name);
  }
  Edits edits(text);
  for (const std::string_view name : names_in(text)) {
    if (clashes.contains(name)) edits.insert_after(name, fmt::format("$ck{}", taken.size()));
  }
  taken.insert(std::to_string(taken.size()));  // so that the next part has another number
  return edits.apply();
}

}  // namespace

std::vector<std::string> reached_parts(std::span<const Assembly> parts, std::string_view kernel) {
  std::deque<Ptx> modules;
  for (const Assembly& part : parts) modules.emplace_back(part.ptx);
  std::vector<std::set<std::size_t>> reached(parts.size());
  std::set<std::string_view> asked{kernel};
  for (std::vector<std::string_view> wanted{kernel}; !wanted.empty();) {
    const std::string_view name = wanted.back();
    wanted.pop_back();
    bool is_found = false;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const std::vector<PtxItem>& items = modules[part].items();
      const auto item = std::ranges::find(items, name, &PtxItem::name);
      if (item == items.end() || !is_defined(*item) || (!item->visible && name != kernel)) continue;
      is_found = true;
      for (const std::size_t i :
           modules[part].reachable({static_cast<std::size_t>(item - items.begin())})) {
        reached[part].insert(i);
        // Another file may have what the linker took in place of a weak one.
        if ((items[i].external || items[i].weak) && asked.insert(items[i].name).second)
          wanted.push_back(items[i].name);
      }
    }
    if (!is_found && !is_among(name, "vprintf __assertfail malloc free"))
      no_variant(fmt::format("there is no PTX of {}", name));
  }
  std::vector<std::string> texts(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const Ptx& ptx = modules[part];
    // The variables stay, since machine code has their places in it.
    std::vector<std::size_t> roots(reached[part].begin(), reached[part].end());
    if (roots.empty()) continue;
    for (std::size_t i = 0; i < ptx.items().size(); ++i) {
      if (ptx.items()[i].kind == PtxItem::Kind::variable) roots.push_back(i);
    }
    const std::set<std::size_t> kept = ptx.reachable(roots);
    texts[part] = ptx.only([&](const PtxItem& item) {
      return kept.contains(static_cast<std::size_t>(&item - ptx.items().data()));
    });
  }
  return texts;
}

std::string joined_ptx(std::span<const std::string> parts,
                       std::span<const VariableRecord> variables) {
  std::set<std::string, std::less<>> taken;
  std::deque<std::string> texts;
  std::deque<Ptx> modules;
  std::map<std::string_view, const PtxItem*> chosen;
  for (const std::string& part : parts) {
    const Ptx& ptx =
        modules.emplace_back(texts.emplace_back(with_own_names(part, taken, variables)));
    for (const PtxItem& item : ptx.items()) {
      const PtxItem*& known = chosen.emplace(item.name, &item).first->second;
      if (is_defined(*known) && is_defined(item) && known->kind == PtxItem::Kind::variable &&
          known->text != item.text)
        no_variant(fmt::format("its files define {} in two ways", item.name));
      if (!is_defined(*known) || (known->weak && is_defined(item) && !item.weak)) known = &item;
    }
  }
  // What is no item comes first: the module's head, and its arrays in shared memory.
  std::string head;
  std::string data;
  std::string code;
  std::set<std::string, std::less<>> said;
  for (const Ptx& ptx : modules) {
    const std::string rest = ptx.only([](const PtxItem&) { return false; });
    for (const std::string_view line : split(rest, '\n')) {
      if (said.emplace(trim(line)).second) head.append(line).append("\n");
    }
  }
  for (const Ptx& ptx : modules) {
    for (const PtxItem& item : ptx.items()) {
      if (chosen.at(item.name) != &item) continue;
      (item.body.empty() ? data : code).append(item.text).append("\n");
      if (item.kind == PtxItem::Kind::function && !item.body.empty())
        head.append(item.text.begin(), item.body.begin()).append(";\n");
    }
  }
  return head + data + code;
}

}  // namespace cukiln::detail
