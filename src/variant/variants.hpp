#pragma once

#include "driver/lull.hpp"
#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "launch/plan.hpp"
#include "support/work_queue.hpp"
#include "variant/entry.hpp"
#include "variant/learner.hpp"
#include "variant/stopwatch.hpp"
#include "variant/usage.hpp"

#include <bit>
#include <mutex>

namespace cukiln::detail {

/// The variants of one kernel in one context. Thread-safe. variants.cpp has what launches do, and
/// upkeep.cpp what is done in the background and in lulls.
class Variants {
public:
  /// Of baked ones, and again of the others. Those that failed count too, which bounds the
  /// compiles.
  static constexpr std::size_t limit = 32;

  /// With `background`, it also makes variants unasked, and takes up those of earlier runs for the
  /// next lull. The other three must outlive it.
  Variants(Function& plain, const KernelRecord& kernel, VariantSource& source,
           std::shared_ptr<WorkQueue> background);
  ~Variants();
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;

  /// Whether a launch with nothing baked may go straight to the plain kernel, as most of a short
  /// kernel's do. It is then counted.
  [[nodiscard]] bool lets_pass() {
    return !learned_.first.load(std::memory_order_relaxed) &&
           !wants_samples_.load(std::memory_order_relaxed) &&
           usage_.count_if_untimed(Learner::window);
  }
  /// Runs the variant that fits, or else the plain kernel. Only a launch with a new baked value
  /// waits for a lock, or allocates. `params` has room for one more.
  void launch(const Plan& plan, const Function::Shape& shape, const LaunchConfig& config,
              void** params) {
    params[plan.steps.size()] = const_cast<unsigned*>(&shape.block.x);
    Entry* entry = find(plan.baked_id, params);
    if (plan.baked_id != 0) return run(entry ? entry : bake(plan, params), shape, config, params);
    watch(entry, params);
    if (is_timing_ && (usage_.count() || (entry && entry->stage.load(std::memory_order_relaxed) ==
                                                       Stage::racing))) [[unlikely]]
      return run_timed(entry, shape, config, params);
    run(entry, shape, config, params);
  }

  [[nodiscard]] std::vector<VariantInfo> info() const;

private:
  using Entry = VariantEntry;
  using Stage = VariantInfo::Stage;
  using Urgency = VariantSource::Urgency;

  /// A list in which those that know most come first.
  struct Kind {
    std::atomic<Entry*> first = nullptr;
    std::atomic<std::size_t> count = 0;
  };

  [[nodiscard]] Kind& kind(std::uint64_t baked_id) const {
    return baked_id != 0 ? baked_ : learned_;
  }
  /// The first that fits and has a variant to run, or else the first that fits.
  [[nodiscard]] Entry* find(std::uint64_t baked_id, void* const* values) const {
    Entry* idle = nullptr;
    for (Entry* entry = kind(baked_id).first.load(std::memory_order_acquire); entry;
         entry = entry->next.load(std::memory_order_acquire)) {
      if (entry->baked_id != baked_id || !entry->guard.passes(values)) continue;
      if ((baked_id == 0 && !entry->is_met()) || entry->winner.load(std::memory_order_relaxed) ||
          entry->stage == Stage::racing)
        return entry;
      if (!idle) idle = entry;
    }
    return idle;
  }
  [[nodiscard]] bool is_set_aside(const Entry::Loaded& loaded) const {
    return loaded.holds_fewer && (plain_.residency_matters() || kernel_.has(Habit::polls_memory));
  }
  void run(Entry* entry, const Function::Shape& shape, const LaunchConfig& config, void** params) {
    Entry::Loaded* const winner = entry ? entry->winner.load(std::memory_order_acquire) : nullptr;
    if (!winner || !run_variant(*entry, *winner, shape, config, params))
      plain_.launch(shape, config, params);
  }
  /// False if it does not suit this launch.
  bool run_variant(Entry& entry, Entry::Loaded& loaded, const Function::Shape& shape,
                   const LaunchConfig& config, void** params);
  void run_timed(Entry* entry, const Function::Shape& shape, const LaunchConfig& config,
                 void** params);
  void watch(Entry* entry, void* const* values) {
    constexpr std::uint64_t first_review = 256;
    if (entry) {
      const std::uint64_t count = entry->fits.load(std::memory_order_relaxed);
      entry->fits.store(count + 1, std::memory_order_relaxed);
      if (count == 0 && entry->stage == Stage::compiling) background_->wake();
      // What varied while the program warmed up may have settled, so look again, ever more seldom.
      if (count < first_review || count - std::bit_floor(count) >= Learner::window) return;
    }
    if (learner_ && learner_->sample(values) && wants_samples_) background_->wake();
  }
  void collect();
  Entry* bake(const Plan& plan, void* const* values);
  Entry* publish(std::unique_ptr<Entry> entry);
  bool is_full_of_baked();
  [[nodiscard]] std::span<const std::unique_ptr<Entry>> entries() const {
    return std::span(entries_).first(count_);
  }

  void inherit();
  void work(const std::stop_token& stop);
  void learn();
  void compile(Entry& entry, const std::stop_token& stop);
  void load(Entry& entry);
  void save();
  /// These need the lock.
  [[nodiscard]] double seconds() const { return history_.seconds + usage_.seconds(); }
  [[nodiscard]] double launch_seconds() const {
    return usage_.seconds() > 0 ? usage_.launch_seconds() : history_.launch_seconds;
  }
  /// How many more variants its time on the GPU pays for.
  [[nodiscard]] std::size_t earned() const;

  /// lets_pass() reads these three, which therefore share a line of the processor's cache.
  alignas(64) mutable Kind learned_;
  std::atomic<bool> wants_samples_ = false;
  Usage usage_;

  Function& plain_;
  const KernelRecord& kernel_;
  VariantSource& source_;
  const std::shared_ptr<WorkQueue> background_;
  const bool is_timing_;
  /// Keeps the context known.
  const Resource anchor_;
  const int process_;
  mutable Kind baked_;
  /// Of both kinds, the oldest first.
  std::array<std::unique_ptr<Entry>, 2 * limit> entries_;
  std::atomic<std::size_t> count_ = 0;
  std::optional<Learner> learner_;
  std::atomic<bool> has_warned_of_limit_ = false;

  /// Held while a baked variant compiles.
  std::mutex bake_mutex_;
  /// Never held during a compile or a load. A launch that finds it taken goes untimed.
  mutable std::mutex mutex_;
  /// As earlier runs left it, without its variants.
  KernelHistory history_;
  Stopwatch stopwatch_;
  double saved_seconds_ = 0;
  bool has_news_ = false;

  std::stop_source stop_;
  WorkQueue::Id work_ = 0;
  /// Last, since it uses the rest until it is destroyed.
  std::optional<LullTask> loading_;
};

}  // namespace cukiln::detail
