// Saves a new step.h three times. Prints the seconds until its kernel has each new value.

#include "step.h"

#ifdef WITH_THRUST
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#endif

#include <chrono>
#include <cstdio>
#include <fstream>
#include <thread>

__global__ void show(int* value) { *value = SHOWN_VALUE; }

int main() {
  using namespace std::chrono_literals;
#ifdef WITH_THRUST
  thrust::device_vector<int> keys(1000);
  thrust::sort(keys.begin(), keys.end());
#endif
  int* value = nullptr;
  cudaMallocHost(&value, sizeof *value);
  show<<<1, 1>>>(value);
  for (int step = 1; step <= 3; ++step) {
    std::this_thread::sleep_for(500ms);
    std::ofstream("step.h") << "#define SHOWN_VALUE " << step << '\n';
    const auto start = std::chrono::steady_clock::now();
    std::chrono::duration<double> time{};
    do {
      show<<<1, 1>>>(value);
      std::this_thread::sleep_for(2ms);
      time = std::chrono::steady_clock::now() - start;
      if (cudaDeviceSynchronize() != cudaSuccess || time > 30s) return 1;
    } while (*value != step);
    std::printf("%f\n", time.count());
  }
}
