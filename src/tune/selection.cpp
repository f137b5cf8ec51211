#include "tune/selection.hpp"

#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "support/log.hpp"
#include "tune/progress.hpp"
#include "tune/results/inputs.hpp"
#include "tune/session.hpp"

#include <cmath>

namespace cukiln::detail::tuning {
namespace {

/// By ratios, so that 1,000 is nearer to 2,000 than to 1.
double problem_distance(const std::vector<std::int64_t>& a, const std::vector<std::int64_t>& b) {
  double sum = a.size() == b.size() ? 0 : 1e9;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    sum += std::abs(std::asinh(static_cast<double>(a[i])) - std::asinh(static_cast<double>(b[i])));
  return sum;
}

/// Marks the thread as within a search, whose functions cannot start another.
class OneSearch {
public:
  explicit OneSearch(const Request& request) {
    if (std::exchange(is_tuning, true))
      throw ArgumentError(
          fmt::format("{} cannot be tuned from a function of another search", request.label()));
  }
  ~OneSearch() { is_tuning = false; }
  OneSearch(const OneSearch&) = delete;
  OneSearch& operator=(const OneSearch&) = delete;

private:
  static inline thread_local bool is_tuning = false;
};

class Decision {
public:
  explicit Decision(const Request& request)
      : request_(request),
        spec_(request.spec),
        space_(spec_.space),
        is_valid_(request.validity()),
        holds_([inputs = InputNames(request.recipe)](const Record& one) {
          return inputs.hold(one);
        }) {}

  Selection make() {
    try {
      return choose();
    } catch (const NoSafeSearch& reason) {
      log(LogLevel::warning, "{} is not tuned, and runs its default: {}", request_.label(),
          reason.what());
      const std::optional<Record> record = stored(request_.blank.key());
      return {defaults(record ? &*record : nullptr)};
    }
  }

private:
  Selection choose() {
    const bool anew = spec_.retune == Rebuild::always && can_compile();
    if (std::vector<Record> packed = carried(); !packed.empty() && !anew)
      return from_bundle(std::move(packed));
    const bool may_tune = spec_.retune != Rebuild::never && can_compile();
    const std::optional<Record> record = anew ? std::nullopt : stored(request_.blank.key());
    if (is_settled(record, may_tune)) return with_winner(*record, true);
    if (may_tune && !cannot_tune(config())) return tune(config().stream, anew);
    Selection selection =
        record && usable(*record, record->winner) ? confirmed(*record, true) : nearest();
    selection.is_provisional = selection.is_provisional || may_tune;
    return selection;
  }

  [[nodiscard]] LaunchConfig config() const {
    return request_.config_of(space_.candidate(first_valid()));
  }

  [[nodiscard]] bool can_compile() const {
    const Recipe& recipe = request_.recipe;
    return !space_.changes_code() ||
           (recipe.rebuild != Rebuild::never &&
            (!recipe.bundled || !recipe.bundled->bundle->sources.empty()));
  }

  [[nodiscard]] Point first_valid() const {
    std::optional<Point> point = next_valid(space_, is_valid_);
    if (!point) throw ArgumentError(fmt::format("no candidate of {} is valid", request_.label()));
    return std::move(*point);
  }

  /// Nothing unless it is a valid candidate of this Tuner.
  [[nodiscard]] std::optional<Point> usable(const Record& record, const Values& values) const {
    std::optional<Point> point =
        record.names == space_.names() ? space_.find(values) : std::nullopt;
    return point && is_valid_(*point) ? point : std::nullopt;
  }

  std::optional<Record> stored(const Hash& key) { return spec_.results.find(key, holds_); }

  /// `valid` may have been edited. A second run must be quick, so a large space is not looked
  /// through.
  [[nodiscard]] bool has_newly_valid(const Record& record) const {
    if ((spec_.options.valid && space_.size() > 4096) ||
        record.trials.size() >= spec_.options.max_candidates)
      return false;
    std::set<Values> tried;
    for (const TrialRecord& trial : record.trials) tried.insert(trial.values);
    for (auto point = next_valid(space_, is_valid_); point;
         point = next_valid(space_, is_valid_, point)) {
      if (!tried.contains(space_.values(*point))) return true;
    }
    return false;
  }

  /// Whether it has a winner that this program has checked, and there is no more to search.
  [[nodiscard]] bool is_settled(const std::optional<Record>& record, bool may_tune) const {
    if (!record || !usable(*record, record->winner) || !record->is_checked_by(request_.program))
      return false;
    const TuneOptions& options = spec_.options;
    const double budget = std::chrono::duration<double>(options.time_budget).count();
    const bool has_more =
        options.max_candidates > record->max_candidates ||
        (record->time_budget != 0 && (budget == 0 || budget > record->time_budget));
    const bool was_short =
        std::ranges::count(record->trials, Outcome::no_room, &TrialRecord::outcome) != 0;
    return !may_tune || !(was_short || (record->is_whole ? has_newly_valid(*record) : has_more));
  }

  /// The first candidate that `record` found right, and then the first few in the order written.
  [[nodiscard]] std::vector<Point> defaults(const Record* record) const {
    constexpr std::size_t most = 16;
    std::vector<Point> points;
    if (auto first = record ? usable(*record, record->first) : std::nullopt)
      points.push_back(std::move(*first));
    for (std::optional<Point> point = first_valid(); point && points.size() < most;
         point = next_valid(space_, is_valid_, point))
      points.push_back(*point);
    return points;
  }

  /// `is_own` if the record is of this very problem.
  [[nodiscard]] Selection with_winner(const Record& record, bool is_own) const {
    Selection selection{{usable(record, record.winner).value()},
                        is_own ? record.ranked() : std::vector<TrialRecord>(),
                        record.alignments};
    if (auto first = usable(record, record.first)) {
      selection.defaults = {std::move(*first)};
    } else {
      selection.defaults = defaults(nullptr);
    }
    return selection;
  }

  /// The same where no search may run. A winner from another build of the program is checked first.
  Selection confirmed(Record record, bool is_own) {
    if (record.is_checked_by(request_.program)) return with_winner(record, is_own);
    Selection instead{defaults(&record)};
    const Point winner = usable(record, record.winner).value();
    if ((instead.is_provisional = cannot_tune(config()))) return instead;
    const OneSearch one(request_);
    if (const std::string why = check_winner(request_, instead.points[0], winner, config().stream);
        !why.empty()) {
      log(LogLevel::warning,
          "{} runs its default, as its winner {} fails the check in this program ({}). Tune it "
          "again",
          request_.label(), values_text(record.names, record.winner), why);
      return instead;
    }
    record.programs = {request_.program};
    record.alignments = request_.alignments;
    spec_.results.save(record);
    return with_winner(record, is_own);
  }

  [[nodiscard]] std::vector<Record> nearest_first(std::vector<Record> records) const {
    std::ranges::stable_sort(records, {}, [&](const Record& one) {
      return problem_distance(one.problem, request_.blank.problem);
    });
    return records;
  }

  /// What the file's bundle has for this kernel, on any device.
  [[nodiscard]] std::vector<Record> carried() const {
    std::vector<Record> found;
    const auto& bundled = request_.recipe.bundled;
    if (!bundled) return found;
    const auto& tunings = bundled->bundle->tunings;
    const auto payload = tunings.find(bundled->file->name);
    try {
      if (payload != tunings.end()) found = read_payload(payload->second);
    } catch (const CorruptData& error) {
      throw SetupError(fmt::format("the bundle of {} needs a newer cukiln, or is damaged: {}",
                                   bundled->file->name, error.what()));
    }
    const ResultKey& own = request_.blank.family;
    std::erase_if(found, [&](const Record& one) {
      return one.family.kernel != own.kernel || one.family.options != own.options;
    });
    return found;
  }

  Selection from_bundle(std::vector<Record> records) {
    records = nearest_first(std::move(records));
    for (Record& record : records) {
      if (record.family != request_.blank.family || !usable(record, record.winner)) continue;
      // Its check is kept under what the bundle's sources are here.
      record.source = request_.blank.source;
      record.setup = request_.blank.setup;
      const std::optional<Record> known = stored(record.key());
      return confirmed(known && known->winner == record.winner ? *known : record,
                       record.problem == request_.blank.problem);
    }
    Selection selection{{first_valid()}};
    for (const Record& record : records) {
      if (auto first = usable(record, record.first)) selection.points.push_back(std::move(*first));
    }
    return selection;
  }

  /// The winner of the nearest problem that has one for these very inputs.
  Selection nearest() {
    const Record& own = request_.blank;
    for (const Record& line : nearest_first(spec_.results.problems(own.family))) {
      if (line.source != own.source || line.setup != own.setup) continue;
      const std::optional<Record> record = stored(line.key());
      if (record && usable(*record, record->winner)) return confirmed(*record, false);
    }
    return {defaults(nullptr)};
  }

  Selection tune(StreamView stream, bool anew) {
    const OneSearch one(request_);
    const Cache::Claim one_search = spec_.results.claim(request_.blank.key());
    std::optional<Record> record = stored(request_.blank.key());
    if (!anew && is_settled(record, true)) return with_winner(*record, true);
    // It may have gone on from a finished one that is elsewhere, and met a fault since.
    if (auto begun = spec_.results.find_begun(request_.blank.key(), holds_);
        begun && record && record->is_finished())
      record = std::move(begun);
    if (anew && record && record->is_finished()) {
      std::erase_if(record->trials, [](const TrialRecord& trial) {
        return !trial.is_fatal() || !Sandbox::must_share_context();
      });
      record->time_spent = 0;
    }
    std::optional<Point> hint;
    if (const auto lines = nearest_first(spec_.results.problems(request_.blank.family));
        !lines.empty())
      hint = space_.likest(lines[0].names, lines[0].winner);

    const EntryLock one_timing = spec_.results.claim_device();
    log(LogLevel::info, "tuning {}", request_.label());
    const Record result = search(request_, record.value_or(request_.blank), hint, stream);
    Selection selection = with_winner(result, true);
    log(LogLevel::info, "{} runs as {}, in {}", request_.label(),
        values_text(result.names, result.winner), time_text(selection.trials.at(0).seconds));
    return selection;
  }

  const Request& request_;
  const TuningSpec& spec_;
  const Space& space_;
  const IsValid is_valid_;
  const ResultStore::Holds holds_;
};

}  // namespace

bool cannot_tune(const LaunchConfig& config) {
  return captured_code || config.covers == Cover::nothing || is_capturing(config.stream.native());
}

Selection decide(const Request& request) { return Decision(request).make(); }

}  // namespace cukiln::detail::tuning
