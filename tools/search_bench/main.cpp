// Replays the tuner's search on spaces that were measured whole, beside a random search.
// Usage: cukiln_search_bench FOLDER [BATCH [SEEDS]]
//
// Each .csv file in the folder is a space. It has a header, and a row for each valid point: the
// parameters, and then a column `ms` that is empty for a failure. Later columns are ignored.
// A score is the best time of all over the best time found, and the median of the seeds is shown.

#include "tune/space/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

namespace {

using cukiln::detail::Point;
using cukiln::detail::Search;

constexpr std::array<std::size_t, 3> budgets{50, 100, 200};
using Scores = std::array<double, budgets.size()>;

struct Space {
  std::vector<std::vector<double>> axes;
  /// Infinite for a failure.
  std::map<Point, double> times;
  double best = HUGE_VAL;
};

std::vector<std::string> cells_of(const std::string& line) {
  std::istringstream text(line.substr(0, line.find('\r')) + ',');
  std::vector<std::string> cells;
  for (std::string cell; std::getline(text, cell, ',');) cells.push_back(cell);
  return cells;
}

Space read_space(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = cells_of(line);
  Space space;
  space.axes.resize(static_cast<std::size_t>(std::ranges::find(names, "ms") - names.begin()));
  while (std::getline(file, line)) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.size() <= space.axes.size())
      throw std::runtime_error(path.string() + " has a row with no column ms");
    Point point;
    for (std::vector<double>& values : space.axes) {
      const double value = std::stod(cells[point.size()]);
      point.push_back(
          static_cast<std::uint32_t>(std::ranges::find(values, value) - values.begin()));
      if (point.back() == values.size()) values.push_back(value);
    }
    const std::string& time = cells[point.size()];
    space.best =
        std::min(space.best, space.times[point] = time.empty() ? HUGE_VAL : std::stod(time));
  }
  if (std::isinf(space.best)) throw std::runtime_error(path.string() + " has no times");
  return space;
}

std::vector<double> by_model(const Space& space, std::size_t batch, unsigned seed) {
  Search search(
      space.axes, [&](const Point& point) { return space.times.contains(point); }, seed);
  std::vector<double> times;
  for (std::vector<Point> points;
       times.size() < budgets.back() && !(points = search.ask(batch)).empty();) {
    for (const Point& point : points) {
      const double time = times.emplace_back(space.times.at(point));
      search.tell(point, std::isinf(time) ? std::nullopt : std::optional(time / 1000));
    }
  }
  return times;
}

std::vector<double> by_chance(const Space& space, std::size_t /*batch*/, unsigned seed) {
  std::vector<double> times;
  for (const auto& one : space.times) times.push_back(one.second);
  std::ranges::shuffle(times, std::mt19937(seed));
  return times;
}

Scores median_scores(const Space& space, decltype(by_model) strategy, std::size_t batch,
                     unsigned seeds) {
  std::array<std::vector<double>, budgets.size()> all;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const std::vector<double> times = strategy(space, batch, seed);
    for (std::size_t i = 0; i < budgets.size(); ++i) {
      const double* end = times.data() + std::min(budgets[i], times.size());
      all[i].push_back(space.best / *std::min_element(times.data(), end));
    }
  }
  Scores medians{};
  for (std::size_t i = 0; i < budgets.size(); ++i) {
    std::ranges::sort(all[i]);
    medians[i] = (all[i][(seeds - 1) / 2] + all[i][seeds / 2]) / 2;
  }
  return medians;
}

void print_row(const std::string& name, const Scores& model, const Scores& chance, double ms) {
  std::printf("%-24s %6.3f %6.3f %6.3f   %6.3f %6.3f %6.3f   %8.2f\n", name.c_str(), model[0],
              model[1], model[2], chance[0], chance[1], chance[2], ms);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) try {
  const int batch = argc > 2 ? std::atoi(argv[2]) : 8;
  const int seeds = argc > 3 ? std::atoi(argv[3]) : 20;
  if (argc < 2 || argc > 4 || batch < 1 || seeds < 1)
    throw std::runtime_error("usage: cukiln_search_bench FOLDER [BATCH [SEEDS]]");
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    if (entry.path().extension() == ".csv") files.insert(entry.path());
  }
  if (files.empty()) throw std::runtime_error(std::string(argv[1]) + " has no .csv file");

  std::printf("%-24s %20s   %20s   %8s\n", "", "model: 50, 100, 200", "random: the same",
              "ms/point");
  Scores model_mean{};
  Scores chance_mean{};
  double ms_mean = 0;
  const auto count = static_cast<double>(files.size());
  for (const std::filesystem::path& file : files) {
    const Space space = read_space(file);
    const auto scores_of = [&](decltype(by_model) strategy) {
      return median_scores(space, strategy, static_cast<std::size_t>(batch),
                           static_cast<unsigned>(seeds));
    };
    const std::clock_t start = std::clock();
    const Scores model = scores_of(by_model);
    const double ms = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / seeds /
                      static_cast<double>(std::min(budgets.back(), space.times.size()));
    const Scores chance = scores_of(by_chance);
    print_row(file.stem(), model, chance, ms);
    for (std::size_t i = 0; i < budgets.size(); ++i) {
      model_mean[i] += model[i] / count;
      chance_mean[i] += chance[i] / count;
    }
    ms_mean += ms / count;
  }
  print_row("mean", model_mean, chance_mean, ms_mean);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
