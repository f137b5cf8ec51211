#include "worker/variant/pointers.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {

MemoryOperand::MemoryOperand(std::string_view operand) {
  if (operand.size() < 3 || !operand.starts_with('[') || !operand.ends_with(']')) return;
  operand = operand.substr(1, operand.size() - 2);
  const std::size_t plus = operand.find('+');
  base = trim(operand.substr(0, plus));
  offset = plus == std::string_view::npos ? 0 : literal_value(trim(operand.substr(plus + 1)));
}

Pointers::Pointers(const Body& body, const PtxItem& kernel,
                   const std::set<std::string_view>& candidates)
    : body_(body), kernel_(kernel), params_(kernel.param_names) {
  for (const Statement& one : body.code()) {
    if (one.opcode == ".local")
      std::ranges::move(declared_by(one), std::inserter(local_arrays_, local_arrays_.end()));
  }
  find_spaces(candidates);
  find_origins();
  find_read_only();
}

std::string_view Pointers::space_of(std::string_view name) const {
  const auto known = spaces_.find(name);
  return known != spaces_.end() ? known->second : local_arrays_.contains(name) ? "local" : "";
}

std::optional<ParamPlace> Pointers::place_of(const Statement& load) const {
  if (!load.is("ld") || !load.has("param param::entry") || load.operands.size() != 2)
    return std::nullopt;
  MemoryOperand address(load.operands[1]);
  for (int steps = 0; address.offset && steps < 16; ++steps) {
    if (const auto param = std::ranges::find(params_, address.base); param != params_.end())
      return ParamPlace{static_cast<std::size_t>(param - params_.begin()), *address.offset};
    const Statement* const writer = body_.only_writer(address.base);
    if (!writer || !writer->is("mov add") || writer->operands.size() != (writer->is("add") ? 3 : 2))
      break;
    const auto more = writer->is("add") ? literal_value(writer->operands[2]) : 0;
    address.base = writer->operands[1];
    address.offset = more ? std::optional(*address.offset + *more) : std::nullopt;
  }
  return std::nullopt;
}

std::optional<std::size_t> Pointers::root_param(const Statement& one) const {
  if (one.opcode != "cvta.to.global.u64" || one.operands.size() != 2) return std::nullopt;
  const Statement* const load = body_.only_writer(one.operands[1]);
  const auto place = load && bits_of(load->type()) == 64 ? place_of(*load) : std::nullopt;
  if (!place || place->offset != 0 || place->index >= kernel_.params.size() ||
      kernel_.params[place->index].size != 8 ||
      kernel_.params[place->index].kind == TypeKind::value)
    return std::nullopt;
  return place->index;
}

/// The space of its result, by what is known of its operands.
std::string_view Pointers::yield_of(const Statement& one) const {
  const auto in = [&](std::size_t i) {
    return i < one.operands.size() ? space_of(one.operands[i]) : "?";
  };
  if (one.opcode == "cvta.to.global.u64") return in(1).empty() ? "global" : "";
  if (one.opcode == "cvta.to.local.u64") return in(1) == "generic" ? "local" : "";
  if (one.opcode == "cvta.local.u64") return in(1) == "local" ? "generic" : "";
  std::string_view space;
  if (is_among(one.opcode, "mov.u64 mov.b64")) space = in(1);
  if (is_among(one.opcode, "add.s64 add.u64"))
    space = in(2).empty() ? in(1) : in(1).empty() ? in(2) : "";
  if (is_among(one.opcode, "selp.b64 selp.u64") && in(1) == in(2)) space = in(1);
  if (is_among(one.opcode, "mad.wide.s32 mad.wide.u32")) space = in(3);
  return space == "?" ? "" : space;
}

/// Any writer may make one a pointer, so that loops are found, and then all must agree.
void Pointers::find_spaces(const std::set<std::string_view>& candidates) {
  for (std::size_t before = 1; std::exchange(before, spaces_.size()) != spaces_.size();) {
    for (const Statement& one : body_.code()) {
      if (!one.has_result() || !candidates.contains(one.operands[0])) continue;
      if (const std::string_view space = yield_of(one); !space.empty())
        spaces_.emplace(one.operands[0], space);
    }
  }
  const auto is_doubtful = [&](const auto& known) {
    return std::ranges::any_of(body_.writers(known.first), [&](const Statement* one) {
      return yield_of(*one) != known.second;
    });
  };
  while (std::erase_if(spaces_, is_doubtful) != 0) {
  }
}

void Pointers::find_origins() {
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (const Statement& one : body_.code()) {
      if (!one.has_result() || space_of(one.operands[0]) != "global") continue;
      std::set<std::size_t>& own = origins_[one.operands[0]];
      const std::size_t before = own.size();
      if (one.is("cvta")) own.insert(root_param(one).value_or(params_.size()));
      for (const std::string_view name : inputs_of(one)) {
        if (origins_.contains(name)) own.merge(std::set(origins_[name]));
      }
      has_grown |= own.size() != before;
    }
  }
}

void Pointers::find_read_only() {
  std::set<std::size_t> others{params_.size()};
  for (const Statement& one : body_.code()) {
    if (one.kind != Statement::Kind::instruction || one.is("setp") || root_param(one)) continue;
    const bool derives = one.has_result() && !one.is("ld") && origins_.contains(one.operands[0]);
    for (const std::string_view name : inputs_of(one)) {
      const Statement* const writer = body_.only_writer(name);
      if (const auto place = writer ? place_of(*writer) : std::nullopt) others.insert(place->index);
      const auto known = origins_.find(name);
      if (known == origins_.end() || (derives && known->second.size() == 1)) continue;
      const bool only_loads = one.opcode.starts_with("ld.global.nc.") && known->second.size() == 1;
      (only_loads ? read_only_ : others).merge(std::set(known->second));
    }
  }
  std::erase_if(read_only_, [&](std::size_t param) { return others.contains(param); });
}

std::optional<std::size_t> Pointers::param_behind(std::string_view name) const {
  const auto known = origins_.find(name);
  if (known == origins_.end() || known->second.size() != 1) return std::nullopt;
  return *known->second.begin();
}

}  // namespace cukiln::detail
