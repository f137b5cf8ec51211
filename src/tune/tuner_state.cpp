#include "tune/tuner_state.hpp"

#include "support/log.hpp"
#include "tune/progress.hpp"
#include "tune/results/inputs.hpp"

namespace cukiln::detail {

const TunerState::Winner& TunerState::load(const Point& point, TypeList& types) {
  const tuning::Code code = spec_.code(point);
  const Candidate candidate = spec_.space.candidate(point);
  Recipe recipe = spec_.resolve(code.options);
  Product product = spec_.build(recipe, code.kernel);
  const std::tuple key(current_context(),
                       spec_.options.prepare ? point : spec_.space.code_of(point),
                       product.identity());
  auto known = modules_.find(key);
  // A refresh may have given it other code since.
  if (known == modules_.end() || !TunerAccess::state(known->second).latest().is_current()) {
    if (!spec_.has_one_module()) show_warnings(product);
    const Module module = spec_.module(recipe, std::move(product), spec_.loader.policy);
    spec_.prepare(module, candidate,
                  TunerAccess::state(module).kernel(code.kernel, nullptr).settled(types));
    known = modules_.insert_or_assign(key, module).first;
  }
  ModuleState& state = TunerAccess::state(known->second);
  return winners_.emplace_back(Winner{
      candidate, known->second, known->second.kernel(code.kernel), tuning::block_of(candidate),
      state.kernel(code.kernel, nullptr), current_context(), state.generation()});
}

const TunerState::Winner& TunerState::load_first(const std::vector<Point>& points,
                                                 TypeList& types) {
  std::exception_ptr first_error;
  const auto pass_over = [&](const Error& error) {
    log(LogLevel::info, "{}", error.what());
    if (!first_error) first_error = std::current_exception();
  };
  for (const Point& point : points) {
    try {
      return load(point, types);
    } catch (const CompileError& error) {
      pass_over(error);
    } catch (const NotFoundError& error) {
      pass_over(error);
    }
  }
  std::rethrow_exception(first_error);
}

tuning::Selection TunerState::select(const Problem& problem, const ConfigOf& config,
                                     const TunedArguments& arguments) {
  for (int tries = 1;; ++tries) {
    try {
      return tuning::decide(tuning::Request(spec_, problem, config, arguments));
    } catch (const tuning::StartAgain& reason) {
      if (tries == 8) throw;
      log(LogLevel::info, "{}", reason.what());
    }
  }
}

bool TunerState::is_outdated(const Winner& winner) const {
  if (&TunerAccess::state(winner.module).latest() != &winner.code) return true;
  // The program sets these through its own handle, so only a refresh of that may replace them.
  const bool has_programs_variables =
      spec_.has_one_module() && !spec_.options.prepare && !winner.code.artifact().variables.empty();
  return !has_programs_variables && !winner.code.is_current();
}

TunerState::Settled& TunerState::settle(const Problem& problem, const ConfigOf& config,
                                        const TunedArguments& arguments) {
  const std::uint64_t refreshes = refresh_count;
  const decltype(places_)::key_type key{
      current_context(), tuning::argument_kinds(arguments.types), {problem.begin(), problem.end()}};
  const auto place = places_.find(key);
  Settled* const known = place == places_.end() ? nullptr : latest_[place->second];
  const bool is_stale = known && known->refreshes != refreshes && is_outdated(*known->winner);
  if (known && !is_stale &&
      (!known->selection.is_provisional || tuning::cannot_tune(config(known->winner->candidate)))) {
    known->refreshes = refreshes;
    return *known;
  }
  try {
    tuning::Selection selection = select(problem, config, arguments);
    const Winner& winner = load_first(selection.points, arguments.types);
    Settled& made = settled_.emplace_back(problem, std::move(selection), &winner, refreshes);
    const auto [entry, is_new] = places_.emplace(key, latest_.size());
    (is_new ? latest_.emplace_back() : latest_[entry->second]) = &made;
    return made;
  } catch (const CompileError& error) {
    if (!is_stale) throw;
    log(LogLevel::warning, "the tuned {} keeps its old code: {}", spec_.kernel, error.what());
    known->refreshes = refreshes;
    return *known;
  }
}

void TunerState::launch_first(const Problem& problem, const ConfigOf& config,
                              const TunedArguments& arguments) {
  std::unique_lock lock(mutex_);
  Settled& settled = settle(problem, config, arguments);
  const tuning::Selection& selection = settled.selection;
  const tuning::AlignmentGuard guard(arguments.types, selection.alignments);
  const Winner* winner = settled.winner;
  if (!guard.passes(arguments.slots)) {
    if (!settled.for_less_aligned) {
      settled.for_less_aligned = &load_first(selection.defaults, arguments.types);
      log(LogLevel::warning,
          "{} runs its default on pointers that are less aligned than those that its winner was "
          "checked on. To tune for both, put the alignment in the problem",
          spec_.kernel);
    }
    winner = settled.for_less_aligned;
  }
  if (const std::uint64_t list = number_of(arguments.types);
      !selection.is_provisional && settled.lists.insert(list).second) {
    routes_[bucket_of(problem)].add([&] {
      return Route{current_context(), list, problem, guard, &settled};
    });
  }
  lock.unlock();
  winner->launch(config(winner->candidate), arguments);
}

std::vector<TuneResult> TunerState::results() {
  const std::lock_guard lock(mutex_);
  std::vector<TuneResult> all;
  for (const Settled* latest : latest_) {
    const Settled& one = *latest;
    TuneResult result{one.problem, one.winner->candidate, one.winner->module};
    for (const tuning::TrialRecord& trial : one.selection.trials) {
      if (auto shown = tuning::public_trial(spec_.space, trial))
        result.trials.push_back(std::move(*shown));
    }
    all.push_back(std::move(result));
  }
  return all;
}

}  // namespace cukiln::detail
