#pragma once

#include "driver/context.hpp"
#include "launch/capture.hpp"
#include "support/grow_list.hpp"
#include "tune/memory/alignment_guard.hpp"
#include "tune/selection.hpp"

namespace cukiln::detail {

/// What all handles of one Tuner share. A launch of a settled problem takes no lock here.
class TunerState {
public:
  TunerState(LoaderParts loader, tuning::TuningSpec::File file, std::string_view kernel,
             TuneOptions options)
      : spec_(std::move(loader), std::move(file), kernel, std::move(options)) {}

  /// A candidate that is ready to launch in one context.
  struct Winner {
    Candidate candidate;
    Module module;
    Kernel kernel;
    std::optional<int> block;
    KernelState& state;
    std::uint64_t context;
    /// The code that was checked.
    Generation& code;

    /// In its context.
    void launch(const LaunchConfig& config, const TunedArguments& all) const {
      if (captured_code) [[unlikely]]
        return Access::launch(kernel, config, all.types, all.slots, all.params);
      state.launch(config, all.types, all.slots, all.params, context);
    }
  };

  /// Null until launch_first() has settled it, and again after any module has been refreshed.
  [[nodiscard]] const Winner* find(const Problem& problem, const TunedArguments& arguments) const {
    const std::uint64_t context = launch_context();
    const std::uint64_t list = arguments.types.number.load(std::memory_order_relaxed);
    const std::uint64_t refreshes = refresh_count.load(std::memory_order_acquire);
    const Route* route = routes_[bucket_of(problem)].find([&](const Route& known) {
      return known.list == list && known.context == context &&
             std::ranges::equal(known.problem, problem) &&
             known.settled->refreshes.load(std::memory_order_relaxed) == refreshes;
    });
    if (!route) return nullptr;
    if (route->guard.passes(arguments.slots)) [[likely]]
      return route->settled->winner;
    return route->settled->for_less_aligned.load(std::memory_order_acquire);
  }
  [[gnu::noinline]] void launch_first(const Problem& problem, const ConfigOf& config,
                                      const TunedArguments& arguments);
  std::vector<TuneResult> results();

private:
  struct Settled {
    Settled(const Problem& sizes, tuning::Selection made, const Winner* loaded, std::uint64_t now)
        : problem(sizes), selection(std::move(made)), winner(loaded), refreshes(now) {}

    Problem problem;
    tuning::Selection selection;
    const Winner* winner;
    /// The refresh_count at which its files were last seen to be unchanged.
    std::atomic<std::uint64_t> refreshes;
    std::atomic<const Winner*> for_less_aligned = nullptr;
    /// The lists of types that have a route to it.
    std::set<std::uint64_t> lists{};
  };
  struct Route {
    std::uint64_t context;
    std::uint64_t list;
    Problem problem;
    tuning::AlignmentGuard guard;
    const Settled* settled;
  };
  static constexpr unsigned bucket_bits = 8;

  static std::size_t bucket_of(const Problem& problem) {
    std::uint64_t hash = 0;
    for (const std::int64_t size : problem)
      hash = (hash + static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15;
    return hash >> (64 - bucket_bits);
  }
  [[nodiscard]] bool is_outdated(const Winner& winner) const;
  Settled& settle(const Problem& problem, const ConfigOf& config, const TunedArguments& arguments);
  tuning::Selection select(const Problem& problem, const ConfigOf& config,
                           const TunedArguments& arguments);
  /// The first of them that can be loaded.
  const Winner& load_first(const std::vector<Point>& points, TypeList& types);
  const Winner& load(const Point& point, TypeList& types);

  const tuning::TuningSpec spec_;
  std::array<GrowList<Route>, std::size_t{1} << bucket_bits> routes_;
  /// Held during a search, whose functions may ask for the results.
  std::recursive_mutex mutex_;
  /// Launches on other threads may still use one that was replaced, so all are kept.
  std::deque<Winner> winners_;
  std::deque<Settled> settled_;
  /// The places in `latest_` by context, kinds of arguments and problem.
  std::map<std::tuple<std::uint64_t, std::vector<std::string>, std::vector<std::int64_t>>,
           std::size_t>
      places_;
  std::vector<Settled*> latest_;
  /// By context, candidate and inputs, so that problems with the same winner have the same
  /// variables. They are kept for good, as work in flight may use one.
  std::map<std::tuple<std::uint64_t, Point, Hash>, Module> modules_;
};

}  // namespace cukiln::detail
