#include "options/gencode.hpp"

#include "model/target.hpp"

#include <algorithm>
#include <functional>
#include <set>

namespace cukiln::detail {
namespace {

/// The names such as "sm_90" in `text`, whatever brackets and quotes are around them.
std::vector<std::string> targets_in(std::string text) {
  std::ranges::replace_if(text, std::not_fn(is_name_char), ' ');
  std::vector<std::string> names = tool_words(text);
  std::erase_if(names, [](const std::string& name) { return !contains(name, "_"); });
  return names;
}

/// The part of a -gencode that starts with `key`, up to where `other` starts.
std::string gencode_part(const std::string& text, std::string_view key, std::string_view other) {
  const std::string rest = text.substr(std::min(text.find(key), text.size()));
  return rest.substr(0, rest.find(other));
}

}  // namespace

std::vector<std::string> generated_targets(const std::vector<Flag>& flags,
                                           std::vector<std::string>& warnings) {
  std::string last_arch;
  for (const Flag& flag : flags) {
    if (flag.name == "--gpu-architecture") last_arch = flag.value;
  }
  std::set<std::string> targets;
  for (const auto& [name, value] : flags) {
    const bool is_pair = name == "--generate-code";
    if (!is_pair && name != "--gpu-code") continue;
    const auto from = targets_in(is_pair ? gencode_part(value, "arch=", "code=") : last_arch);
    const auto codes = targets_in(
        is_pair && contains(value, "code=") ? gencode_part(value, "code=", "arch=") : value);
    if (codes.empty())
      warnings.push_back(without_effect(fmt::format("{} {}", name, value), "it names no target"));
    for (std::string code : codes) {
      const Target arch(from.empty() ? code : from[0]);
      if (arch.suffix && !Target(code).suffix) code += arch.suffix;
      if (Target(code).number != arch.number || Target(code).suffix != arch.suffix) {
        warnings.push_back(fmt::format(
            "the flag {} {} is honoured in part: NVRTC compiles for {} directly, so __CUDA_ARCH__ "
            "and its kin are not those of {}",
            name, value, code, from.at(0)));
      }
      targets.insert(std::move(code));
    }
  }
  return {targets.begin(), targets.end()};
}

std::string fitting_target(const std::string& wanted, const std::vector<std::string>& generated) {
  const Target target(wanted);
  if (std::ranges::count(generated, native_with_features) != 0)
    return !target.suffix && target.has_own_features() ? wanted + 'a' : wanted;
  // As the driver chooses: code of the right kind, the newest, and then the most specific.
  const auto rank = [&](const std::string& name) {
    const Target code(name);
    const bool in_family = code.suffix != 'a' && code.is_kin(target);
    const bool fits = code.number == target.number || (in_family && code.number < target.number);
    return std::tuple(fits, code.is_ptx == target.is_ptx, code.number, code.suffix == 'a',
                      code.suffix == 'f');
  };
  const auto best = std::ranges::max_element(generated, {}, rank);
  if (target.suffix || best == generated.end() || !std::get<0>(rank(*best)) ||
      !Target(*best).suffix)
    return wanted;
  return wanted.substr(0, wanted.find('_')) + best->substr(best->find('_'));
}

}  // namespace cukiln::detail
