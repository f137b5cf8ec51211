// Greedy k-centers: each new center is the point farthest from all earlier ones. The loop runs on
// the host, and only one number crosses the bus each way in a round.
#include <cukiln/cukiln.hpp>

#include "../kernels/k_centers.hpp"
#include "common/check.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

namespace {

constexpr int cluster_count = 32;
constexpr float unassigned = std::numeric_limits<float>::infinity();

struct Clustering {
  std::vector<unsigned> centers;
  std::vector<int> clusters;
  std::vector<float> distances;  // squared, from each point to its center
};

Clustering on_gpu(const std::vector<Point>& input) {
  cukiln::Loader loader({.search_paths = {"kernels"}});
  const auto module = loader.load("k_centers");
  const auto assign = module.kernel("assign");
  const auto farthest = module.kernel("farthest");

  const cukiln::Vector<Point> points(input);
  cukiln::Vector<float> distances(points.size(), unassigned);
  cukiln::Vector<int> clusters(points.size());
  cukiln::Vector<unsigned long long> best(1);
  const auto config = cukiln::cover(points.size(), {.block = 256});

  std::vector<unsigned> centers;
  unsigned center = 0;
  for (int cluster = 0; cluster < cluster_count; ++cluster) {
    centers.push_back(center);
    assign.launch(config, points, center, cluster, distances, clusters);
    best.write()[0] = 0;
    farthest.launch(config, distances, best);
    center = ~static_cast<unsigned>(best[0]);
  }
  const auto c = clusters.read();
  const auto d = distances.read();
  return {centers, {c.begin(), c.end()}, {d.begin(), d.end()}};
}

Clustering on_cpu(const std::vector<Point>& points) {
  std::vector<unsigned> centers;
  std::vector<int> clusters(points.size());
  std::vector<float> distances(points.size(), unassigned);
  unsigned center = 0;
  for (int cluster = 0; cluster < cluster_count; ++cluster) {
    centers.push_back(center);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const float distance = squared_distance(points[i], points[center]);
      if (distance < distances[i]) {
        distances[i] = distance;
        clusters[i] = cluster;
      }
    }
    const auto farthest = std::max_element(distances.begin(), distances.end());
    center = static_cast<unsigned>(farthest - distances.begin());
  }
  return {centers, clusters, distances};
}

}  // namespace

int main() {
  // With 11-bit coordinates every squared distance is exact in a float, fused or not.
  std::mt19937 random(1);
  const auto coordinate = [&] { return static_cast<float>(random() % 2048) / 2048; };
  std::vector<Point> points(1'000'000);
  for (Point& point : points) point = {coordinate(), coordinate(), coordinate()};

  const Clustering gpu = on_gpu(points), cpu = on_cpu(points);
  std::printf("%zu points in %d clusters, of radius at most %.4f\n", points.size(), cluster_count,
              std::sqrt(*std::max_element(gpu.distances.begin(), gpu.distances.end())));

  bool ok = check(gpu.centers == cpu.centers, "the centers are the CPU's");
  ok &= check(gpu.clusters == cpu.clusters, "so is each point's cluster");
  ok &= check(gpu.distances == cpu.distances, "and its distance");
  return ok ? 0 : 1;
}
