// An ordinary CUDA program, which nvcc and cukiln-cc both build. It finds the median and the mean
// of the distances of a million random points from the origin.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include <cmath>
#include <cstdio>

__device__ float uniform(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bU;
  x = (x ^ x >> 16) * 0x45d9f3bU;
  return (x ^ x >> 16) * 0x1p-32f;
}

__global__ void measure(int count, float* distances) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) distances[i] = hypotf(uniform(2 * i), uniform(2 * i + 1));
}

int main() {
  const int count = 1 << 20;
  thrust::device_vector<float> distances(count);
  measure<<<count / 256, 256>>>(count, distances.data().get());
  thrust::sort(distances.begin(), distances.end());
  const double median = distances[count / 2];
  const double mean = thrust::reduce(distances.begin(), distances.end(), 0.0) / count;
  std::printf("median %.3f, mean %.3f\n", median, mean);
  // In the unit square they are sqrt(2 / pi) and (sqrt(2) + asinh(1)) / 3.
  return std::abs(median - 0.7979) < 0.005 && std::abs(mean - 0.7652) < 0.005 ? 0 : 1;
}
