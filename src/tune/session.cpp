#include "tune/session.hpp"

#include "driver/context.hpp"
#include "support/grow_list.hpp"
#include "support/log.hpp"
#include "tune/arguments.hpp"
#include "tune/progress.hpp"
#include "tune/rig.hpp"

namespace cukiln::detail::tuning {
namespace {

constexpr std::size_t most_samples = 7;
constexpr std::size_t most_finalists = 8;
constexpr std::size_t least_rounds = 5;
constexpr std::size_t most_rounds = 41;
constexpr std::chrono::milliseconds finals_time(400);
/// One that is slower than the best by more than this factor has lost.
constexpr double within_reach = 1.1;

class Session {
public:
  Session(const Request& request, Record record, StreamView stream)
      : request_(request),
        options_(request.subject.options),
        space_(request.subject.space),
        is_valid_(request.validity()),
        journal_(request, std::move(record)),
        progress_(request),
        rig_(std::make_unique<Rig>(request, journal_, stream)),
        order_(space_, is_valid_, options_),
        builder_(request, order_.planned()) {
    for (const TrialRecord& trial : journal_.record().trials) {
      if (const auto point = space_.find(trial.values); point && is_valid_(*point))
        learn(*point, trial);
    }
  }

  Record run(const std::optional<Point>& hint) {
    try {
      find_reference(hint);
      for (fill(); builder_.size() != 0 && !should_stop(); fill())
        attempt(builder_.take_next(order_.learns()));
      const bool is_whole = order_.plans_all() && builder_.size() == 0 && !should_stop();
      builder_.clear();
      const std::optional<Point> winner = is_cancelled_ ? best() : finals();
      if (!winner) give_up();
      journal_.finish(is_cancelled_ ? Values() : space_.values(*winner), is_whole);
      Record result = journal_.record();
      result.winner = space_.values(*winner);
      return result;
    } catch (...) {
      restore_quietly();
      throw;
    }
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
  [[nodiscard]] std::optional<Point> best() const {
    auto all = ranking();
    return all.empty() ? std::nullopt : std::optional(std::move(all[0].second));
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
    const std::size_t jobs = request_.subject.loader.jobs;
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
    for (auto point = next_valid(space_, is_valid_); point && !rig_->has_reference();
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
    } catch (const Dismissal& dismissal) {
      const TrialRecord trial{space_.values(point), dismissal.outcome, dismissal.why};
      const std::string text = fmt::format(
          "tuning {}: {} {}: {}", request_.label(), space_.candidate(point).text(),
          dismissal.outcome == Outcome::wrong ? "is wrong" : outcome_text(trial.outcome),
          trial.failure);
      record(point, trial);
      if (trial.is_fatal()) end_for_good(text, dismissal);
      const bool warns = trial.outcome == Outcome::wrong && ++wrong_ <= 3;
      log(warns ? LogLevel::warning : LogLevel::info, "{}{}", text,
          warns && wrong_ == 3 ? ". `cukiln tuning list --all` shows any others" : "");
      has_dismissed_ = true;
      if (!first_error_) first_error_ = dismissal.error;
      return false;
    }
  }

  [[noreturn]] void end_for_good(const std::string& text, const Dismissal& dismissal) {
    if (dismissal.outcome == Outcome::hung) {
      // Releasing anything would wait for the kernel. So may the caller's destructors, hence the
      // log.
      static auto* const abandoned = new GrowList<std::unique_ptr<Rig>>;
      abandoned->add([&] { return std::move(rig_); });
      log(LogLevel::warning, "{}", text);
    }
    try {
      std::rethrow_exception(dismissal.error);
    } catch (const DriverError& error) {
      throw DriverError(text + ". The next run goes on without it, until `cukiln tuning forget`",
                        error.code());
    }
  }

  void record(const Point& point, const TrialRecord& trial) {
    journal_.add(trial);
    learn(point, trial);
  }
  void record(const Rig::Contender& contender) {
    const auto [median, spread] = median_and_spread(contender.times);
    record(contender.point, {space_.values(contender.point), Outcome::timed, "", median, spread,
                             static_cast<std::uint32_t>(contender.attributes.registers),
                             contender.attributes.local_bytes});
  }

  Rig::Contender& enter(Built built) {
    journal_.add_inputs(built.paths);
    return rig_->enter(std::move(built));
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
      Rig::Contender& contender = enter(std::move(built));
      if (!is_new) return record(point, TrialRecord(*trial_of(point)));
      while (needs_more(contender.times, best)) rig_->time(contender);
      record(contender);
    });
    rig_->clear();
    const std::size_t done = times_.size();
    if (is_new &&
        !progress_.report(*trial_of(point), done, std::max(order_.planned(), done), best_time()))
      is_cancelled_ = true;
  }

  /// The compilers are quiet by now, and taking turns shares out whatever drifts.
  bool race(const std::vector<Rig::Contender*>& field) {
    const auto end = std::chrono::steady_clock::now() + finals_time;
    for (std::size_t round = 0;
         round < most_rounds && (round < least_rounds || std::chrono::steady_clock::now() < end);
         ++round) {
      for (std::size_t i = 0; i < field.size(); ++i) {
        Rig::Contender& contender = *field[(i + round) % field.size()];
        if (!guarded(contender.point, [&] { rig_->time(contender); })) return false;
      }
    }
    return true;
  }

  std::optional<Point> finals() {
    for (auto ranks = ranking(); !ranks.empty(); ranks = ranking()) {
      std::erase_if(ranks, [best = ranks[0].first](const auto& one) {
        return one.first > best * within_reach;
      });
      ranks.resize(std::min(ranks.size(), most_finalists));
      for (const auto& one : ranks) builder_.start(one.second);
      std::vector<Rig::Contender*> field;
      for (const auto& one : ranks)
        guarded(one.second, [&] { field.push_back(&enter(builder_.take(one.second))); });

      std::optional<Point> winner;
      if (field.size() == ranks.size() && race(field)) {
        for (const Rig::Contender* contender : field) {
          record(*contender);
          if (!winner || times_.at(contender->point) < times_.at(*winner))
            winner = contender->point;
        }
      }
      rig_->clear();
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
    const bool tried_none = !has_dismissed_;
    journal_.drop_failures(tried_none);
    if (tried_none)
      throw StartAgain(
          fmt::format("all candidates of {} have failed before{}", request_.label(), first));
    if (first_error_ && wrong_ == 0) std::rethrow_exception(first_error_);
    throw ArgumentError(
        fmt::format("no candidate of {} both runs and is right{}. Pass an output that may differ "
                    "from one launch to the next as cukiln::scratch(memory)",
                    request_.label(), first));
  }

  void restore_quietly() noexcept {
    try {
      if (rig_) rig_->clear();
    } catch (const std::exception& error) {
      log(LogLevel::info, "memory is not restored after tuning: {}", error.what());
    }
  }

  const Request& request_;
  const TuneOptions& options_;
  const Space& space_;
  const IsValid is_valid_;
  Journal journal_;
  Progress progress_;
  std::unique_ptr<Rig> rig_;
  Order order_;
  Builder builder_;
  /// Of each valid candidate that has been tried; nothing if it failed.
  std::map<Point, std::optional<double>> times_;
  std::exception_ptr first_error_;
  std::size_t wrong_ = 0;
  bool has_dismissed_ = false;
  bool is_cancelled_ = false;
};

}  // namespace

Record search(const Request& request, Record record, const std::optional<Point>& hint,
              StreamView stream) {
  const BesideCapture beside;
  stream.synchronize();  // so that no candidate is blamed for earlier work
  return Session(request, std::move(record), stream).run(hint);
}

}  // namespace cukiln::detail::tuning
