#include "tune/journal.hpp"

#include "support/log.hpp"

namespace cukiln::detail::tuning {

Journal::Journal(const Request& request, Record record)
    : request_(request),
      shelf_(request.subject.shelf),
      record_(std::move(record)),
      key_(record_.key()),
      inputs_(request.recipe),
      spent_before_(record_.time_spent) {
  record_.winner.clear();
  keep_trials([](const TrialRecord& one) { return one.outcome != Outcome::compiler_stopped; });

  for (const TrialRecord& trial : record_.trials) {
    if (trial.is_fatal()) {
      log(LogLevel::info, "tuning {} leaves out {}, which {} before", request.label(),
          values_text(record_.names, trial.values), outcome_text(trial.outcome));
    }
  }
  recover();
}

Journal::~Journal() {
  try {
    shelf_.clear_running(key_);
    stamp();
    if (is_saved_ || !record_.trials.empty()) shelf_.share(record_);
  } catch (const std::exception& error) {
    log(LogLevel::warning, "the tuning of {} is not saved: {}", request_.label(), error.what());
  }
}

void Journal::keep_trials(const std::function<bool(const TrialRecord&)>& keeps) {
  std::erase_if(record_.trials, std::not_fn(keeps));
  places_.clear();
  for (std::size_t i = 0; i < record_.trials.size(); ++i) places_[record_.trials[i].values] = i;
}

void Journal::recover() {
  const std::optional<Running> running = shelf_.running(key_);
  // A record without a date is new, so the note is of other inputs.
  if (!running || record_.date == 0 || !request_.subject.space.find(running->values)) return;
  const bool again = std::ranges::count(record_.suspects, running->values) != 0;
  if (running->is_overdue || again) {
    const std::string why = running->is_overdue ? "it was long overdue when its process ended"
                                                : "two processes have ended while it was running";
    log(LogLevel::warning, "tuning {} goes on without {}: {}", request_.label(),
        values_text(record_.names, running->values), why);
    add({running->values, running->is_overdue ? Outcome::hung : Outcome::faulted, why});
  } else {
    record_.suspects.push_back(running->values);
    save();
  }
  shelf_.clear_running(key_);
}

const TrialRecord* Journal::trial(const Values& values) const {
  const auto place = places_.find(values);
  return place == places_.end() ? nullptr : &record_.trials[place->second];
}

double Journal::seconds_spent() const {
  return spent_before_ + std::chrono::duration<double>(Clock::now() - begun_).count();
}

void Journal::stamp() {
  record_.time_spent = seconds_spent();
  record_.date = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

void Journal::save() {
  const Clock::time_point start = Clock::now();
  stamp();
  shelf_.save(record_);
  is_saved_ = true;
  // However long the record, saving it takes a small part of the time.
  const Clock::duration taken = Clock::now() - start;
  next_save_ = record_.trials.size() < 256 ? start : start + 20 * taken;
}

void Journal::add_inputs(const std::vector<std::string>& paths) {
  const Recipe& recipe = request_.recipe;
  const bool has_toolkit = !paths.empty() && !recipe.is_image();
  const auto toolkit = has_toolkit ? request_.subject.loader.pipeline->toolchain().include_dirs
                                   : std::vector<std::string>();
  inputs_.check_untouched();
  if (inputs_.add(record_, paths, toolkit) && is_saved_) save();
}

void Journal::launching(const Values& values) {
  if (!is_saved_) save();
  if (running_ != values) shelf_.set_running(key_, {running_ = values});
}

void Journal::overdue(const Values& values) {
  shelf_.set_running(key_, {values, true});
  running_.clear();
  log(LogLevel::warning, "tuning {}: {} is taking long, and may hang", request_.label(),
      values_text(record_.names, values));
}

void Journal::add(TrialRecord trial) {
  const bool is_fatal = trial.is_fatal();
  std::erase(record_.suspects, trial.values);
  if (trial.outcome == Outcome::timed && record_.first.empty()) record_.first = trial.values;
  const auto [place, is_new] = places_.emplace(trial.values, record_.trials.size());
  (is_new ? record_.trials.emplace_back() : record_.trials[place->second]) = std::move(trial);
  if (is_fatal || Clock::now() >= next_save_) save();
  shelf_.clear_running(key_);
  running_.clear();
}

void Journal::drop_failures(bool fatal_too) {
  keep_trials([&](const TrialRecord& one) { return one.is_fatal() && !fatal_too; });
  save();
}

void Journal::finish(Values winner, bool is_whole) {
  inputs_.check_untouched();
  if (!inputs_.hold(record_))
    throw StartAgain("the files of " + request_.label() + " have changed");
  const TuneOptions& options = request_.subject.options;
  record_.winner = std::move(winner);
  record_.is_whole = is_whole;
  record_.max_candidates = options.max_candidates;
  record_.time_budget = std::chrono::duration<double>(options.time_budget).count();
}

}  // namespace cukiln::detail::tuning
