// With linked_part.cu, by separate compilation.
#include "check.cuh"

extern __device__ int weigh(int x);
extern __constant__ int weight;
extern __managed__ int offset;
static __device__ int own = 1;
template <class T>
__global__ void add(int* total, T x);
void add_own(int* total);

static __global__ void start(int* total) { *total = weigh(2) + own; }

int main() {
  int* const total = new_total();
  const int three = 3;
  cudaMemcpyToSymbol(weight, &three, sizeof three);
  cudaMemcpyToSymbol(own, &three, sizeof three);
  offset = 10;
  start<<<1, 1>>>(total);
  add<<<1, 1>>>(total, 2.0f);
  add_own(total);
  return verdict(total, 321);
}
