extern "C" {

#include "sizes.cu"

static_assert(BLOCK_SIZE % TILE_SIZE == 0, "each column of a tile needs as many threads");

// Scales each column to length 1, unless it is all zeros. Needs blocks of BLOCK_SIZE threads.
__global__ void normalise_columns(float** matrix, int rows, int columns) {
  constexpr int lanes = BLOCK_SIZE / TILE_SIZE;  // the threads that share a column
  __shared__ float partial[lanes][TILE_SIZE];
  const int x = threadIdx.x % TILE_SIZE, lane = threadIdx.x / TILE_SIZE;
  const int column = blockIdx.x * TILE_SIZE + x;

  float sum = 0;
  if (column < columns) {
    for (int row = lane; row < rows; row += lanes) sum += matrix[row][column] * matrix[row][column];
  }
  partial[lane][x] = sum;
  __syncthreads();

  float total = 0;
  for (int i = 0; i < lanes; ++i) total += partial[i][x];
  if (column >= columns || total == 0) return;
  const float length = sqrtf(total);
  for (int row = lane; row < rows; row += lanes) matrix[row][column] /= length;
}

}  // extern "C"
