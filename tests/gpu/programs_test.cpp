#include "harness/programs.hpp"

using test::Programs;

TEST_CASE_FIXTURE(Programs, "programs that cukiln-cc builds get their sums right") {
  // Without a target the driver compiles PTX.
  for (const std::string flags : {"-arch=native -O2 ", ""}) {
    for (const char* files :
         {"launches.cu", "variables.cu", "lambdas.cu", "linked_*.cu -rdc=true"}) {
      must("cukiln-cc --extended-lambda " + flags + test::programs_folder + files);
      must("./a.out && CUKILN_SPECIALISE=0 ./a.out");
    }
  }
}

TEST_CASE_FIXTURE(Programs, "CUB and Thrust give right results under cukiln-cc") {
  must(std::string("cukiln-cc -arch=native --extended-lambda ") + test::programs_folder +
       "algorithms.cu && ./a.out");
  must("cp '" SOURCE_DIR
       "'/examples/sort_and_reduce/* . && make NVCC=cukiln-cc && ./sort_and_reduce");
}

TEST_CASE_FIXTURE(Programs, "a kernel's first launch may be within a capture") {
  write("main.cu", R"(__managed__ int sum;
__global__ void add(int n) { sum += n; }
__global__ void twice() { sum *= 2; }
int main() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  add<<<1, 1, 0, stream>>>(3);
  twice<<<1, 1, 0, stream>>>();
  if (cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&ready, graph)) return 2;
  for (int i = 0; i < 2; ++i) cudaGraphLaunch(ready, stream);
  return cudaStreamSynchronize(stream) || sum != 18;
})");
  must("cukiln-cc -arch=native main.cu && ./a.out && CUKILN_WATCH=1 ./a.out");
  must("cukiln-cc -arch=native --default-stream per-thread main.cu && ./a.out");
}

TEST_CASE_FIXTURE(Programs, "a reloaded kernel goes on with the program's variables") {
  write("step.h", "#define STEP 1\n");
  write("main.cu", R"(#include "step.h"
#include <unistd.h>
#include <cstdlib>
__constant__ int gain;
__device__ int sum;
__managed__ int last;
__global__ void k() { sum += last = gain * STEP; }
int main() {
  int value = 3, total = 0;
  cudaMemcpyToSymbol(gain, &value, sizeof value);
  for (int i = 0; i < 6000 && last != 30; ++i) {
    k<<<1, 1>>>();
    if (cudaDeviceSynchronize() != cudaSuccess) return 2;
    total += last;
    if (i == 1 && std::system("echo '#define STEP 10' >step.h") != 0) return 3;
    usleep(10000);
  }
  cudaMemcpyFromSymbol(&value, sum, sizeof value);
  return last == 30 && value == total ? 0 : 1;
})");
  must("cukiln-cc -arch=native main.cu && CUKILN_WATCH=1 ./a.out");
}

TEST_CASE_FIXTURE(Programs, "a whole program's variants leave the same bytes") {
  write("main.cu", R"(#include <cstdio>
__constant__ unsigned seed;
__global__ void k(unsigned* x, int rounds, unsigned by) {
  unsigned v = x[threadIdx.x] + seed;
  for (int i = 0; i < rounds; ++i) v = v * 1664525u + v / by;
  if (blockIdx.x == 0) x[32 + threadIdx.x] += v;
}
int main() {
  unsigned* x;
  cudaMallocManaged(&x, 256);
  for (unsigned i = 0; i < 64; ++i) x[i] = i;
  for (unsigned i = 0; i < 1500; ++i) {
    cudaMemcpyToSymbol(seed, &i, sizeof i);
    k<<<64, 32>>>(x, 100000, 7);
    cudaDeviceSynchronize();
  }
  std::printf("%u %u\n", x[32], x[63]);
  return cudaGetLastError();
})");
  const std::string plain = must("cukiln-cc -arch=native main.cu && CUKILN_SPECIALISE=0 ./a.out");
  CHECK(must("./a.out") == plain);
  CHECK(must("./a.out") == plain);
  CHECK(test::has(must("cukiln variants"), "7"));
}
