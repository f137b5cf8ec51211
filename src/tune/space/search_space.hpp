#pragma once

#include "tune/space/search.hpp"

#include <random>
#include <unordered_map>

namespace cukiln::detail {

/// Unlike the standard's distributions, it gives the same numbers with every library.
class Random {
public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}
  std::uint64_t bits() { return engine_(); }
  std::size_t below(std::size_t end) { return engine_() % end; }
  /// In [0, 1).
  double fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

private:
  std::mt19937_64 engine_;
};

struct PointHash {
  std::size_t operator()(const Point& point) const {
    std::size_t hash = 0;
    for (const std::uint32_t index : point) hash = (hash ^ hash >> 29) * 0x9E3779B97F4A7C15 + index;
    return hash;
  }
};

struct SearchAxis {
  explicit SearchAxis(const std::vector<double>& values);
  [[nodiscard]] std::size_t size() const { return by_rank.size(); }

  /// The indices by rising value, with those that are no numbers last; and the inverse of that.
  std::vector<std::uint32_t> by_rank;
  std::vector<std::uint32_t> rank;
  /// By index.
  std::vector<bool> is_power_of_two;
  /// The indices of those.
  std::vector<std::uint32_t> powers_of_two;
  bool has_order = false;
  /// By index, how many of the points that are taken have it.
  std::vector<int> uses;
};

/// Finds valid points without listing the space, and knows which are taken. It walks through all
/// points in a shuffled order, as far as it needs to. Where valid ones are rare, it also tries near
/// those that it knows, and where constraints tend to hold.
class SearchSpace {
public:
  SearchSpace(const std::vector<std::vector<double>>& axes,
              std::function<bool(const Point&)> is_valid, Random& random);

  [[nodiscard]] const std::vector<SearchAxis>& axes() const { return axes_; }
  [[nodiscard]] bool contains(const Point& point) const;
  /// Valid, and not taken.
  [[nodiscard]] bool is_free(const Point& point) const;
  void take(const Point& point);

  /// Free points in a random order: `count`, or what a brief look finds. Empty only if a long look
  /// finds none.
  std::vector<Point> sample(std::size_t count);
  /// A free point whose values have seldom been taken, with a liking for powers of two.
  /// Nothing if sample() finds none.
  std::optional<Point> unlike_those_taken();
  /// Changes one axis, more often to a value close by. The result may be invalid.
  void nudge(Point& point);

private:
  bool walk();
  bool guess();
  bool consider(const Point& point);

  std::vector<SearchAxis> axes_;
  /// Those with more than one value.
  std::vector<std::size_t> varying_;
  std::function<bool(const Point&)> is_valid_;
  Random& random_;

  /// The number of points; nothing if that is past 2^62, and the walk is by chance alone.
  std::optional<std::uint64_t> size_ = 1;
  std::uint64_t shuffle_;
  std::uint64_t step_ = 0;
  std::uint64_t walked_ = 0;

  /// Whether each point that was found or told is taken.
  std::unordered_map<Point, bool, PointHash> known_;
  std::vector<const Point*> in_order_;
  /// Some may have been taken since.
  std::vector<const std::pair<const Point, bool>*> stock_;
  Point scratch_;
};

}  // namespace cukiln::detail
