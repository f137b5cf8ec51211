#pragma once

#include "tune/space/search_space.hpp"

#include <array>
#include <span>

namespace cukiln::detail {

/// Points as the model sees them, with a row for each axis.
class Features {
public:
  /// Rows are padded to a multiple of this, so that loops over them vectorise.
  static constexpr std::size_t lanes = 16;

  Features(const std::vector<SearchAxis>& axes, std::span<const Point> points);

  /// With the padding.
  std::size_t width;
  /// From 0 to 1 along the axis.
  std::vector<std::vector<float>> place;
  /// 1 for a power of two, which on a GPU often behaves unlike its neighbours; else 0.
  std::vector<std::vector<float>> is_round;
};

/// How alike the times of two points are expected to be: the covariance of a Gaussian process. It
/// is exp(-distance), and each axis adds to the distance in three ways, with weights that are
/// learned: by how far apart the values are, by their differing at all, and by only one being
/// round.
class PointLikeness {
public:
  explicit PointLikeness(const std::vector<SearchAxis>& axes);

  /// Of one point with each.
  [[nodiscard]] std::vector<float> row(const Features& points, std::size_t one) const;
  /// The share of a score's variance that no other point explains.
  [[nodiscard]] double noise() const;

  /// Moves the weights a few steps towards those under which the scores are likeliest.
  void fit(const Features& points, std::span<const double> scores);

private:
  static constexpr std::size_t ways = 3;
  [[nodiscard]] std::vector<double> gradient(const Features& points,
                                             std::span<const double> scores) const;
  [[nodiscard]] double weight(std::size_t axis, std::size_t way) const;

  /// Before anything is learned, by axis.
  std::vector<std::array<double, ways>> usual_;
  /// The logarithms of the factors on those: of each axis's ways, and last of the noise.
  std::vector<double> learned_;
};

}  // namespace cukiln::detail
