#include "worker/variant/body.hpp"

#include <cukiln/error.hpp>

#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace cukiln::detail {

namespace {

bool is_floating(std::string_view type) { return is_among(type, "f16 f16x2 bf16 bf16x2 f32 f64"); }

}  // namespace

void no_variant(const std::string& why) { throw CompileError(why); }

const PtxItem& only_kernel(const Ptx& ptx) {
  const auto kernel = std::ranges::find(ptx.items(), PtxItem::Kind::entry, &PtxItem::kind);
  if (kernel == ptx.items().end() || kernel->body.empty()) no_variant("its PTX has no kernel");
  return *kernel;
}

unsigned bits_of(std::string_view type) {
  if (type == "pred") return 1;
  if (type.starts_with("bf")) type.remove_prefix(1);
  if (type.size() < 2 || !contains("bsuf", type.substr(0, 1))) return 0;
  return static_cast<unsigned>(leading_number(type.substr(1))) * (type.ends_with("x2") ? 2 : 1);
}

std::optional<std::uint64_t> literal_value(std::string_view operand) {
  const bool is_negative = operand.starts_with('-');
  operand.remove_prefix(is_negative ? 1 : 0);
  const bool has_prefix = operand.size() > 1 && operand[0] == '0' && operand[1] != 'U';
  if (has_prefix && !contains(is_negative ? "xX" : "xXfFdD", operand.substr(1, 1)))
    return std::nullopt;
  operand.remove_prefix(has_prefix ? 2 : 0);
  operand.remove_suffix(operand.ends_with('U') ? 1 : 0);
  std::uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(operand.begin(), operand.end(), value, has_prefix ? 16 : 10);
  if (error != std::errc() || end != operand.end()) return std::nullopt;
  return is_negative ? 0 - value : value;
}

std::vector<std::string> declared_by(const Statement& directive) {
  constexpr std::size_t most = 1 << 20;
  std::vector<std::string> names;
  for (std::string_view operand : directive.operands) {
    const std::string_view count = operand.substr(std::min(operand.find('<'), operand.size()));
    operand = trim(operand.substr(0, operand.find_first_of("<[")));
    const std::string name(operand.substr(operand.find_last_of(" \t\r\n") + 1));
    if (count.empty()) names.push_back(name);
    for (std::size_t i = 0;
         !count.empty() && i < std::min<std::size_t>(leading_number(count.substr(1)), most); ++i)
      names.push_back(name + std::to_string(i));
  }
  return names;
}

bool compares_floating(const Statement& one) {
  return one.is("setp set min max") && one.operands.size() >= 3 && is_floating(one.type());
}

bool has_known_bounds(const Statement& one) {
  return one.is("abs sin cos tanh ex2 sqrt rsqrt min max") && is_floating(one.type());
}

bool takes_reciprocal(const Statement& one) {
  return one.is("rcp div") && one.has("approx full") && one.has_result();
}

std::vector<std::string_view> inputs_of(const Statement& one) {
  std::vector<std::string_view> all;
  for (std::size_t i = one.has_result() ? 1 : 0; i < one.operands.size(); ++i)
    std::ranges::copy(names_in(one.operands[i]), std::back_inserter(all));
  return all;
}

Body::Body(std::string_view text) : code_(statements_of(text.substr(1, text.size() - 2))) {
  for (const Statement& one : code_) {
    if (!one.has_result()) continue;
    for (const std::string_view name : names_in(one.operands[0])) writers_[name].push_back(&one);
  }
}

std::span<const Statement* const> Body::writers(std::string_view name) const {
  const auto known = writers_.find(name);
  return known == writers_.end() ? std::span<const Statement* const>() : known->second;
}

const Statement* Body::only_writer(std::string_view name) const {
  const auto all = writers(name);
  return all.size() == 1 && all[0]->guard.empty() && all[0]->operands[0] == name ? all[0] : nullptr;
}

const Statement* Body::origin(std::string_view name) const {
  constexpr int most_copies = 16;
  const Statement* writer = only_writer(name);
  for (int i = 0; i < most_copies && writer && writer->is("mov") && writer->operands.size() == 2 &&
                  only_writer(writer->operands[1]);
       ++i)
    writer = only_writer(writer->operands[1]);
  return writer;
}

/// The least set that has the results of every statement that `yields` a member, given the set.
std::set<std::string_view> Body::spread(const auto& yields) const {
  std::set<std::string_view> found;
  for (std::size_t before = ~std::size_t{0}; std::exchange(before, found.size()) != found.size();) {
    for (const Statement& one : code_) {
      if (!one.has_result() || !yields(one, found)) continue;
      for (const std::string_view name : names_in(one.operands[0])) found.insert(name);
    }
  }
  return found;
}

std::set<std::string_view> Body::certain_variables(bool is_folded) const {
  // A load may give back a constant that was stored, so all memory counts as one more register.
  constexpr std::string_view memory = "memory ";
  std::set<std::string_view> unknown{memory};
  for (const auto& one : writers_) unknown.insert(one.first);
  const auto is_unknown = [&](std::string_view name) { return unknown.contains(name); };
  const auto yields_unknown = [&](const Statement& one) {
    if (one.is("ld"))
      return bits_of(one.type()) >= 32 && !one.has("const") &&
             (one.has("param") ? is_folded : one.has("nc") || is_unknown(memory));
    if (one.is("mov")) return one.operands.size() == 2 && is_unknown(one.operands[1]);
    // With infinities and NaNs about, not even a product with zero is known. An integer has none of
    // those.
    const bool is_of_floats = is_among(one.type(), "f32 f64") &&
                              (!one.is("cvt") || !one.has("s8 s16 s32 s64 u8 u16 u32 u64"));
    return is_of_floats &&
           one.is("add sub mul fma neg abs cvt div rcp sqrt rsqrt sin cos lg2 ex2 tanh") &&
           (std::ranges::any_of(inputs_of(one), is_unknown) ||
            (one.has("approx") && !inputs_of(one).empty()));
  };
  const auto stores_unknown = [&](const Statement& one) {
    const std::vector<std::string_view> values = names_in(one.operands.back());
    return values.size() == split(one.operands.back(), ',').size() &&
           std::ranges::all_of(values, is_unknown);
  };
  for (std::size_t before = 0; std::exchange(before, unknown.size()) != unknown.size();) {
    for (const Statement& one : code_) {
      if (one.is("st") && !one.operands.empty() && !stores_unknown(one)) unknown.erase(memory);
      if (!one.has_result() || yields_unknown(one)) continue;
      for (const std::string_view name : names_in(one.operands[0])) unknown.erase(name);
    }
  }
  return unknown;
}

std::set<std::string_view> Body::possibly_bounded() const {
  return spread([](const Statement& one, const std::set<std::string_view>& found) {
    const auto is_found = [&](std::string_view name) { return found.contains(name); };
    // An array may move to registers, and arithmetic with 1 or 0 may go.
    return has_known_bounds(one) || (one.is("ld") && one.has("local")) ||
           (one.is("mov selp neg add sub mul div fma cvt") &&
            std::ranges::any_of(inputs_of(one), is_found));
  });
}

std::set<std::string_view> Body::possible_reciprocals() const {
  return spread([](const Statement& one, const std::set<std::string_view>& found) {
    return takes_reciprocal(one)
               ? one.is("rcp") || names_in(one.operands.at(1)).empty()
               : one.is("mov neg abs selp") && std::ranges::any_of(inputs_of(one), [&](auto name) {
                   return found.contains(name);
                 });
  });
}

std::set<std::string_view> Body::possible_variables() const {
  return spread([&](const Statement& one, const std::set<std::string_view>& varying) {
    return one.is("ld ldu atom") || std::ranges::any_of(inputs_of(one), [&](std::string_view name) {
             return varying.contains(name) || writers(name).empty();
           });
  });
}

}  // namespace cukiln::detail
