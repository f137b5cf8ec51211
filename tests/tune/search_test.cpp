#include "tune/space/search.hpp"

#include "harness/support.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

using namespace cukiln;
using detail::Search;

namespace {

using SearchPoint = detail::Point;
using SearchAxes = std::vector<std::vector<double>>;

/// Each with the values 1 to `size`.
SearchAxes counted_axes(std::size_t count, std::size_t size) {
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), 1);
  return {count, values};
}

bool any_point(const SearchPoint&) { return true; }

/// 1 at its bottom, which is off centre.
std::optional<double> bowl(const SearchPoint& point) {
  double time = 1;
  for (std::size_t i = 0; i < point.size(); ++i)
    time += std::pow((point[i] - 2.0 - static_cast<double>(i)) / 4, 2);
  return time;
}

struct Searched {
  std::vector<SearchPoint> points;
  double best = HUGE_VAL;
};

Searched run_search(Search search, std::size_t budget,
                    const std::function<std::optional<double>(const SearchPoint&)>& time_of,
                    std::size_t batch = 8) {
  Searched run;
  for (std::vector<SearchPoint> asked;
       run.points.size() < budget && !(asked = search.ask(batch)).empty();) {
    for (const SearchPoint& point : asked) {
      search.tell(point, time_of(point));
      run.best = std::min(run.best, time_of(point).value_or(HUGE_VAL));
      run.points.push_back(point);
    }
  }
  CHECK(std::set(run.points.begin(), run.points.end()).size() == run.points.size());
  return run;
}

}  // namespace

TEST_CASE("a search gives each valid point of a small space once") {
  const SearchAxes axes{
      {64, 16, 32, 48, 8}, {NAN, NAN, NAN}, {7}, {0, 1}, {-1, 0.5, NAN, HUGE_VAL}};
  const auto is_valid = [](const SearchPoint& point) { return (point[0] + point[1]) % 3 != 0; };
  const auto always_fails = [](const SearchPoint&) { return std::optional<double>(); };
  const auto takes_no_time = [](const SearchPoint&) { return std::optional(0.0); };
  for (const std::size_t batch : {1U, 7U, 1000U}) {
    for (const auto time_of : {&bowl, +always_fails, +takes_no_time}) {
      const Searched run = run_search({axes, is_valid, batch}, 1000, time_of, batch);
      CHECK(run.points.size() == 10 * 2 * 4);
      CHECK(std::ranges::all_of(run.points, is_valid));
    }
  }
}

TEST_CASE("spaces with one point or none are searched too") {
  CHECK(Search({}, any_point, 0).ask(5) == std::vector<SearchPoint>(1));
  CHECK(Search({{1, 2}, {}}, any_point, 0).ask(5).empty());
  CHECK(Search(
            counted_axes(3, 9), [](const SearchPoint&) { return false; }, 0)
            .ask(5)
            .empty());
  CHECK(Search(counted_axes(3, 9), any_point, 0).ask(0).empty());
}

TEST_CASE("a search never gives a point that is pending or was told") {
  Search search(counted_axes(2, 8), any_point, 1);
  std::set<SearchPoint> seen;
  for (std::uint32_t i = 0; i < 20; ++i) {
    const SearchPoint point{i % 8, i / 8};
    search.tell(point, bowl(point));
    search.tell(point, i == 3 ? NAN : *bowl(point));
    seen.insert(point);
  }
  for (int i = 0; i < 9; ++i) {
    for (const SearchPoint& point : search.ask(5)) CHECK(seen.insert(point).second);
  }
  CHECK(seen.size() == 64);
  CHECK_ERROR(ArgumentError, search.tell({8, 0}, 1), "outside the space");
  CHECK_ERROR(ArgumentError, search.tell({0}, 1), "outside the space");
}

TEST_CASE("an exception from the constraint loses no point") {
  int calls = 0;
  Search search(
      counted_axes(2, 5),
      [&](const SearchPoint&) {
        if (++calls == 13) throw std::logic_error("once");
        return true;
      },
      0);
  CHECK_THROWS_AS(search.ask(25), std::logic_error);
  CHECK(search.ask(100).size() == 25);
}

TEST_CASE("a seed decides the points") {
  const auto points = [](std::uint64_t seed) {
    return run_search({counted_axes(4, 10), any_point, seed}, 24, bowl).points;
  };
  CHECK(points(5) == points(5));
  CHECK(points(5) != points(6));
}

TEST_CASE("the model finds the bottom of a bowl of a billion points, past failures") {
  // Fewer than one point in 100,000 is under 1.5.
  const auto time_of = [](const SearchPoint& point) {
    return point[0] > 6 ? std::nullopt : bowl(point);
  };
  std::size_t calls = 0;
  const auto counts = [&](const SearchPoint&) { return ++calls != 0; };
  const SearchAxes axes = counted_axes(9, 10);
  CHECK(run_search({axes, counts, 1}, 120, time_of).best < 1.5);
  CHECK(calls < 100'000);
}

TEST_CASE("a resumed search goes on from what it is told") {
  const Searched first = run_search({counted_axes(4, 12), any_point, 1}, 48, bowl);
  Search resumed(counted_axes(4, 12), any_point, 2);
  for (const SearchPoint& point : first.points) resumed.tell(point, bowl(point));
  const auto mean_of_next = [](Search search) {
    double mean = 0;
    for (const SearchPoint& point : search.ask(4)) mean += *bowl(point) / 4;
    return mean;
  };
  CHECK(mean_of_next(std::move(resumed)) < mean_of_next({counted_axes(4, 12), any_point, 2}) / 2);
}

TEST_CASE("rare valid points are found without listing the space") {
  std::function<bool(const SearchPoint&)> is_valid;
  SUBCASE("a bounded product") {
    is_valid = [](const SearchPoint& p) { return (p[0] + 1) * (p[1] + 1) * (p[2] + 1) <= 32; };
  }
  SUBCASE("equal values") {
    is_valid = [](const SearchPoint& p) { return p[0] == p[1] && p[1] == p[2]; };
  }
  SUBCASE("divisors") {
    is_valid = [](const SearchPoint& p) {
      return std::ranges::all_of(p, [](std::uint32_t index) { return 4096 % (index + 1) == 0; });
    };
  }
  std::size_t calls = 0;
  const auto counts = [&](const SearchPoint& point) { return ++calls != 0 && is_valid(point); };
  const Searched run = run_search({counted_axes(3, 1000), counts, 3}, 32, bowl);
  CHECK(run.points.size() == 32);
  CHECK(std::ranges::all_of(run.points, is_valid));
  CHECK(calls < 1'000'000);
}

TEST_CASE("a space too large to count is searched all the same") {
  CHECK(run_search({counted_axes(24, 16), any_point, 0}, 24, bowl).points.size() == 24);
}
