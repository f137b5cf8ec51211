#pragma once

#include "tune/space/point_likeness.hpp"

namespace cukiln::detail {

/// What a Gaussian process expects of the scores of a fixed set of points. Lower is better.
class GaussianProcess {
public:
  /// The points start with those that have the scores. Then come `pending` that are being measured,
  /// and the rest are candidates. It takes time in proportion to points times scores squared.
  GaussianProcess(const std::vector<SearchAxis>& axes, PointLikeness likeness,
                  std::vector<Point> points, std::span<const double> scores, std::size_t pending);

  /// The candidate that is expected to gain most on the best so far, which is pending from then on.
  /// Null if none is left.
  const Point* pick();

private:
  /// Gives how surprising the score was, in standard deviations.
  double learn(std::size_t point, double score);
  void assume(std::size_t point);

  const PointLikeness likeness_;
  const std::vector<Point> points_;
  const Features features_;
  std::vector<float> mean_;
  std::vector<float> variance_;
  /// Of the covariance's Cholesky factor: one for each point that was learned or assumed.
  std::vector<std::vector<float>> columns_;
  std::vector<bool> is_used_;
  double best_ = 0;
  double scale_ = 0;
};

}  // namespace cukiln::detail
