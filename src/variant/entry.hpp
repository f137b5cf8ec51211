#pragma once

#include <cukiln/variant.hpp>

#include "variant/entrants.hpp"
#include "variant/guard.hpp"
#include "variant/race.hpp"

#include <atomic>

namespace cukiln::detail {

/// What is done for the launches that fit one Folding. Its owner's lock guards all that is not
/// atomic.
struct VariantEntry {
  using Stage = VariantInfo::Stage;
  struct Loaded {
    Loaded(const BuiltForm& built, const KernelRecord& kernel, VariantSource& source,
           const Function& plain, const Dim3& block);

    LoadedVariant variant;
    /// Fewer of its blocks can run at once than of the plain kernel.
    bool holds_fewer;
  };

  /// Throws CorruptData unless the record is one for such a kernel.
  VariantEntry(const KernelRecord& kernel, VariantRecord its, std::uint64_t id);

  [[nodiscard]] bool is_met() const { return fits.load(std::memory_order_relaxed) != 0; }
  /// With what the race has come to.
  [[nodiscard]] VariantRecord record_now() const;
  /// Ends the race if it has a result.
  void judge();

  /// Plan::baked_id, or 0 for one that was not asked for.
  const std::uint64_t baked_id;
  const Guard guard;
  std::atomic<VariantEntry*> next = nullptr;
  std::atomic<Stage> stage = Stage::compiling;
  /// Null while the plain kernel runs.
  std::atomic<Loaded*> winner = nullptr;
  std::atomic<std::uint64_t> launches = 0;
  /// The launches that have fitted it, whatever ran. Threads may lose each other's counts.
  std::atomic<std::uint64_t> fits = 0;

  VariantRecord record;
  /// The record's problem may be gone in the next run, so it is not saved.
  bool is_problem_passing = false;
  /// What waits to be loaded.
  std::vector<BuiltForm> built;
  /// For each of the race's entrants. Null for the plain kernel, and for those that have lost
  /// before.
  std::vector<std::unique_ptr<Loaded>> loaded;
  std::optional<Race> race;
};

/// As far as a record tells: with no launches, and at the stage that a run would start it in.
VariantInfo describe_variant(const VariantRecord& record);

}  // namespace cukiln::detail
