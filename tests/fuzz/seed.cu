// Its PTX has some of all that the steps towards a variant read.
#include <cstdio>

__device__ int total;
__constant__ float gain[4];

__device__ __noinline__ float called(float x) { return __sinf(x) * x + 1; }

__global__ void __launch_bounds__(128, 2)
    k(float2* out, const float* __restrict__ in, int n, float a) {
  __shared__ float room[128];
  float own[8] = {};
  for (int i = 0; i < n; ++i) own[i % 8] += in[i / n] * gain[i & 3] - a;
  room[threadIdx.x] = __shfl_xor_sync(~0U, own[n & 7], 1);
  __syncthreads();
  if (atomicAdd(&total, n) < 0) printf("%d", n);
  out[threadIdx.x] = {called(a) + room[n], rsqrtf(a)};
}
