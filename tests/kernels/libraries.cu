#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>
#include <mma.h>
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "expect.cuh"

static_assert(sizeof(CUtensorMap) == 128);

// For one warp.
__global__ void check(int* failed, int one) {
  using Reduce = cub::BlockReduce<int, 32>;
  using Scan = cub::WarpScan<int>;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Scan::TempStorage scan;
  const int lane = threadIdx.x;
  const int sum = Reduce(reduce).Sum(lane);
  EXPECT(lane != 0 || sum == 496);
  int before = 0;
  Scan(scan).ExclusiveSum(one, before);
  EXPECT(before == lane);

  namespace cg = cooperative_groups;
  EXPECT(cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), one, cg::plus<int>()) == 32);

  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(a, __float2half(2.0f * one));
  fill_fragment(b, __float2half(0.5f));
  fill_fragment(c, 0.0f);
  mma_sync(c, a, b, c);
  EXPECT(c.x[0] == 16);

  curandState state;
  curand_init(7, lane, 0, &state);
  float mean = 0;
  for (int i = 0; i < 4096; ++i) mean += curand_uniform(&state) / 4096;
  EXPECT(mean > 0.47f && mean < 0.53f);
}
