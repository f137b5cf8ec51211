#include "tune/journal.hpp"

#include "support/log.hpp"

namespace cukiln::detail::tuning {

Journal::Journal(const Request& request, Record record, bool keeps_fatal)
    : request_(request),
      results_(request.spec.results),
      earlier_(record),
      record_(std::move(record)),
      inputs_(request.recipe) {
  const bool is_same_launch =
      record_.is_checked_by(request.program) && record_.alignments == request.alignments;
  keep_trials([&](const TrialRecord& one) {
    if (one.outcome == Outcome::compiler_stopped || one.outcome == Outcome::no_room) return false;
    return is_same_launch || one.outcome <= Outcome::not_compiled ||
           (keeps_fatal && one.is_fatal());
  });
  record_.winner.clear();
  if (!is_same_launch) record_.first.clear();
  record_.programs = {request.program};
  record_.alignments = request.alignments;
}

Journal::~Journal() {
  try {
    stamp();
    if (request_.is_stored && (is_saved_ || !record_.trials.empty())) results_.share(record_);
  } catch (const std::exception& error) {
    log(LogLevel::warning, "the tuning of {} is not saved: {}", request_.label(), error.what());
  }
}

void Journal::keep_trials(const std::function<bool(const TrialRecord&)>& keeps) {
  std::erase_if(record_.trials, std::not_fn(keeps));
  places_.clear();
  for (std::size_t i = 0; i < record_.trials.size(); ++i) places_[record_.trials[i].values] = i;
}

const TrialRecord* Journal::trial(const Values& values) const {
  const auto place = places_.find(values);
  return place == places_.end() ? nullptr : &record_.trials[place->second];
}

double Journal::seconds_spent() const {
  return earlier_.time_spent + std::chrono::duration<double>(Clock::now() - begun_).count();
}

void Journal::stamp() {
  record_.time_spent = seconds_spent();
  record_.date = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

void Journal::save() {
  const Clock::time_point start = Clock::now();
  stamp();
  if (request_.is_stored) results_.save(record_);
  is_saved_ = true;
  // However long the record, saving it takes a small part of the time.
  const Clock::duration taken = Clock::now() - start;
  next_save_ = record_.trials.size() < 256 ? start : start + 20 * taken;
}

void Journal::add_inputs(const std::vector<std::string>& paths) {
  const Recipe& recipe = request_.recipe;
  const bool has_toolkit = !paths.empty() && !recipe.is_image();
  const auto toolkit = has_toolkit ? request_.spec.loader.pipeline->toolchain(recipe).include_dirs
                                   : std::vector<std::string>();
  inputs_.check_untouched();
  if (inputs_.add(record_, paths, toolkit) && is_saved_) save();
}

void Journal::add(TrialRecord trial) {
  const bool is_fatal = trial.is_fatal();
  if (trial.outcome == Outcome::timed && record_.first.empty()) record_.first = trial.values;
  const auto [place, is_new] = places_.emplace(trial.values, record_.trials.size());
  (is_new ? record_.trials.emplace_back() : record_.trials[place->second]) = std::move(trial);
  if (is_fatal || Clock::now() >= next_save_) save();
}

void Journal::drop_trials(bool fatal_too) {
  keep_trials([&](const TrialRecord& one) { return one.is_fatal() && !fatal_too; });
  save();
}

void Journal::finish(Values winner, bool is_whole) {
  inputs_.check_untouched();
  if (!inputs_.hold(record_))
    throw StartAgain("the files of " + request_.label() + " have changed");
  const TuneOptions& options = request_.spec.options;
  record_.winner = std::move(winner);
  // Programs that share a cache must not undo each other's checks.
  constexpr std::size_t most_programs = 8;
  if (record_.winner == earlier_.winner && record_.alignments == earlier_.alignments) {
    for (const std::string& program : earlier_.programs) {
      if (program != request_.program && record_.programs.size() < most_programs)
        record_.programs.push_back(program);
    }
  }
  record_.is_whole = is_whole;
  record_.max_candidates = options.max_candidates;
  record_.time_budget = std::chrono::duration<double>(options.time_budget).count();
}

}  // namespace cukiln::detail::tuning
