#include "common/index.cuh"

__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = thread_index();
  if (i < n) y[i] += a * x[i];
}
