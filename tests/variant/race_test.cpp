#include "variant/race.hpp"

#include <doctest/doctest.h>

#include <functional>
#include <random>

using cukiln::detail::Race;

namespace {

/// `time` gets the entrant and the number of the launch.
Race::Result run_race(std::size_t entrants, const std::function<double(std::size_t, int)>& time) {
  Race race({.entrants = std::vector<cukiln::detail::RaceRecord::Entrant>(entrants)});
  int launch = 0;
  while (const auto next = race.next()) {
    race.started(*next);
    race.finished(*next, time(*next, launch++));
  }
  return race.result().value();
}

}  // namespace

TEST_CASE("a race finds the fastest, through noise, drift and launches that were held up") {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const std::size_t count = 2 + seed % 9;
    const std::size_t best = 1 + random() % (count - 1);
    const Race::Result result = run_race(count, [&](std::size_t entrant, int launch) {
      const double own = entrant == best          ? 0.8
                         : entrant == Race::plain ? 1
                                                  : 0.95 + 0.05 * static_cast<double>(entrant);
      return own * (1 + 0.001 * launch) * std::uniform_real_distribution(0.99, 1.01)(random) *
             (launch == static_cast<int>(seed % 50) ? 9 : 1);
    });
    CHECK(result.winner == best);
    CHECK(result.speedup == doctest::Approx(1.25).epsilon(0.04));
  }
}

TEST_CASE("slower variants seldom win, however much the launches vary") {
  int wins = 0;
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const unsigned period = 2 + seed % 5;
    const auto time = [&](std::size_t entrant, int launch) {
      const double work = seed % 2 == 0 ? std::uniform_real_distribution(1.0, 3.0)(random)
                                        : 1.0 + static_cast<unsigned>(launch) % period;
      return work * (entrant == Race::plain ? 1 : 1.03);
    };
    wins += static_cast<int>(run_race(2 + seed % 9, time).winner != Race::plain);
  }
  CHECK(wins <= 10);
}
