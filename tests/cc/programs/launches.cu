// Launches in every place, of every kind of kernel.
#include "check.cuh"

#include <cstdint>
#include <vector>

struct Pair {
  int a, b;
};
enum class Colour { red, green };

__global__ void add(int* total, int n = 1) { atomicAdd(total, n); }
__global__ void twin(int* total, int n) { atomicAdd(total, n); }
__global__ void twin(int* total, float x) { atomicAdd(total, int(2 * x)); }
void twin(int* total) { twin<<<1, 1>>>(total, 1); }
__global__ void idle() {}
__global__ void unnamed(int* total, float, const int[2], int (*)(int)) { atomicAdd(total, 1); }
static __global__ void __launch_bounds__(64)
    own(int* __restrict__ total, const __grid_constant__ Pair pair) {
  atomicAdd(total, pair.a + pair.b);
}
extern "C" __global__ void plain(int* total) { atomicAdd(total, 1); }

namespace outer {
extern "C" __global__ void plain_within(int* total) { atomicAdd(total, 1); }
inline namespace v2 {
template <class T, int N = 2>
__global__ void scaled(int* total, T x) {
  atomicAdd(total, int(x) * N);
}
template <>
__global__ void scaled<char, 1>(int* total, char) {
  atomicAdd(total, 1);
}
}  // namespace v2
}  // namespace outer

namespace {
struct Hidden {
  __device__ int operator()() const { return n; }
  int n;
};
__global__ void hidden(int* total) { atomicAdd(total, 1); }
}  // namespace

__device__ int seven() { return 7; }
__device__ auto lane() { return threadIdx.x + __popc(0); }
template <int (*F)(), Colour C, bool B>
__global__ void chosen(int* total) {
  atomicAdd(total, F() + int(C) + B + lane());
}
template <class... F>
__global__ void all_of(int* total, F... f) {
  atomicAdd(total, (f() + ...));
}
template <class T>
__global__ void sized(int* total, typename std::enable_if<sizeof(T) == 8, T>::type x) {
  atomicAdd(total, int(x));
}
template <class T>
__global__ void sized(int* total, T* x, T*) {
  atomicAdd(total, x == nullptr);
}
template <class T>
using Nothing = void;
template <long N, bool B>
__global__ Nothing<char[B]> least(int*) {}
__global__ void through(int& total) { atomicAdd(&total, 1); }

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

template <class T>
struct Launcher {
  void run() const { outer::scaled<T, 3><<<1, 1>>>(total, T(1)); }
  int* total;
  void (*kernel)(int*, int);
};

int blocks(int* total) {
  add<<<1, 1>>>(total);
  return 2;
}

const char* const note = R"(a
<<<b)";

int main(int argc, char**) {
  int* const total = new_total();
  add<<<dim3(1, 2), dim3(1, 1, 2), 16>>>(total, 2);
  twin(total);
  twin<<<1, 1>>>(total, 1.5f);
  idle<<<1, 1>>>();
  unnamed<<<1, 1>>>(total, 1, nullptr, nullptr);
  if (argc < 9)
    own<<<1, 1>>>(total, {1, 2});
  else
    LAUNCH(idle);
  LAUNCH(plain, total), ::outer::plain_within<<<1, 1>>>(total);
  outer::scaled<<<1, 1>>>(total, 2.0);
  outer::scaled<char, 1><<<1, 1>>>(total, 'x');
  hidden<<<1, 1>>>(total);
  chosen<seven, Colour::green, (2 > 1)><<<1, 1>>>(total);
  all_of<<<1, 1>>>(total, Hidden{1}, Hidden{2});
  sized<std::int64_t><<<1, 1>>>(total, 1);
  sized<short><<<1, 1>>>(total, nullptr, nullptr);
  least<INT64_MIN, std::is_integral<int>{}><<<1, 1>>>(total);
  through<<<1, 1>>>(*total);

  const Launcher<unsigned> launcher{total, add};
  launcher.run();
  launcher.kernel<<<1, 1>>>(total, 1);
  if (argc < 9) (*(&launcher)->kernel)<<<1, 1>>>(total, 1);
  const std::vector<void (*)(int*)> table{plain, hidden};
  for (int i = 0; i < 2; ++i) table[i]<<<1, (4 >> 2)>>>(total);
  [&] { argc < 9 ? add<<<blocks(total), 1>>>(total, blocks(total)) : void(); }();

  int n = 1;
  void* arguments[] = {const_cast<int**>(&total), &n};
  cudaLaunchKernel(add, 1, 1, arguments);
  cudaLaunchCooperativeKernel(add, 1, 1, arguments);
  const cudaLaunchConfig_t with{1, 1};
  cudaLaunchKernelEx(&with, outer::scaled<int, 1>, total, 1);

  add<<<1, 4096>>>(total);
  std::printf("%s %d %g\n", cudaGetLastError() == cudaSuccess ? "accepted" : "refused", min(1, 2),
              rsqrtf(4));
  return verdict(total, 55) + (note[1] != '\n');
}
