#include "tune/space/gaussian_process.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

namespace cukiln::detail {
namespace {

/// Times jump in ways that the model cannot foresee, so its doubt is taken for larger than it is.
constexpr double boldness = 3;

/// The mean of max(0, x), for a normal x.
double expected_gain(double mean, double deviation) {
  const double z = mean / deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return deviation * (z * std::erfc(-z / std::numbers::sqrt2) / 2 + density);
}

}  // namespace

GaussianProcess::GaussianProcess(const std::vector<SearchAxis>& axes, PointLikeness likeness,
                                 std::vector<Point> points, std::span<const double> scores,
                                 std::size_t pending)
    : likeness_(std::move(likeness)),
      points_(std::move(points)),
      features_(axes, points_),
      mean_(features_.width, 0),
      variance_(features_.width, 1),
      is_used_(points_.size()) {
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scale_ += std::pow(learn(i, scores[i]), 2) / static_cast<double>(scores.size());
    best_ = std::min(best_, scores[i]);
  }
  for (std::size_t i = 0; i < pending; ++i) assume(scores.size() + i);
}

double GaussianProcess::learn(std::size_t point, double score) {
  std::vector<float> column = likeness_.row(features_, point);
  // Nearly all of the search's time is spent here. Written in fours, it is vectorised at -O2.
  for (const std::vector<float>& earlier : columns_) {
    const float factor = earlier[point];
    const float* const from = earlier.data();
    float* const to = column.data();
    for (std::size_t at = 0; at < features_.width; at += 4) {
      const float part[]{to[at] - factor * from[at], to[at + 1] - factor * from[at + 1],
                         to[at + 2] - factor * from[at + 2], to[at + 3] - factor * from[at + 3]};
      std::memcpy(to + at, part, sizeof part);
    }
  }
  const auto deviation =
      static_cast<float>(std::sqrt(std::max(variance_[point], 0.0F) + likeness_.noise()));
  const float surprise = (static_cast<float>(score) - mean_[point]) / deviation;
  for (std::size_t i = 0; i < column.size(); ++i) {
    // Arithmetic on the smallest floats is very slow, and they change nothing.
    column[i] = std::abs(column[i]) < 1e-12F ? 0 : column[i] / deviation;
    mean_[i] += column[i] * surprise;
    variance_[i] -= column[i] * column[i];
  }
  columns_.push_back(std::move(column));
  is_used_[point] = true;
  return surprise;
}

/// That it measures as expected, which leaves less to gain near it.
void GaussianProcess::assume(std::size_t point) {
  best_ = std::min<double>(best_, mean_[point]);
  learn(point, mean_[point]);
}

const Point* GaussianProcess::pick() {
  std::optional<std::size_t> chosen;
  double most = 0;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (is_used_[i]) continue;
    const double variance = boldness * scale_ * std::max(variance_[i], 0.0F);
    const double gain = expected_gain(best_ - mean_[i], std::sqrt(variance + 1e-12));
    if (chosen && gain <= most) continue;
    chosen = i;
    most = gain;
  }
  if (!chosen) return nullptr;
  assume(*chosen);
  return &points_[*chosen];
}

}  // namespace cukiln::detail
