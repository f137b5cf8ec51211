#include "tune/verdict.hpp"

#include "driver/stream.hpp"
#include "launch/capture.hpp"
#include "support/log.hpp"
#include "tune/progress.hpp"
#include "tune/rig.hpp"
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

class Decision {
public:
  explicit Decision(const Request& request)
      : request_(request),
        subject_(request.subject),
        space_(subject_.space),
        is_valid_(request.validity()),
        holds_([inputs = InputNames(request.recipe)](const Record& one) {
          return inputs.hold(one);
        }) {}

  Verdict make() {
    const bool anew = subject_.retune == Rebuild::always && can_compile();
    if (std::vector<Record> packed = carried(); !packed.empty() && !anew)
      return from_bundle(std::move(packed));
    const bool may_tune = subject_.retune != Rebuild::never && can_compile();
    if (auto verdict = anew ? std::nullopt : taken(stored(request_.blank.key()), may_tune))
      return std::move(*verdict);

    const LaunchConfig config = request_.config_of(space_.candidate(first_valid()));
    if (!may_tune) return stand_in();
    if (cannot_tune(config)) {
      Verdict verdict = stand_in();
      verdict.is_provisional = true;
      return verdict;
    }
    try {
      return tune(config.stream, anew);
    } catch (const NoRoom& error) {
      log(LogLevel::warning, "{} is not tuned, as there is no room to save its outputs: {}",
          request_.label(), error.what());
      return stand_in();
    }
  }

private:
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

  std::optional<Record> stored(const Hash& key) { return subject_.shelf.find(key, holds_); }

  /// `valid` may have been edited. A second run must be quick, so a large space is not looked
  /// through.
  [[nodiscard]] bool has_newly_valid(const Record& record) const {
    if ((subject_.options.valid && space_.size() > 4096) ||
        record.trials.size() >= subject_.options.max_candidates)
      return false;
    std::set<Values> tried;
    for (const TrialRecord& trial : record.trials) tried.insert(trial.values);
    for (auto point = next_valid(space_, is_valid_); point;
         point = next_valid(space_, is_valid_, point)) {
      if (!tried.contains(space_.values(*point))) return true;
    }
    return false;
  }

  /// Nothing if there is more to search.
  [[nodiscard]] std::optional<Verdict> taken(const std::optional<Record>& record,
                                             bool may_tune) const {
    const std::optional<Point> winner = record ? usable(*record, record->winner) : std::nullopt;
    if (!winner) return std::nullopt;
    const TuneOptions& options = subject_.options;
    const double budget = std::chrono::duration<double>(options.time_budget).count();
    const bool has_more =
        options.max_candidates > record->max_candidates ||
        (record->time_budget != 0 && (budget == 0 || budget > record->time_budget));
    if (may_tune && (record->is_whole ? has_newly_valid(*record) : has_more)) return std::nullopt;
    return Verdict{{*winner}, record->ranked()};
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
      if (payload != tunings.end()) found = read_payload<std::vector<Record>>(payload->second);
    } catch (const CorruptData& error) {
      throw SetupError(fmt::format("the bundle of {} needs a newer cukiln, or is damaged: {}",
                                   bundled->file->name, error.what()));
    }
    const Family& own = request_.blank.family;
    std::erase_if(found, [&](const Record& one) {
      return one.family.kernel != own.kernel || one.family.options != own.options;
    });
    return found;
  }

  [[nodiscard]] Verdict from_bundle(std::vector<Record> records) const {
    records = nearest_first(std::move(records));
    Verdict verdict;
    for (const Record& record : records) {
      auto winner =
          record.family == request_.blank.family ? usable(record, record.winner) : std::nullopt;
      if (!winner) continue;
      if (record.problem == request_.blank.problem && verdict.points.empty())
        return {{*winner}, record.ranked()};
      verdict.points.push_back(std::move(*winner));
    }
    verdict.points.push_back(first_valid());
    for (const Record& record : records) {
      if (auto first = usable(record, record.first)) verdict.points.push_back(std::move(*first));
    }
    return verdict;
  }

  /// The nearest problem's winner for these very inputs, and then the first few candidates.
  Verdict stand_in() {
    constexpr std::size_t most = 16;
    const Record& own = request_.blank;
    Verdict verdict;
    for (const Record& line : nearest_first(subject_.shelf.problems(own.family))) {
      if (line.source != own.source || line.setup != own.setup) continue;
      const std::optional<Record> record = stored(line.key());
      if (auto winner = record ? usable(*record, record->winner) : std::nullopt) {
        verdict.points.push_back(std::move(*winner));
        break;
      }
    }
    for (std::optional<Point> point = first_valid(); point && verdict.points.size() < most;
         point = next_valid(space_, is_valid_, point))
      verdict.points.push_back(*point);
    return verdict;
  }

  Verdict tune(StreamView stream, bool anew) {
    static thread_local bool is_tuning = false;
    if (is_tuning) {
      throw ArgumentError(
          fmt::format("{} cannot be tuned from a function of another search", request_.label()));
    }
    const std::unique_ptr<bool, void (*)(bool*)> flag(&(is_tuning = true),
                                                      [](bool* it) { *it = false; });

    const Cache::Claim one_search = subject_.shelf.claim(request_.blank.key());
    std::optional<Record> record = stored(request_.blank.key());
    if (auto verdict = anew ? std::nullopt : taken(record, true)) return std::move(*verdict);
    // It may have gone on from a finished one that is elsewhere, and met a fault since.
    if (auto begun = subject_.shelf.find_begun(request_.blank.key(), holds_);
        begun && record && record->is_finished())
      record = std::move(begun);
    if (anew && record && record->is_finished()) {
      std::erase_if(record->trials, std::not_fn(&TrialRecord::is_fatal));
      record->time_spent = 0;
    }
    std::optional<Point> hint;
    if (const auto lines = nearest_first(subject_.shelf.problems(request_.blank.family));
        !lines.empty())
      hint = space_.likest(lines[0].names, lines[0].winner);

    const EntryLock one_timing = subject_.shelf.claim_device();
    log(LogLevel::info, "tuning {}", request_.label());
    const Record result = search(request_, record.value_or(request_.blank), hint, stream);
    Verdict verdict{{space_.find(result.winner).value()}, result.ranked()};
    log(LogLevel::info, "{} runs as {}, in {}", request_.label(),
        values_text(result.names, result.winner), time_text(verdict.trials.at(0).seconds));
    return verdict;
  }

  const Request& request_;
  const Subject& subject_;
  const Space& space_;
  const IsValid is_valid_;
  const Shelf::Holds holds_;
};

}  // namespace

bool cannot_tune(const LaunchConfig& config) {
  return captured_code || config.covers == Cover::nothing || is_capturing(config.stream.native());
}

Verdict decide(const Request& request) { return Decision(request).make(); }

}  // namespace cukiln::detail::tuning
