#include "eigen_maths.hpp"

__global__ void maths(int n, const double* in, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) eigen_maths(in + i * eigen_inputs, out + i * eigen_outputs);
}
