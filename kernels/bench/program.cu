// The benchmark builds this as a shared library with nvcc and with cukiln-cc, and times both.

#include <cub/cub.cuh>

#include <chrono>
#include <cstdint>
#include <string_view>

namespace {

constexpr int count = 1 << 26;

struct IsOdd {
  __device__ bool operator()(unsigned value) const { return value % 2 != 0; }
};
struct Less {
  __device__ bool operator()(unsigned one, unsigned other) const { return one < other; }
};

__global__ void saxpy(int n, float a, const float* x, float* y) {
  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x];
}

__global__ void fill(unsigned* in, unsigned* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  in[i] = (i ^ i >> 7) * 2654435761U >> 3;
  out[i] = 0;
}

__global__ void digest(const unsigned* out, unsigned long long* sum) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (out[i] != 0) atomicAdd(sum, (2ULL * i + 1) * out[i]);
}

template <class T>
T* allocated(std::size_t n) {
  T* memory = nullptr;
  cudaMalloc(&memory, n * sizeof(T));
  return memory;
}

double microseconds_to_queue(float* x) {
  constexpr int launches = 200;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) saxpy<<<1, 32>>>(32, 2.0F, x, x + 32);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return cudaDeviceSynchronize() == cudaSuccess ? time.count() / launches : -1;
}

}  // namespace

/// Takes the step once. Gives its microseconds, or less than 0 if it fails.
extern "C" [[gnu::visibility("default")]] double measure(const char* name,
                                                         std::uint64_t* checksum) {
  std::size_t bytes = 12UL * count;
  static auto* const in = allocated<unsigned>(count);
  static auto* const out = allocated<unsigned>(count);
  static auto* const room = allocated<char>(bytes);
  static auto* const sum = allocated<unsigned long long>(2);
  const std::string_view step = name;
  if (step == "launch") return microseconds_to_queue(reinterpret_cast<float*>(out));

  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  fill<<<count / 256, 256>>>(in, out);
  cudaEventRecord(events[0]);
  const cudaError_t status =
      step == "reduce"   ? cub::DeviceReduce::Sum(room, bytes, in, out, count)
      : step == "scan"   ? cub::DeviceScan::ExclusiveSum(room, bytes, in, out, count)
      : step == "select" ? cub::DeviceSelect::If(room, bytes, in, out, sum + 1, count, IsOdd())
      : step == "radix sort"
          ? cub::DeviceRadixSort::SortKeys(room, bytes, in, out, count)
          : cub::DeviceMergeSort::SortKeysCopy(room, bytes, in, out, count, Less());
  cudaEventRecord(events[1]);
  cudaMemset(sum, 0, sizeof *sum);
  digest<<<count / 256, 256>>>(out, sum);
  cudaMemcpy(checksum, sum, sizeof *sum, cudaMemcpyDeviceToHost);
  float milliseconds = 0;
  cudaEventElapsedTime(&milliseconds, events[0], events[1]);
  for (cudaEvent_t event : events) cudaEventDestroy(event);
  return status == cudaSuccess && cudaGetLastError() == cudaSuccess ? 1e3 * milliseconds : -1;
}
