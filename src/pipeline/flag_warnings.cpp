#include "pipeline/flag_warnings.hpp"

#include "model/target.hpp"
#include "options/flags.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

void warn_of_ptxas_flags(const Job& job, const std::string& arch,
                         std::vector<std::string>& warnings) {
  constexpr std::string_view to_ptxas = "--ptxas-options=";
  std::vector<std::string> lost;
  for (const std::string& flag : job.settings.flags) {
    if (flag.starts_with(to_ptxas)) lost.push_back("-Xptxas " + flag.substr(to_ptxas.size()));
    if (flag.ends_with("-device-stack-protector=true")) lost.push_back(flag);
  }
  if (lost.empty() || !Target(arch).is_ptx) return;
  warnings.push_back(
      without_effect(join(lost, " "),
                     fmt::format("{} gives PTX, which the driver assembles in its own way", arch)));
}

void warn_of_other_target(const Job& job, const std::string& arch,
                          std::vector<std::string>& warnings) {
  const auto is_built = [&](const std::string& name) {
    if (name == native_with_features) return true;
    return Target(name).number == Target(arch).number && Target(name).suffix == Target(arch).suffix;
  };
  if (job.generated.empty() || std::ranges::any_of(job.generated, is_built)) return;
  warnings.push_back(
      fmt::format("-gencode names {}, but the code is for {}, and __CUDA_ARCH__ and its kin say so",
                  join(job.generated, ", "), arch));
}

}  // namespace

void add_flag_warnings(const Recipe& recipe, Product& product) {
  // The module's own build has given them.
  if (!recipe.job.expression().empty()) return;
  std::vector<std::string> warnings = recipe.warnings;
  if (!recipe.is_image()) {
    warn_of_ptxas_flags(recipe.job, product.result.artifact->arch, warnings);
    warn_of_other_target(recipe.job, product.result.artifact->arch, warnings);
  } else if (!recipe.link.empty()) {
    warnings.push_back(fmt::format(
        "{} is ready-made, so nothing is linked with it: load a source, and link this with that",
        recipe.file()));
  }
  std::string lines;
  for (const std::string& warning : warnings) lines += fmt::format("warning: {}\n", warning);
  product.add_to_log(lines);
}

}  // namespace cukiln::detail
