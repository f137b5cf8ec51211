#include "physics/motion.cuh"

__global__ void fall(int n, const float* seconds, float* metres) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) metres[i] = distance_fallen(seconds[i]);
}
