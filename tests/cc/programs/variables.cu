#include "check.cuh"

struct Limits {
  int low, high;
};

struct Empty {
  __device__ Empty() {}
  int unset;
};

__constant__ Empty empty;
__device__ int table[4] = {1, 1, 1, 1};
__constant__ Limits limits;
static __device__ int own, unused;
namespace outer {
__constant__ float gain = 1;
}
namespace {
__device__ int hidden;
}
template <class T>
__constant__ T mask[2];
__managed__ int counter = 1, counters[3];
__device__ int twice(int x) { return 2 * x; }
__device__ int (*function)(int) = twice;

__global__ void gather(int* total) {
  __shared__ int part;
  part = table[3] + limits.high + own + int(outer::gain) + hidden + mask<short>[1];
  *total = function(part) + counter + counters[2];
}

int main() {
  int* const total = new_total();
  const int values[4] = {1, 2, 3, 4};
  const float gain = 5;
  const short masks[2] = {0, 6};
  cudaMemcpyToSymbol(table, values, sizeof values);
  cudaMemcpyToSymbol(limits, values, sizeof(Limits));
  cudaMemcpyToSymbol(own, values, sizeof(int));
  cudaMemcpyToSymbol(unused, values, sizeof(int));
  cudaMemcpyToSymbol(outer::gain, &gain, sizeof gain);
  cudaMemcpyToSymbol(hidden, values + 2, sizeof(int));
  cudaMemcpyToSymbol(mask<short>, masks, sizeof masks);
  counter += 9;
  counters[2] = sizeof counters;
  {
    const int counter = 0;
    counters[counter] = 0;
  }
  gather<<<1, 1>>>(total);
  return verdict(total, 64);
}
