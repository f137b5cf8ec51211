#include "worker/unit/probes.hpp"

#include "model/type_name.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

/// Reads "__t<TYPE, LAYOUT>" or "__t<TYPE, LAYOUT, INNER>".
std::optional<DeviceTypeInfo> read_type(std::string_view text) {
  DeviceTypeInfo levels;
  while (true) {
    const auto parts = split_list(bracketed_tail(text));
    if (parts.size() < 2) return std::nullopt;
    const std::uint64_t layout = leading_number(parts[1]);
    TypeLevel& level = levels.emplace_back(classify_type(parts[0]));
    level.is_const = (layout & 1) != 0;
    level.align = (layout >> 1) & 0x7fff;
    level.size = layout >> 16;
    if (parts.size() == 2) return levels;
    // The name of a pointer or reference to an array or function does not end in its mark.
    if (level.kind == TypeKind::value) {
      level.kind = contains(level.name, "(&)") ? TypeKind::reference : TypeKind::pointer;
    }
    text = parts[2];
  }
}

}  // namespace

std::string probe_parameters(std::string_view function) {
  return fmt::format("__ck::__parameters<{}>::__type", function);
}

std::string probe_parameter(std::string_view function, std::size_t index) {
  return fmt::format("__ck::__at<{}, {}>::__type", index, probe_parameters(function));
}

std::string probe_variable(std::string_view name, bool may_be_managed) {
  if (may_be_managed)
    return fmt::format("__ck::__variable<__ck::__object<decltype((::{}))>::__type>::__type", name);
  return fmt::format("__ck::__variable<decltype(::{})>::__type", name);
}

std::string probe_constness(std::string_view name) {
  return fmt::format(
      "__ck::__variable<__ck::__plain<__ck::__object<decltype((::{}))>::__type>::__type>::__type",
      name);
}

std::string probe_constant(std::string_view expression) {
  return fmt::format(
      "__ck::__c<__ck::__floating(({0})), __ck::__negative(({0})), __ck::__bits(({0}))>",
      expression);
}

Constant read_constant(const std::string& lowered) {
  const std::string name = demangle(lowered).value_or("()");
  const auto parts = split_list(
      bracketed_tail(trim(bracketed_tail(std::string_view(name).substr(0, name.size() - 2)))));
  if (parts.size() != 3) return {};
  return {parts[0] == "1"   ? TypeKind::floating
          : parts[1] == "1" ? TypeKind::signed_integer
                            : TypeKind::unsigned_integer,
          leading_number(parts[2])};
}

std::string slot_expression(std::size_t slot) {
  return fmt::format("__ck::__show<__ck_slot<{}>::__type>", slot);
}

std::string fill_slots(const std::vector<std::string>& probes) {
  std::string text;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const auto lines = split(probes[i], '\n');
    for (std::size_t line = 0; line + 1 < lines.size(); ++line)
      text += fmt::format("{}\n#line {}\n", lines[line], i + 1);
    if (!probes[i].empty()) {
      text += fmt::format("template <> struct __ck_slot<{}> {{ using __type = {}; }};", i,
                          lines.back());
    }
    text += '\n';
  }
  return text;
}

std::optional<std::vector<DeviceTypeInfo>> read_slot(const std::string& lowered) {
  const auto name = demangle(lowered);
  if (!name || !name->ends_with("()")) return std::nullopt;
  const auto list = trim(bracketed_tail(std::string_view(*name).substr(0, name->size() - 2)));
  if (!list.starts_with("__ck::__l<")) return std::nullopt;
  std::vector<DeviceTypeInfo> types;
  for (const std::string_view item : split_list(bracketed_tail(list))) {
    auto type = read_type(item);
    if (!type) return std::nullopt;
    types.push_back(std::move(*type));
  }
  return types;
}

}  // namespace cukiln::detail
