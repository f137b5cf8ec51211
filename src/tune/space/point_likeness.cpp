#include "tune/space/point_likeness.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cukiln::detail {
namespace {

using SquareMatrix = std::vector<std::vector<double>>;

/// Of a symmetric matrix that is positive definite, by sweeping one pivot at a time.
void invert_symmetric(SquareMatrix& matrix) {
  const std::size_t size = matrix.size();
  std::vector<double> column(size);
  for (std::size_t k = 0; k < size; ++k) {
    for (std::size_t i = 0; i < size; ++i) column[i] = matrix[std::max(i, k)][std::min(i, k)];
    for (std::size_t i = 0; i < size; ++i) {
      const double factor = column[i] / column[k];
      double* const row = matrix[i].data();
      for (std::size_t j = 0; j <= i; ++j) row[j] -= factor * column[j];
    }
    for (std::size_t i = 0; i < size; ++i)
      matrix[std::max(i, k)][std::min(i, k)] = (i == k ? -1 : column[i]) / column[k];
  }
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) matrix[j][i] = matrix[i][j] = -matrix[i][j];
  }
}

}  // namespace

Features::Features(const std::vector<SearchAxis>& axes, std::span<const Point> points)
    : width((points.size() + lanes - 1) / lanes * lanes),
      place(axes.size(), std::vector<float>(width)),
      is_round(place) {
  for (std::size_t a = 0; a < axes.size(); ++a) {
    const auto last = static_cast<float>(std::max<std::size_t>(axes[a].size() - 1, 1));
    for (std::size_t i = 0; i < points.size(); ++i) {
      place[a][i] = static_cast<float>(axes[a].rank[points[i][a]]) / last;
      is_round[a][i] = axes[a].is_power_of_two[points[i][a]] ? 1 : 0;
    }
  }
}

PointLikeness::PointLikeness(const std::vector<SearchAxis>& axes)
    : learned_(axes.size() * ways + 1) {
  for (const SearchAxis& axis : axes) {
    usual_.push_back(axis.has_order ? std::array{0.15, 0.05, 0.075} : std::array{0.0, 0.18, 0.0});
  }
}

double PointLikeness::weight(std::size_t axis, std::size_t way) const {
  return usual_[axis][way] * std::exp(learned_[axis * ways + way]);
}

double PointLikeness::noise() const { return 0.001 + 0.03 * std::exp(learned_.back()); }

std::vector<float> PointLikeness::row(const Features& points, std::size_t one) const {
  std::vector<float> sums(points.width);
  for (std::size_t a = 0; a < usual_.size(); ++a) {
    const auto far = static_cast<float>(weight(a, 0));
    const auto other = static_cast<float>(weight(a, 1));
    const auto unround = static_cast<float>(weight(a, 2));
    const float* const place = points.place[a].data();
    const float* const is_round = points.is_round[a].data();
    for (std::size_t at = 0; at < points.width; at += Features::lanes) {
      float part[Features::lanes];
      for (std::size_t i = 0; i < Features::lanes; ++i) {
        const float apart = std::abs(place[at + i] - place[one]);
        // 0 or 1, with no branch, which would keep the loop from being vectorised.
        const float differs = apart * 1e9F / (apart * 1e9F + 1e-9F);
        part[i] = sums[at + i] + far * apart + other * differs +
                  unround * std::abs(is_round[at + i] - is_round[one]);
      }
      std::ranges::copy(part, &sums[at]);
    }
  }
  for (float& sum : sums) sum = std::exp(-sum);
  return sums;
}

/// Of minus the logarithm of the posterior, with the scale of the scores at its likeliest.
std::vector<double> PointLikeness::gradient(const Features& points,
                                            std::span<const double> scores) const {
  const std::size_t count = scores.size();
  SquareMatrix alike;
  for (std::size_t i = 0; i < count; ++i) {
    const std::vector<float> one = row(points, i);
    alike.emplace_back(one.data(), one.data() + count)[i] += noise();
  }
  SquareMatrix inverse = alike;
  invert_symmetric(inverse);
  std::vector<double> pull;
  for (const auto& one : inverse)
    pull.push_back(std::inner_product(one.begin(), one.end(), scores.begin(), 0.0));
  const double precision = static_cast<double>(count) /
                           std::inner_product(pull.begin(), pull.end(), scores.begin(), 1e-12);

  std::vector<double> slopes(learned_.size());
  for (std::size_t i = 0; i < count; ++i) {
    slopes.back() += (inverse[i][i] - precision * pull[i] * pull[i]) * noise() / 2;
    for (std::size_t j = 0; j < i; ++j)
      alike[i][j] *= precision * pull[i] * pull[j] - inverse[i][j];
  }
  slopes.back() += learned_.back();
  for (std::size_t a = 0; a < usual_.size(); ++a) {
    std::array<double, ways> sums{};
    const std::vector<float>& place = points.place[a];
    const std::vector<float>& is_round = points.is_round[a];
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < i; ++j) {
        sums[0] += alike[i][j] * std::abs(place[i] - place[j]);
        sums[1] += alike[i][j] * static_cast<double>(place[i] != place[j]);
        sums[2] += alike[i][j] * std::abs(is_round[i] - is_round[j]);
      }
    }
    // The prior: an axis's ways share one factor, and each has a lesser one of its own. These are
    // the variances of their logarithms.
    constexpr double shared = 1;
    constexpr double own = 0.5;
    const double* const logs = &learned_[a * ways];
    const double common = (logs[0] + logs[1] + logs[2]) * shared / (own + ways * shared);
    for (std::size_t way = 0; way < ways; ++way)
      slopes[a * ways + way] = sums[way] * weight(a, way) + (logs[way] - common) / own;
  }
  return slopes;
}

void PointLikeness::fit(const Features& points, std::span<const double> scores) {
  // Each weight has a stride of its own, which halves when it overshoots.
  std::vector<double> strides(learned_.size(), 0.3);
  std::vector<double> before(learned_.size());
  for (int step = 0; step < 4; ++step) {
    const std::vector<double> slopes = gradient(points, scores);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      if (slopes[i] * before[i] < 0) strides[i] /= 2;
      learned_[i] =
          std::clamp(learned_[i] - strides[i] * std::clamp(slopes[i], -1.0, 1.0), -6.0, 4.0);
    }
    before = slopes;
  }
}

}  // namespace cukiln::detail
