#include "tune/tuner_state.hpp"

#include <bit>

namespace cukiln {
namespace {

std::uint64_t rounded_up(std::uint64_t count) {
  return count == 0 ? 0 : std::bit_ceil(std::min(count, std::uint64_t{1} << 62));
}

Problem problem_of(const LaunchConfig& config) {
  const Dim3& grid = config.grid;
  const detail::Cover size = config.covers.value_or(detail::Cover{grid.x});
  const std::uint64_t x = rounded_up(size.x);
  const std::uint64_t y = rounded_up(size.y != 0 ? size.y : grid.y);
  const std::uint64_t z = rounded_up(size.z != 0 ? size.z : grid.z);
  // These limit which block.x can run.
  if (config.block.y != 1 || config.block.z != 1) return {x, y, z, config.block.y, config.block.z};
  return z > 1 ? Problem(x, y, z) : y > 1 ? Problem(x, y) : Problem(x);
}

LaunchConfig with_block(LaunchConfig config, std::optional<int> block) {
  if (!block) return config;
  if (config.block.x != 1)
    throw ArgumentError("the Tuner chooses block.x, so the launch must leave it out");
  config.block = {*block, config.block.y, config.block.z};
  return config;
}

}  // namespace

Tuner::Tuner(const Loader& loader, const std::filesystem::path& file, std::string_view kernel,
             TuneOptions options)
    : state_(std::make_shared<detail::TunerState>(detail::TunerAccess::parts(loader), file, kernel,
                                                  std::move(options))) {}

Tuner::Tuner(const Loader& loader, const Source& source, std::string_view kernel,
             TuneOptions options)
    : state_(std::make_shared<detail::TunerState>(detail::TunerAccess::parts(loader), source,
                                                  kernel, std::move(options))) {}

detail::TunerState& Tuner::state() const {
  if (!state_) [[unlikely]]
    throw ArgumentError("this Tuner is empty: make one from a Loader");
  return *state_;
}

void Tuner::launch_erased(const Problem& problem, const detail::ConfigOf& config,
                          const detail::TunedArguments& arguments) const {
  const auto* winner = state().find(problem, arguments);
  if (!winner) [[unlikely]]
    return state_->launch_first(problem, config, arguments);
  winner->launch(config(winner->candidate), arguments);
}

void Tuner::launch_erased(const LaunchConfig& config,
                          const detail::TunedArguments& arguments) const {
  const Problem problem = problem_of(config);
  if (const auto* winner = state().find(problem, arguments)) [[likely]]
    return winner->launch(with_block(config, winner->block), arguments);
  const auto config_of = [](const void* common, const Candidate& candidate) {
    return with_block(*static_cast<const LaunchConfig*>(common),
                      detail::tuning::block_of(candidate));
  };
  state_->launch_first(problem, {&config, config_of}, arguments);
}

std::vector<TuneResult> Tuner::results() const { return state().results(); }

}  // namespace cukiln
