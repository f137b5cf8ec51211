#include "tune/space/order.hpp"

#include <cmath>

namespace cukiln::detail::tuning {

std::optional<Point> next_valid(const Space& space, const IsValid& is_valid,
                                std::optional<Point> point) {
  const bool wants_first = !point;
  if (wants_first && is_valid(point.emplace(space.origin()))) return point;
  for (std::size_t step = 0; step < Space::walkable; ++step) {
    if (!space.advance(*point)) return std::nullopt;
    if (is_valid(*point)) return point;
  }
  if (!wants_first) return std::nullopt;
  std::vector<Point> any = Search(space.numbers(), is_valid, 0).ask(1);
  return any.empty() ? std::nullopt : std::optional(std::move(any[0]));
}

Order::Order(const Space& space, const IsValid& is_valid, const TuneOptions& options)
    : planned_(options.max_candidates) {
  if (space.size() <= Space::walkable) {
    Point point = space.origin();
    do {
      if (is_valid(point)) listed_.push_back(point);
    } while (listed_.size() <= planned_ && space.advance(point));
    plans_all_ = listed_.size() <= planned_;
    planned_ = std::min(planned_, listed_.size());
  }
  const auto numbers = space.numbers();
  // Where time may run out, the best had better come early.
  if (!plans_all_ || options.time_budget.count() != 0) {
    listed_.clear();
    model_.emplace(numbers, is_valid, options.seed);
  }
  // Large values unroll more and so compile longer, and a long compile that starts last leaves the
  // other cores idle.
  std::ranges::stable_sort(listed_, {}, [&](const Point& point) {
    double bulk = 0;
    for (std::size_t i = 0; i < point.size(); ++i) {
      if (const double value = numbers[i][point[i]]; value > 1) bulk += std::log(value);
    }
    return bulk;
  });
}

std::optional<Point> Order::next() {
  if (model_) listed_ = model_->ask(1);
  if (listed_.empty()) {
    plans_all_ = true;
    return std::nullopt;
  }
  Point point = std::move(listed_.back());
  listed_.pop_back();
  return point;
}

void Order::tell(const Point& point, std::optional<double> seconds) {
  if (model_) model_->tell(point, seconds);
}

}  // namespace cukiln::detail::tuning
