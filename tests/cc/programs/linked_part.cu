__constant__ int weight;
__managed__ int offset;
static __device__ int own = 100;

__device__ int weigh(int x) { return x * weight + offset; }

template <class T>
__global__ void add(int* total, T x) {
  *total += int(x);
}
template __global__ void add<float>(int*, float);

static __global__ void start(int* total) { *total += own; }
void add_own(int* total) {
  const int value = 300;
  cudaMemcpyToSymbol(own, &value, sizeof value);
  start<<<1, 1>>>(total);
}
