#pragma once

#include "tune/results/inputs.hpp"
#include "tune/spec.hpp"

namespace cukiln::detail::tuning {

/// Stores a search's Record as it grows, so that another process can go on from it, whatever ends
/// this one. The caller has the right to the search.
class Journal {
public:
  /// It forgets the failures that may not hold now. With `keeps_fatal`, a fault or a hang stays.
  Journal(const Request& request, Record record, bool keeps_fatal);
  /// Shares what there is.
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  [[nodiscard]] const Record& record() const { return record_; }
  /// Null if it has not been tried.
  [[nodiscard]] const TrialRecord* trial(const Values& values) const;
  [[nodiscard]] double seconds_spent() const;

  /// Throws StartAgain after an edit, and so does finish().
  void add_inputs(const std::vector<std::string>& paths);
  void set_call(std::vector<std::string> call) { record_.call = std::move(call); }
  /// In the place of any earlier trial of that candidate.
  void add(TrialRecord trial);
  /// Forgets the trials, whose failures may be the fault of the launch and not of the candidates.
  void drop_trials(bool fatal_too);
  /// With no winner, a later run goes on.
  void finish(Values winner, bool is_whole);

private:
  using Clock = std::chrono::steady_clock;

  void keep_trials(const std::function<bool(const TrialRecord&)>& keeps);
  void stamp();
  void save();

  const Request& request_;
  ResultStore& results_;
  /// As it was found.
  const Record earlier_;
  Record record_;
  std::map<Values, std::size_t> places_;
  InputNames inputs_;
  const Clock::time_point begun_ = Clock::now();
  Clock::time_point next_save_{};
  bool is_saved_ = false;
};

}  // namespace cukiln::detail::tuning
