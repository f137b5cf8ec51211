// Each program adds to a total on the device, and ends with 0 if that is what it should be.
#pragma once

#include <cstdio>

inline int* new_total() {
  int* total = nullptr;
  const int zero = 0;
  cudaMalloc(&total, sizeof zero);
  cudaMemcpy(total, &zero, sizeof zero, cudaMemcpyHostToDevice);
  return total;
}

inline int verdict(const int* total, int wanted) {
  int got = 0;
  cudaMemcpy(&got, total, sizeof got, cudaMemcpyDeviceToHost);
  const cudaError_t error = cudaGetLastError();
  std::printf("error %d\n", error);
  if (got != wanted) std::fprintf(stderr, "the total is %d, not %d\n", got, wanted);
  return got == wanted && error == cudaSuccess ? 0 : 1;
}
