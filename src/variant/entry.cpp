#include "variant/entry.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

VariantEntry::Loaded::Loaded(const BuiltForm& built, const KernelRecord& kernel,
                             VariantSource& source, const Function& plain, const Dim3& block)
    : variant(*built.code, kernel,
              [&](const std::string& symbol) { return source.address_of_variable(symbol); }) {
  if (const std::string obstacle = variant.obstacle(plain, block); !obstacle.empty())
    throw Error(obstacle);
  holds_fewer = variant.function().blocks_per_multiprocessor(block, 0) <
                plain.blocks_per_multiprocessor(block, 0);
}

VariantEntry::VariantEntry(const KernelRecord& kernel, VariantRecord its, std::uint64_t id)
    : baked_id(id), guard(kernel, its.folding), record(std::move(its)) {
  record.facts = describe_folding(kernel, record.folding);
  if (record.race.entrants.size() == 1) record.race = {};
}

VariantRecord VariantEntry::record_now() const {
  VariantRecord now = record;
  if (race) now.race = race->record();
  return now;
}

void VariantEntry::judge() {
  if (const auto result = stage == Stage::racing ? race.value().result() : std::nullopt) {
    winner = loaded.at(result->winner).get();
    stage = Stage::settled;
  }
}

VariantInfo describe_variant(const VariantRecord& record) {
  using Stage = VariantInfo::Stage;
  VariantInfo info{
      .folded = record.facts, .baked = record.folding.requested, .failure = record.problem};
  if (info.baked || !info.failure.empty()) return info;
  const bool is_built = record.race.entrants.size() > 1;
  const auto result = is_built ? Race(record.race).result() : std::nullopt;
  if (!result) {
    info.stage = is_built ? Stage::racing : Stage::compiling;
    info.failure = is_built ? "it is still being timed" : "it is not compiled yet";
  } else if (result->winner == Race::plain) {
    info.failure = fmt::format(
        "no variant was clearly faster: the best ran at {:.2f} times its speed", result->speedup);
  } else {
    const VariantForm& form = record.race.entrants[result->winner].form;
    if (!form.folds) info.folded.clear();
    info.speedup = result->speedup;
    info.register_limit = form.registers;
  }
  return info;
}

}  // namespace cukiln::detail
