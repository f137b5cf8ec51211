#include "cc/device/builds.hpp"

#include "model/target.hpp"
#include "model/type_name.hpp"
#include "support/elf.hpp"
#include "support/limits.hpp"

namespace cukiln::detail {
namespace {

/// The runtime finds what the host uses by its symbol alone, so a private one must have no
/// namesake.
void refuse_namesakes(const LinkTask& task) {
  for (const auto& [file, own, is_ready_made] : task.objects) {
    for (const auto& [expression, symbol] : own.instances) {
      if (own.defined.contains(symbol)) continue;
      for (const LinkTask::Object& other : task.objects) {
        const Artifact& its = other.artifact;
        if (&its == &own ||
            (std::ranges::count(its.kernels, symbol, &KernelRecord::symbol) == 0 &&
             std::ranges::count(its.variables, symbol, &VariableRecord::symbol) == 0))
          continue;
        throw CompileError(
            fmt::format("{} and {} each have a {} of their own: put it into an unnamed namespace",
                        file, other.file, parse_symbol(symbol).name));
      }
    }
  }
}

}  // namespace

Recipe unit_recipe(const UnitRecord& unit, const std::string& arch) {
  Recipe recipe{.job = unit.job};
  recipe.job.arch = arch;
  return recipe;
}

std::vector<Product> build_for_targets(Pipeline& pipeline, const Recipe& recipe,
                                       const std::vector<std::string>& targets) {
  const auto build = [&](const std::string& arch) {
    Recipe own = recipe;
    own.job.arch = arch;
    return pipeline.build(own);
  };
  const auto cubin_of = [&](const std::string& arch) {
    return std::ranges::find(targets, replace_all(arch, "compute_", "sm_"));
  };
  const auto is_by_product = [&](const std::string& arch) {
    return Target(arch).is_ptx && cubin_of(arch) != targets.end() &&
           !recipe.job.settings.relocatable;
  };
  std::map<std::string, std::shared_future<Product>> pending;
  for (const std::string& arch : targets) {
    if (!is_by_product(arch)) pending[arch] = in_background([&] { return build(arch); });
  }
  std::vector<Product> products;
  for (const std::string& arch : targets) {
    Product product = pending.at(is_by_product(arch) ? *cubin_of(arch) : arch).get();
    // A cubin keeps the PTX that it was made of, unless it is for a debugger.
    if (is_by_product(arch) && !product.result.artifact->assembly.empty()) {
      Artifact ptx = *product.result.artifact;
      ptx.arch = arch;
      ptx.image = std::exchange(ptx.assembly, {}).front().ptx;
      product.result.artifact = std::make_shared<const Artifact>(std::move(ptx));
    } else if (is_by_product(arch)) {
      product = build(arch);
    }
    products.push_back(std::move(product));
  }
  return products;
}

const Artifact* build_to_link(const ImageRecord& object, const std::string& arch) {
  const Target wanted(arch);
  const Artifact* best = nullptr;
  for (const Artifact& build : object.builds) {
    const Target own(build.arch);
    if (build.arch == arch) return &build;
    if (own.is_ptx == wanted.is_ptx && own.number <= wanted.number && !own.suffix &&
        (own.is_ptx || own.is_kin(wanted)))
      best = &build;
  }
  return best;
}

Artifact link_objects(Pipeline& pipeline, const std::vector<ImageRecord>& objects,
                      const std::string& arch) {
  LinkTask task;
  for (const ImageRecord& object : objects) {
    const std::string& file = object.units.at(0).job.main.name();
    const Artifact* const build = build_to_link(object, arch);
    if (!build) throw CompileError(fmt::format("{} was not compiled for {}", file, arch));
    task.objects.push_back({file, *build});
  }
  refuse_namesakes(task);
  task.objects.at(0).artifact.arch = arch;
  return *pipeline.link(unit_recipe(objects.at(0).units.at(0), arch), std::move(task))
              .result.artifact;
}

}  // namespace cukiln::detail
