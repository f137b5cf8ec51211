#include <cuda_fp16.h>
#include <cub/block/block_reduce.cuh>

__global__ void heavy(const __half* x, float* sums) {
  using Reduce = cub::BlockReduce<float, 256>;
  __shared__ Reduce::TempStorage scratch;
  const float sum = Reduce(scratch).Sum(__half2float(x[blockIdx.x * 256 + threadIdx.x]));
  if (threadIdx.x == 0) sums[blockIdx.x] = sum * 1.0f;
}
