// A variant is made of its module's artifact, in steps that are each cached under what they start
// from.

#include "pipeline/pipeline.hpp"
#include "support/archive.hpp"
#include "support/elf.hpp"

namespace cukiln::detail {

Hash history_key(const Recipe& recipe) {
  const Job& job = recipe.job;
  if (job.main.is_in_memory()) return hash_of(recipe.file(), job.source, job.settings);
  // Not of the file's text, so that a bundle can pack what was used before an edit.
  std::error_code error;
  const std::string path = std::filesystem::canonical(job.main.path(), error);
  return hash_of(error ? recipe.file() : path, job.settings);
}

std::vector<const BundledBuild*> bundled_variants(const Recipe& recipe, const Artifact& plain) {
  std::vector<const BundledBuild*> found;
  if (!recipe.bundled) return found;
  std::string image;
  for (const BundledBuild& build : recipe.bundled->file->builds) {
    if (build.variant_of.empty()) continue;
    if (image.empty()) image = hash_bytes(plain.image).hex();
    if (build.variant_of == image) found.push_back(&build);
  }
  return found;
}

std::shared_ptr<const Artifact> Pipeline::variant(const Recipe& recipe, const Artifact& plain,
                                                  const Folding& folding, const VariantForm& form) {
  using Step = VariantTask::Step;
  if (debug_info_ != DebugInfo::none)
    throw Error("CUKILN_DEBUG_INFO asks for a table of lines, which no variant has");
  for (const BundledBuild* build : bundled_variants(recipe, plain)) {
    if (build->folding == folding && build->form == form)
      return {recipe.bundled.value().bundle, &build->artifact};
  }
  if (recipe.is_image()) throw Error("its file is ready-made");
  if (is_elf(plain.image) && plain.assembly.empty()) {
    throw Error(recipe.job.settings.has(&CompileOptions::lto) ? "it is optimised when it is linked"
                : recipe.bundled
                    ? "its bundle has no PTX of it. Pack it again, and not for a debugger"
                    : "it is built for a debugger");
  }
  const auto kernel = std::ranges::find(plain.kernels, folding.symbol, &KernelRecord::symbol);
  if (kernel == plain.kernels.end()) throw Error("its module has no such kernel");

  Job job{.toolchain = toolchain_.get(plain.arch),
          .main = recipe.job.main,
          .settings = recipe.job.settings,
          .arch = plain.arch,
          .is_background = recipe.job.is_background,
          .stop = recipe.job.stop};
  const Hash common = hash_of(hash_bytes(plain.image), *kernel, plain.variables, plain.shared,
                              job.settings, job.toolchain.identity, worker_identity());
  const auto key_of_step = [&](Step step) {
    const bool is_folded = form.folds && step != Step::pin;
    return CacheKey{"variant:" + job.main.path(),
                    {{hash_of(common, step, is_folded ? folding.values : std::vector<KnownBits>(),
                              step == Step::assemble ? form : VariantForm()),
                      "it is a step towards a variant of " + kernel->name}},
                    {""}};
  };
  if (Lookup lookup = cache().find(key_of_step(Step::assemble)); lookup.found)
    return lookup.found->artifact;

  auto made = std::make_shared<const Artifact>(Artifact{.arch = plain.arch,
                                                        .image = plain.image,
                                                        .kernels = {*kernel},
                                                        .variables = plain.variables,
                                                        .shared = plain.shared,
                                                        .assembly = plain.assembly});
  for (const Step step : {Step::pin, Step::fold, Step::assemble}) {
    if (step == Step::fold && !form.folds) continue;
    job.task = VariantTask{step, *made, folding, form};
    made = producer_
               .produce(job, key_of_step(step),
                        recipe.rebuild == Rebuild::never ? Rebuild::never : Rebuild::if_changed)
               .result.artifact;
  }
  return made;
}

}  // namespace cukiln::detail
