#include "tune/session.hpp"

#include "driver/context.hpp"
#include "support/log.hpp"
#include "tune/candidate_runner.hpp"
#include "tune/journal.hpp"
#include "tune/progress.hpp"
#include "tune/unused_macros.hpp"

namespace cukiln::detail::tuning {
namespace {

constexpr std::size_t most_samples = 7;
constexpr std::size_t most_finalists = 8;
constexpr std::size_t least_rounds = 5;
constexpr std::size_t most_rounds = 41;
constexpr std::chrono::milliseconds finals_time(400);
/// One that is slower than the best by more than this factor has lost.
constexpr double within_reach = 1.1;

using Contender = CandidateRunner::Contender;

class Session {
public:
  Session(const Request& request, Record record, StreamView stream)
      : request_(request),
        options_(request.spec.options),
        space_(request.spec.space),
        is_valid_(request.validity()),
        journal_(request, std::move(record), Sandbox::must_share_context()),
        progress_(request),
        runner_(request, stream),
        order_(space_, is_valid_, options_),
        builder_(request, order_.planned()) {
    for (const TrialRecord& trial : journal_.record().trials) {
      if (const auto point = space_.find(trial.values); point && is_valid_(*point))
        learn(*point, trial);
    }
  }

  Record run(const std::optional<Point>& hint) {
    find_reference(hint);
    for (fill(); builder_.size() != 0 && !should_stop(); fill())
      attempt(builder_.take_next(order_.learns()));
    const bool is_whole = order_.plans_all() && builder_.size() == 0 && !should_stop();
    builder_.clear();
    if (const std::string problem = unused_.problem(); !problem.empty()) {
      journal_.drop_trials(true);
      throw ArgumentError(problem);
    }
    const std::optional<Point> winner = finals();
    if (!winner) give_up();
    journal_.finish(is_cancelled_ ? Values() : space_.values(*winner), is_whole);
    Record result = journal_.record();
    result.winner = space_.values(*winner);
    return result;
  }

private:
  [[nodiscard]] const TrialRecord* trial_of(const Point& point) const {
    return journal_.trial(space_.values(point));
  }

  void learn(const Point& point, const TrialRecord& trial) {
    const auto seconds =
        trial.outcome == Outcome::timed ? std::optional(trial.seconds) : std::nullopt;
    order_.tell(point, seconds);
    times_[point] = seconds;
  }

  /// The quickest first.
  [[nodiscard]] std::vector<std::pair<double, Point>> ranking() const {
    std::vector<std::pair<double, Point>> all;
    for (const auto& [point, seconds] : times_) {
      if (seconds) all.emplace_back(*seconds, point);
    }
    std::ranges::sort(all);
    return all;
  }
  [[nodiscard]] std::optional<double> best_time() const {
    std::optional<double> least;
    for (const auto& one : times_) {
      if (one.second && (!least || *one.second < *least)) least = one.second;
    }
    return least;
  }

  /// Never before there is a candidate to run.
  [[nodiscard]] bool should_stop() const {
    const double budget = std::chrono::duration<double>(options_.time_budget).count();
    return (is_cancelled_ || (budget != 0 && journal_.seconds_spent() >= budget)) && best_time();
  }
  [[nodiscard]] bool may_start() const {
    return times_.size() + builder_.size() < options_.max_candidates && !should_stop();
  }

  /// A model chooses worse the more it has to choose blind.
  void fill() {
    const std::size_t jobs = request_.spec.loader.jobs;
    const std::size_t ahead =
        !order_.learns() ? 8 * jobs
        : space_.changes_code() || has_baked(request_.arguments)
            ? std::min(jobs + 1, std::max<std::size_t>(options_.max_candidates / 8, 4))
            : 1;
    while (builder_.size() < ahead && may_start()) {
      const std::optional<Point> point = order_.next();
      if (!point) return;
      if (!times_.contains(*point)) builder_.start(*point);
    }
  }

  void find_reference(const std::optional<Point>& hint) {
    for (auto point = next_valid(space_, is_valid_); point && !runner_.has_reference();
         point = next_valid(space_, is_valid_, point)) {
      const bool is_known = times_.contains(*point);
      if (is_known && !times_.at(*point)) continue;
      if (!is_known && times_.size() >= options_.max_candidates) return;
      builder_.start(*point);
      if (hint && is_valid_(*hint) && !times_.contains(*hint) && may_start()) builder_.start(*hint);
      fill();
      attempt(builder_.take(*point));
    }
  }

  /// Whether `work` went through. Otherwise the candidate's failure is recorded.
  bool guarded(const Point& point, const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const CandidateFailure& failure) {
      const TrialRecord trial{space_.values(point), failure.outcome, failure.why};
      const std::string text =
          fmt::format("tuning {}: {} {}: {}", request_.label(), space_.candidate(point).text(),
                      trial.outcome == Outcome::wrong ? "is wrong" : outcome_text(trial.outcome),
                      trial.failure);
      record(point, trial);
      const bool is_bug = trial.outcome >= Outcome::wrong && trial.outcome <= Outcome::overran;
      const bool warns = is_bug && (++wrong_ <= 3 || trial.is_fatal());
      log(warns ? LogLevel::warning : LogLevel::info, "{}{}", text,
          warns && wrong_ == 3 ? ". `cukiln tuning list --all` shows any others" : "");
      has_failed_ = true;
      if (trial.is_fatal()) note_fatal(text, failure);
      if (!first_error_ && !is_bug) first_error_ = failure.error;
      return false;
    }
  }

  void note_fatal(const std::string& text, const CandidateFailure& failure) {
    try {
      std::rethrow_exception(failure.error);
    } catch (const DriverError& error) {
      if (Sandbox::must_share_context()) {
        throw DriverError(text +
                              ". The GPU takes no second process, so this context is lost. The "
                              "next run goes on without it, until `cukiln tuning forget`",
                          error.code());
      }
      if (!first_error_) first_error_ = std::make_exception_ptr(DriverError(text, error.code()));
      --wrong_;
    }
  }

  void record(const Point& point, const TrialRecord& trial) {
    journal_.add(trial);
    learn(point, trial);
  }
  void record(const Contender& contender) {
    std::vector<double> times = contender.times;
    std::ranges::sort(times);
    const std::size_t last = times.size() - 1;
    TrialRecord trial = contender.trial;
    trial.values = space_.values(contender.point);
    trial.seconds = times[last / 2];
    trial.spread =
        trial.seconds > 0 ? (times[last - last / 4] - times[last / 4]) / trial.seconds : 0;
    record(contender.point, trial);
  }

  Contender enter(Built built) {
    journal_.add_inputs(built.paths);
    unused_.note(built);
    Contender contender = runner_.enter(std::move(built));
    journal_.set_call(runner_.call());
    checked_.insert(contender.point);
    return contender;
  }

  /// One slow sample may be the host's doing, so it takes two to lose.
  [[nodiscard]] bool needs_more(const std::vector<double>& times,
                                std::optional<double> best) const {
    if (times.empty()) return true;
    const double least = std::ranges::min(times);
    const double lag = best ? least / *best : 1;
    const std::size_t enough = least > 0.1 && lag > 2               ? 1
                               : least > 0.1 || lag > 1.5           ? 2
                               : least > 0.01 || lag > within_reach ? 3
                                                                    : most_samples;
    return times.size() < enough;
  }

  void attempt(Built built) {
    const Point point = built.point;
    const bool is_new = !times_.contains(point);
    const std::optional<double> best = best_time();
    guarded(point, [&] {
      Contender contender = enter(std::move(built));
      if (!is_new) return record(point, TrialRecord(*trial_of(point)));
      while (needs_more(contender.times, best)) runner_.time(contender);
      record(contender);
    });
    runner_.clear();
    const std::size_t done = times_.size();
    if (is_new &&
        !progress_.report(*trial_of(point), done, std::max(order_.planned(), done), best_time()))
      is_cancelled_ = true;
  }

  /// The compilers are quiet by now, and taking turns shares out whatever drifts.
  bool race(std::vector<Contender>& field) {
    const auto end = std::chrono::steady_clock::now() + finals_time;
    for (std::size_t round = 0;
         round < most_rounds && (round < least_rounds || std::chrono::steady_clock::now() < end);
         ++round) {
      for (std::size_t i = 0; i < field.size(); ++i) {
        Contender& contender = field[(i + round) % field.size()];
        if (!guarded(contender.point, [&] { runner_.time(contender); })) return false;
      }
    }
    return true;
  }

  std::optional<Point> finals() {
    for (auto ranks = ranking(); !ranks.empty(); ranks = ranking()) {
      if (is_cancelled_ && checked_.contains(ranks[0].second)) return ranks[0].second;
      std::erase_if(ranks, [best = ranks[0].first](const auto& one) {
        return one.first > best * within_reach;
      });
      ranks.resize(std::min(ranks.size(), most_finalists));
      for (const auto& one : ranks) builder_.start(one.second);
      std::vector<Contender> field;
      for (const auto& one : ranks)
        guarded(one.second, [&] { field.push_back(enter(builder_.take(one.second))); });

      std::optional<Point> winner;
      if (field.size() == ranks.size() && race(field)) {
        for (const Contender& contender : field) {
          record(contender);
          if (!winner || times_.at(contender.point) < times_.at(*winner)) winner = contender.point;
        }
      }
      runner_.clear();
      if (winner) return winner;
    }
    return std::nullopt;
  }

  [[noreturn]] void give_up() {
    std::string first;
    if (const auto& trials = journal_.record().trials; !trials.empty())
      first =
          fmt::format(". {}: {}", values_text(space_.names(), trials[0].values), trials[0].failure);
    // If earlier runs have lost them all, the program was at fault, and may have been mended.
    const bool tried_none = !has_failed_;
    journal_.drop_trials(tried_none || !Sandbox::must_share_context());
    if (wrong_ != 0) runner_.distrust_reference();
    if (tried_none)
      throw StartAgain(
          fmt::format("all candidates of {} have failed before{}", request_.label(), first));
    if (first_error_ && wrong_ == 0) std::rethrow_exception(first_error_);
    throw ArgumentError(
        fmt::format("no candidate of {} both runs and is right{}. Pass an output that may differ "
                    "from one launch to the next as cukiln::scratch(memory), and name memory that "
                    "the kernel finds in some hidden way with cukiln::writing(argument, memory). "
                    "For sums that cancel, set TuneOptions::absolute_tolerance",
                    request_.label(), first));
  }

  const Request& request_;
  const TuneOptions& options_;
  const Space& space_;
  const IsValid is_valid_;
  Journal journal_;
  Progress progress_;
  CandidateRunner runner_;
  UnusedMacros unused_{request_};
  Order order_;
  Builder builder_;
  /// Of each valid candidate that has been tried; nothing if it failed.
  std::map<Point, std::optional<double>> times_;
  /// In this search.
  std::set<Point> checked_;
  std::exception_ptr first_error_;
  std::size_t wrong_ = 0;
  bool has_failed_ = false;
  bool is_cancelled_ = false;
};

}  // namespace

Record search(const Request& request, Record record, const std::optional<Point>& hint,
              StreamView stream) {
  const BesideCapture beside;
  return Session(request, std::move(record), stream).run(hint);
}

std::string check_winner(const Request& request, const Point& first, const Point& winner,
                         StreamView stream) {
  const BesideCapture beside;
  CandidateRunner runner(request, stream);
  Builder builder(request, 2);
  builder.start(winner);
  const auto failure_of = [&](const Point& point) -> std::string {
    try {
      runner.enter(builder.take(point));
      return {};
    } catch (const CandidateFailure& failure) {
      return fmt::format("{}: {}", outcome_text(failure.outcome), failure.why);
    }
  };
  // As in a search, the first that runs is the reference.
  const bool first_passes = first != winner && failure_of(first).empty();
  std::string why = failure_of(winner);
  if (why.empty() || first_passes) return why;
  runner.distrust_reference();
  throw ArgumentError(
      fmt::format("neither the winner of {} nor its default passes the check in this program ({}). "
                  "Tune it again",
                  request.label(), why));
}

}  // namespace cukiln::detail::tuning
