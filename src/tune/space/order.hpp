#pragma once

#include "tune/space/space.hpp"

namespace cukiln::detail::tuning {

using IsValid = std::function<bool(const Point&)>;

/// The valid point after `point` in the order written, or with nothing the first. Where they are
/// too rare to be found that way, the first is some other, and the rest are left out.
std::optional<Point> next_valid(const Space& space, const IsValid& is_valid,
                                std::optional<Point> point = {});

/// Which candidates to try: all if the budget allows, and otherwise those that a model picks.
class Order {
public:
  Order(const Space& space, const IsValid& is_valid, const TuneOptions& options);

  /// It may give one that has been told of.
  std::optional<Point> next();
  void tell(const Point& point, std::optional<double> seconds);

  /// Whether what comes next depends on the times so far.
  [[nodiscard]] bool learns() const { return model_.has_value(); }
  [[nodiscard]] std::size_t planned() const { return planned_; }
  /// Whether that is all of the valid ones.
  [[nodiscard]] bool plans_all() const { return plans_all_; }

private:
  /// The next one last.
  std::vector<Point> listed_;
  std::optional<Search> model_;
  std::size_t planned_;
  bool plans_all_ = false;
};

}  // namespace cukiln::detail::tuning
