#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace cukiln::detail {

/// An index on each axis.
using Point = std::vector<std::uint32_t>;

/// Chooses which points of a space to measure next, so as to find the fastest in few tries. The
/// first are spread out, and the rest follow a model of the times so far. The same seed and calls
/// give the same points. Not thread-safe.
class Search {
public:
  /// Each axis has its values, in any order, with NaN for those that are not numbers. `is_valid`
  /// is called from ask(), often and perhaps twice for one point, and what it throws passes
  /// through.
  Search(std::vector<std::vector<double>> axes, std::function<bool(const Point&)> is_valid,
         std::uint64_t seed);
  ~Search();
  Search(Search&&) noexcept;
  Search& operator=(Search&&) noexcept;

  /// Valid points that were never asked or told, the most promising first, and unlike those that
  /// are asked and not yet told. Fewer or none when the space is used up. One of more than eight
  /// million points also counts as used up when that many tries in a row find nothing.
  std::vector<Point> ask(std::size_t count);

  /// With nothing for a failure. The point need not have been asked, and a second telling replaces
  /// the first. Throws ArgumentError if it is not in the space.
  void tell(const Point& point, std::optional<double> seconds);

private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace cukiln::detail
