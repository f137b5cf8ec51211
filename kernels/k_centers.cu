#include <cukiln/device/view.hpp>

#include "common/index.cuh"
#include "k_centers.hpp"

using cukiln::View;

// Moves each point into `cluster` if its center is the nearest so far.
__global__ void assign(View<const Point> points, unsigned center, int cluster, float* distances,
                       int* clusters) {
  const unsigned i = thread_index();
  if (i >= points.size()) return;
  const float distance = squared_distance(points[i], points[center]);
  if (distance < distances[i]) {
    distances[i] = distance;
    clusters[i] = cluster;
  }
}

// Raises `*best` to the largest key: a distance's bits, which sort as it does, above the complement
// of its index, so that the first of equals wins. A block must be whole warps.
__global__ void farthest(View<const float> distances, unsigned long long* best) {
  const unsigned i = thread_index();
  unsigned long long key = 0;
  if (i < distances.size()) {
    key = static_cast<unsigned long long>(__float_as_uint(distances[i])) << 32 | ~i;
  }
  for (int step = 16; step > 0; step /= 2) key = max(key, __shfl_down_sync(~0U, key, step));
  if (threadIdx.x % 32 == 0) atomicMax(best, key);
}
