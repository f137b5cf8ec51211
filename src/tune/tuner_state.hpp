#pragma once

#include "driver/context.hpp"
#include "launch/capture.hpp"
#include "support/grow_list.hpp"
#include "tune/verdict.hpp"

namespace cukiln::detail {

/// What all handles of one Tuner share. A launch of a settled problem takes no lock here.
class TunerState {
public:
  TunerState(LoaderParts loader, tuning::Subject::File file, std::string_view kernel,
             TuneOptions options)
      : subject_(std::move(loader), std::move(file), kernel, std::move(options)) {}

  /// A candidate that is ready to launch in one context.
  struct Winner {
    Candidate candidate;
    Module module;
    Kernel kernel;
    std::optional<int> block;
    KernelState& state;
    std::uint64_t context;

    /// In its context.
    void launch(const LaunchConfig& config, const TunedArguments& all) const {
      if (captured_code) [[unlikely]]
        return Access::launch(kernel, config, all.types, all.slots, all.params);
      state.launch(config, all.types, all.slots, all.params, context);
    }
  };

  /// Null until launch_first() has settled it.
  [[nodiscard]] const Winner* find(const Problem& problem, const TypeList& types) const {
    const std::uint64_t context = launch_context();
    const std::uint64_t list = types.number.load(std::memory_order_relaxed);
    const Route* route = routes_[bucket_of(problem)].find([&](const Route& known) {
      return known.list == list && known.context == context &&
             std::ranges::equal(known.problem, problem);
    });
    return route ? route->winner : nullptr;
  }
  [[gnu::noinline]] void launch_first(const Problem& problem, const ConfigOf& config,
                                      const TunedArguments& arguments);
  std::vector<TuneResult> results();

private:
  struct Route {
    std::uint64_t context;
    std::uint64_t list;
    Problem problem;
    const Winner* winner;
  };
  struct Settled {
    std::uint64_t context;
    std::vector<std::string> arguments;
    Problem problem;
    std::shared_ptr<const Winner> winner{};
    tuning::Verdict verdict{};
  };
  static constexpr unsigned bucket_bits = 8;

  static std::size_t bucket_of(const Problem& problem) {
    std::uint64_t hash = 0;
    for (const std::int64_t size : problem)
      hash = (hash + static_cast<std::uint64_t>(size)) * 0x9e3779b97f4a7c15;
    return hash >> (64 - bucket_bits);
  }
  /// With whether it is for good.
  std::pair<std::shared_ptr<const Winner>, bool> settle(const Problem& problem,
                                                        const ConfigOf& config,
                                                        const TunedArguments& arguments);
  std::shared_ptr<const Winner> load(const Point& point, TypeList& types);

  const tuning::Subject subject_;
  std::array<GrowList<Route>, std::size_t{1} << bucket_bits> routes_;
  /// Held during a search, whose functions may ask for the results.
  std::recursive_mutex mutex_;
  std::vector<Settled> settled_;
  /// By context, candidate and inputs, so that problems with the same winner have the same
  /// variables. They are kept for good, as work in flight may use one.
  std::map<std::tuple<std::uint64_t, Point, Hash>, Module> modules_;
};

}  // namespace cukiln::detail
