#include "tune/tuner_state.hpp"

#include "support/log.hpp"
#include "tune/inputs.hpp"
#include "tune/progress.hpp"

namespace cukiln::detail {

std::shared_ptr<const TunerState::Winner> TunerState::load(const Point& point, TypeList& types) {
  const tuning::Code code = subject_.code(point);
  const Candidate candidate = subject_.space.candidate(point);
  Recipe recipe = subject_.resolve(code.options);
  Product product = subject_.build(recipe, code.kernel);
  const std::tuple key(current_context(),
                       subject_.options.prepare ? point : subject_.space.code_of(point),
                       product.identity());
  auto known = modules_.find(key);
  if (known == modules_.end()) {
    if (!subject_.has_one_module()) show_warnings(product);
    const Module module = subject_.module(recipe, std::move(product), subject_.loader.policy);
    subject_.prepare(module, candidate,
                     TunerAccess::state(module).kernel(code.kernel, nullptr).settled(types));
    known = modules_.emplace(key, module).first;
  }
  return std::make_shared<const Winner>(Winner{
      candidate, known->second, known->second.kernel(code.kernel), tuning::block_of(candidate),
      TunerAccess::state(known->second).kernel(code.kernel, nullptr), current_context()});
}

std::pair<std::shared_ptr<const TunerState::Winner>, bool> TunerState::settle(
    const Problem& problem, const ConfigOf& config, const TunedArguments& arguments) {
  const std::lock_guard lock(mutex_);
  Settled made{current_context(), tuning::argument_kinds(arguments.types), problem};
  const auto is_same = [&](const Settled& one) {
    return one.problem == problem && one.context == made.context && one.arguments == made.arguments;
  };
  if (const auto known = std::ranges::find_if(settled_, is_same); known != settled_.end()) {
    const bool is_provisional = known->verdict.is_provisional;
    if (!is_provisional || tuning::cannot_tune(config(known->winner->candidate)))
      return {known->winner, !is_provisional};
  }

  for (int tries = 1; made.verdict.points.empty(); ++tries) {
    try {
      made.verdict = tuning::decide(tuning::Request(subject_, problem, config, arguments));
    } catch (const tuning::StartAgain& reason) {
      if (tries == 8) throw;
      log(LogLevel::info, "{}", reason.what());
    }
  }
  std::exception_ptr first_error;
  const auto pass_over = [&](const Error& error) {
    log(LogLevel::info, "{}", error.what());
    if (!first_error) first_error = std::current_exception();
  };
  for (const Point& point : made.verdict.points) {
    try {
      if (!made.winner) made.winner = load(point, arguments.types);
    } catch (const CompileError& error) {
      pass_over(error);
    } catch (const NotFoundError& error) {
      pass_over(error);
    }
  }
  if (!made.winner) std::rethrow_exception(first_error);
  std::erase_if(settled_, is_same);
  const Settled& added = settled_.emplace_back(std::move(made));
  return {added.winner, !added.verdict.is_provisional};
}

void TunerState::launch_first(const Problem& problem, const ConfigOf& config,
                              const TunedArguments& arguments) {
  const auto [winner, is_for_good] = settle(problem, config, arguments);
  if (is_for_good) {
    const Route route{current_context(), number_of(arguments.types), problem, winner.get()};
    routes_[bucket_of(problem)].add([&] { return route; });
  }
  winner->launch(config(winner->candidate), arguments);
}

std::vector<TuneResult> TunerState::results() {
  const std::lock_guard lock(mutex_);
  std::vector<TuneResult> all;
  for (const Settled& one : settled_) {
    TuneResult result{one.problem, one.winner->candidate, one.winner->module};
    for (const tuning::TrialRecord& trial : one.verdict.trials) {
      if (auto shown = tuning::public_trial(subject_.space, trial))
        result.trials.push_back(std::move(*shown));
    }
    all.push_back(std::move(result));
  }
  return all;
}

}  // namespace cukiln::detail
