#include "tune/space/search.hpp"

#include <cukiln/error.hpp>

#include "tune/space/gaussian_process.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

namespace cukiln::detail {
namespace {

constexpr std::size_t least_modelled = 8;
// These bound the model's time, however long the search goes on.
constexpr std::size_t most_fitted = 112;
constexpr std::size_t most_modelled = 224;
constexpr std::size_t most_pending = 64;
constexpr std::size_t random_candidates = 1000;
constexpr std::size_t nearby_candidates = 1500;

}  // namespace

class Search::State {
public:
  State(const std::vector<std::vector<double>>& axes, std::function<bool(const Point&)> is_valid,
        std::uint64_t seed)
      : random_(seed), space_(axes, std::move(is_valid), random_), likeness_(space_.axes()) {}

  std::vector<Point> ask(std::size_t count) {
    // Asking for one point at a time must not cost a forecast for each.
    if (news_ > results_.size() / 32) forecast_.reset();
    std::vector<Point> asked;
    while (asked.size() < count) {
      const Point* modelled = results_.size() < least_modelled ? nullptr : modelled_point();
      const std::optional<Point> next = modelled ? *modelled : space_.unlike_those_taken();
      if (!next) break;
      space_.take(*next);
      pending_.push_back(*next);
      asked.push_back(*next);
    }
    return asked;
  }

  void tell(const Point& point, std::optional<double> seconds) {
    if (!space_.contains(point)) throw ArgumentError("a result is for a point outside the space");
    space_.take(point);
    std::erase(pending_, point);
    const auto [entry, added] = result_of_.try_emplace(point, results_.size());
    if (added) results_.push_back({point, 0});
    const bool worked = seconds && *seconds >= 0;
    results_[entry->second].log_time = worked ? std::log(std::max(*seconds, 1e-12)) : HUGE_VAL;
    ++news_;
  }

private:
  struct Result {
    Point point;
    /// Infinite for a failure.
    double log_time;
  };
  struct Lesson {
    std::vector<Point> points;
    std::vector<double> scores;
  };

  const Point* modelled_point() {
    if (const Point* point = pick()) return point;
    // The last one had nothing to offer, and nothing has been learned since.
    if (news_ == 0 && picks_ <= 1) return nullptr;
    make_forecast();
    return pick();
  }

  const Point* pick() {
    while (forecast_ && picks_++ < most_pending) {
      const Point* point = forecast_->pick();
      if (!point || space_.is_free(*point)) return point;
    }
    return nullptr;
  }

  /// None while all results are the same.
  void make_forecast() {
    forecast_.reset();
    news_ = picks_ = 0;
    std::vector<const Result*> ranked;
    ranked.reserve(results_.size());
    for (const Result& result : results_) ranked.push_back(&result);
    std::ranges::stable_sort(ranked, {}, &Result::log_time);
    if (ranked.front()->log_time == ranked.back()->log_time) return;

    const Lesson few = lesson(ranked, most_fitted);
    likeness_.fit(Features(space_.axes(), few.points), few.scores);
    auto [points, scores] = lesson(ranked, most_modelled);
    const std::size_t pending = std::min(pending_.size(), most_pending);
    points.insert(points.end(), pending_.end() - static_cast<std::ptrdiff_t>(pending),
                  pending_.end());
    std::ranges::move(candidates(ranked), std::back_inserter(points));
    forecast_.emplace(space_.axes(), likeness_, std::move(points), scores, pending);
  }

  /// The best results and a sample of the others, with scores of mean 0 and variance 1.
  Lesson lesson(std::vector<const Result*> ranked, std::size_t most) {
    // How slow the slow ones are says nothing of where the fast ones lie. Failures count as slow.
    const auto failures = std::ranges::lower_bound(ranked, HUGE_VAL, {}, &Result::log_time);
    const double best = ranked.front()->log_time;
    double cap = ranked.begin()[(failures - ranked.begin()) / 2]->log_time;
    if (cap == best) cap = best + 0.1;

    Lesson made;
    for (std::size_t i = 0; i < std::min(most, ranked.size()); ++i) {
      if (i >= most / 3) std::swap(ranked[i], ranked[i + random_.below(ranked.size() - i)]);
      made.points.push_back(ranked[i]->point);
      made.scores.push_back(std::min(ranked[i]->log_time, cap));
    }
    const auto count = static_cast<double>(made.scores.size());
    const double mean = std::accumulate(made.scores.begin(), made.scores.end(), 0.0) / count;
    double variance = 1e-24;
    for (const double score : made.scores) variance += (score - mean) * (score - mean) / count;
    for (double& score : made.scores) score = (score - mean) / std::sqrt(variance);
    return made;
  }

  /// Some from anywhere, and some made from good points by changing or mixing them.
  std::vector<Point> candidates(const std::vector<const Result*>& ranked) {
    std::vector<Point> all = space_.sample(random_candidates);
    std::unordered_set<Point, PointHash> seen(all.begin(), all.end());
    const auto good = [&]() -> const Point& {
      const double among = std::min(static_cast<double>(ranked.size()), 32.0);
      return ranked[static_cast<std::size_t>(std::pow(among + 1, random_.fraction())) - 1]->point;
    };
    const std::size_t wanted = all.size() + nearby_candidates;
    Point point;
    for (std::size_t tries = 0; tries < 4 * nearby_candidates && all.size() < wanted; ++tries) {
      point = good();
      const bool mixes = random_.below(4) == 0;
      if (mixes) {
        const Point& other = good();
        for (std::size_t a = 0; a < point.size(); ++a)
          point[a] = random_.below(2) ? point[a] : other[a];
      }
      if (!mixes) space_.nudge(point);
      while (random_.below(2) == 0) space_.nudge(point);
      if (!seen.contains(point) && space_.is_free(point)) all.push_back(*seen.insert(point).first);
    }
    return all;
  }

  Random random_;
  SearchSpace space_;
  PointLikeness likeness_;
  std::vector<Result> results_;
  std::unordered_map<Point, std::size_t, PointHash> result_of_;
  std::vector<Point> pending_;
  std::optional<GaussianProcess> forecast_;
  /// Results and picks since the forecast was made.
  std::size_t news_ = 0;
  std::size_t picks_ = 0;
};

Search::Search(
    std::vector<std::vector<double>> axes,  // NOLINT(performance-unnecessary-value-param)
    std::function<bool(const Point&)> is_valid, std::uint64_t seed)
    : state_(std::make_unique<State>(axes, std::move(is_valid), seed)) {}
Search::~Search() = default;
Search::Search(Search&&) noexcept = default;
Search& Search::operator=(Search&&) noexcept = default;

std::vector<Point> Search::ask(std::size_t count) { return state_->ask(count); }
void Search::tell(const Point& point, std::optional<double> seconds) {
  state_->tell(point, seconds);
}

}  // namespace cukiln::detail
