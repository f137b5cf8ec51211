#pragma once

#include <cukiln/variant.hpp>

#include "launch/function.hpp"
#include "launch/plan.hpp"
#include "support/work_queue.hpp"
#include "variant/learner.hpp"
#include "variant/race.hpp"

#include <bit>
#include <optional>

#include <stop_token>

namespace cukiln::detail {

/// Where the variants of one kernel in one context come from. Thread-safe.
class VariantSource {
public:
  enum class Urgency { only_if_cached, background, now };
  struct Code {
    std::shared_ptr<const Artifact> artifact;
    Resource module;
  };

  virtual ~VariantSource() = default;
  /// Gives it the kernel's symbol and instance.
  virtual void name(Folding& folding) const = 0;
  /// Those of the kernel that earlier runs used, the latest first.
  virtual std::vector<Folding> known() = 0;
  virtual void remember(const Folding& folding) = 0;
  /// Loaded into the context, which must be current, and sharing the module's variables.
  /// Throws Error, which says why there is none.
  virtual Code load(const Folding& folding, Urgency urgency, const std::stop_token& stop) = 0;
  /// Of that context.
  [[nodiscard]] virtual const Resource& anchor() const = 0;
};

/// The variants of one kernel in one context. Thread-safe.
class Variants {
public:
  /// Of baked ones, and again of the others. Those that failed count too, which bounds the
  /// compiles.
  static constexpr std::size_t limit = 32;

  /// With `background`, it also makes variants unasked. `plain` and `kernel` must outlive it.
  Variants(Function& plain, const KernelRecord& kernel, std::unique_ptr<VariantSource> source,
           std::shared_ptr<WorkQueue> background);
  ~Variants();
  Variants(const Variants&) = delete;
  Variants& operator=(const Variants&) = delete;

  /// Runs the variant that fits, or else the plain kernel. Only a launch with a new baked value, or
  /// the very first, takes a lock or allocates. `params` has room for one more.
  void launch(const Plan& plan, const Function::Shape& shape, const LaunchConfig& config,
              void** params) {
    params[plan.steps.size()] = const_cast<unsigned*>(&shape.block.x);
    Entry* entry = find(plan.baked_id, params);
    if (!entry) entry = miss(plan, params);
    if (!entry || !entry->function || is_set_aside(*entry))
      return plain_.launch(shape, config, params);
    entry->function->make_room(config);
    if (entry->race && entry->race->is_open()) [[unlikely]]
      return race(*entry, shape, config, params);
    run(*entry, shape, config, params);
  }

  [[nodiscard]] std::vector<VariantInfo> info() const;

private:
  static constexpr std::uint64_t first_review = 256;

  using Urgency = VariantSource::Urgency;
  struct Entry {
    Entry(const KernelRecord& kernel, Folding its, std::uint64_t id)
        : baked_id(id), guard(kernel, its), folding(std::move(its)) {}

    std::uint64_t baked_id;
    Guard guard;
    std::atomic<Entry*> next = nullptr;
    std::atomic<std::uint64_t> launches = 0;
    /// Fewer of its blocks can run at once than of the plain kernel.
    bool holds_fewer = false;
    /// It is from an earlier run, and tells nothing of this one.
    bool is_inherited = false;
    Folding folding;
    std::string problem;
    VariantSource::Code code;
    std::optional<Function> function;
    /// Null for one that was asked for.
    std::unique_ptr<Race> race;
  };

  /// A list in which those that know most come first.
  struct Kind {
    std::atomic<Entry*> first = nullptr;
    std::atomic<std::size_t> count = 0;
    std::atomic<bool> has_warned_of_limit = false;
  };

  [[nodiscard]] Entry* find(std::uint64_t baked_id, void* const* values) const {
    Entry* entry = kind(baked_id).first.load(std::memory_order_acquire);
    while (entry && (entry->baked_id != baked_id || !entry->guard.passes(values)))
      entry = entry->next.load(std::memory_order_acquire);
    return entry;
  }
  [[nodiscard]] Kind& kind(std::uint64_t baked_id) const {
    return baked_id != 0 ? baked_ : learned_;
  }
  [[nodiscard]] bool is_set_aside(const Entry& entry) const {
    return (entry.holds_fewer && plain_.residency_matters()) ||
           (entry.race && entry.race->is_lost());
  }
  void run(Entry& entry, const Function::Shape& shape, const LaunchConfig& config, void** params) {
    const std::uint64_t count = entry.launches.fetch_add(1, std::memory_order_relaxed);
    // What varied while the program warmed up may have settled, so look again, ever more seldom.
    if (count >= first_review && count - std::bit_floor(count) < Learner::window) [[unlikely]]
      review(entry, params);
    entry.function.value().launch(shape, config, params);
  }
  void race(Entry& entry, const Function::Shape& shape, const LaunchConfig& config, void** params);
  void review(const Entry& entry, void* const* values);
  Entry* miss(const Plan& plan, void* const* values);
  Entry* bake(const Plan& plan, void* const* values);
  Entry* inherit(void* const* values);
  void learn(const std::stop_token& stop);
  std::unique_ptr<Entry> make(Folding folding, std::uint64_t baked_id, Urgency urgency,
                              const std::stop_token& stop = {});
  void check_fitness(Entry& entry) const;
  Entry* publish(std::unique_ptr<Entry> entry);
  bool is_full(Kind& kind) const;

  Function& plain_;
  const KernelRecord& kernel_;
  const std::unique_ptr<VariantSource> source_;
  const std::shared_ptr<WorkQueue> background_;
  WorkQueue::Id learning_ = 0;
  std::stop_source stop_learning_;
  mutable Kind baked_;
  mutable Kind learned_;
  /// Of both kinds, the oldest first.
  std::array<std::unique_ptr<Entry>, 2 * limit> entries_;
  std::atomic<std::size_t> count_ = 0;
  std::atomic<bool> has_inherited_ = false;

  std::optional<Learner> learner_;
  /// Only the background thread uses them.
  bool has_given_up_ = false;
  int failures_ = 0;

  /// Held while a baked variant compiles.
  std::mutex bake_mutex_;
  /// Never held during a compile.
  std::mutex mutex_;
  /// From earlier runs, for the background thread to load, each with whether a launch has fitted
  /// it.
  std::vector<std::pair<Folding, bool>> inherited_;
};

}  // namespace cukiln::detail
