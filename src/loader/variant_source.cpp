#include "loader/variant_source.hpp"

#include "loader/sharing.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

class GenerationVariants final : public VariantSource {
public:
  GenerationVariants(Generation& generation, const Generation::Loaded& loaded,
                     const KernelRecord& plain)
      : generation_(generation), loaded_(loaded), plain_(plain), piece_(generation.here()) {}

  void name(Folding& folding) const override {
    folding.symbol = plain_.symbol;
    for (const auto& [expression, symbol] : loaded_.artifact->instances) {
      if (symbol == plain_.symbol) folding.instance = expression;
    }
  }

  std::vector<Folding> known() override {
    std::vector<Folding> all =
        generation_.pipeline().known_variants(generation_.recipe_for(piece_));
    std::erase_if(all, [&](const Folding& one) { return one.symbol != plain_.symbol; });
    for (Folding& one : all) name(one);
    return all;
  }

  void remember(const Folding& folding) override {
    generation_.pipeline().remember_variant(generation_.recipe_for(piece_), folding);
  }

  Code load(const Folding& folding, Urgency urgency, const std::stop_token& stop) override {
    Recipe recipe = variant_recipe(generation_.recipe_for(piece_), *loaded_.artifact, folding);
    if (urgency == Urgency::only_if_cached) recipe.rebuild = Rebuild::never;
    recipe.job.is_background = urgency == Urgency::background;
    recipe.job.stop = stop;
    const auto artifact = generation_.build(recipe)->result.artifact;
    if (artifact->arch != loaded_.artifact->arch || artifact->kernels.size() != 1 ||
        artifact->kernels[0].params != plain_.params)
      throw Error(fmt::format("it has no variant for {}", loaded_.artifact->arch));
    require_statics(*artifact, plain_, *loaded_.artifact);
    return {artifact, generation_.load_beside(*artifact)};
  }

  [[nodiscard]] const Resource& anchor() const override { return loaded_.module; }

private:
  Generation& generation_;
  const Generation::Loaded& loaded_;
  const KernelRecord& plain_;
  const Generation::BuildKey piece_;
};

}  // namespace

std::unique_ptr<VariantSource> variant_source(Generation& generation,
                                              const Generation::Loaded& loaded,
                                              const KernelRecord& plain) {
  return std::make_unique<GenerationVariants>(generation, loaded, plain);
}

}  // namespace cukiln::detail
