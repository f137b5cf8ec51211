// Needs --extended-lambda.
#include "check.cuh"

#include <memory>

template <class Body>
__global__ void each(Body body) {
  body(int(threadIdx.x));
}

template <class Body>
void for_each(int count, Body body) {
  each<<<1, count>>>(body);
}

__device__ int step = 1;

template <class T, int Scale>
void scaled(int* total, T x) {
  using Wide = long long;
  constexpr int twice = 2 * Scale;
  for_each(1, [=] __device__(int) {
    T copies[twice] = {x};
    atomicAdd(total, int(Wide(copies[0]) * Scale));
  });
}

constexpr int width = 2;
__device__ int last = 100;

void locals(int* total, int one) {
  const int size = 2 * width, unknown = one;
  int table[3] = {1, 2, 3};
  enum { first, last };
  const std::unique_ptr<int> i;
  for_each(1, [=] __device__(int) {
    int sums[size] = {table[2], unknown, last};
    for (int i = 0; i < size; ++i) atomicAdd(total, sums[i]);
  });
}

struct Solver {
  using Index = short;
  struct Pair {
    int first, second;
  };
  static constexpr int lanes = 2;
  enum { rows = 1 };

  void use_own_names() const {
    int* const sum = total;
    for_each(1, [=] __device__(Index i) {
      enum { none, count };
      const Pair pairs[lanes * rows] = {{1, 2}, {3, 4}};
      atomicAdd(sum, pairs[count].second + i);
    });
  }
  void run() const {
    int* const sum = total;
    for_each(2, [sum, n = count + 1] __device__(int i) { atomicAdd(sum, n + i); });
  }
  int* total;
  int count;
};

int main(int argc, char**) {
  int* total = new_total();
  const int fixed = 3;
  for_each(4, [=] __device__(int i) { atomicAdd(total, i * fixed + step); });
  for (int step = 5; step < 7; ++step) {
    if (const int more = argc; more > 9) {
    } else {
      for_each(1, [=] __device__(auto i) mutable { atomicAdd(total, step += more + i); });
    }
  }
  const auto both = [argc] __host__ __device__(int x) -> int { return x + argc; };
  for_each(1, [=] __device__(int) { atomicAdd(total, both(1)); });
  scaled<float, 2>(total, 1.5f);
  locals(total, argc);
  Solver{total, 1}.run();
  Solver{total, 1}.use_own_names();
  std::printf("%d %d\n", both(2),
              int(__nv_is_extended_host_device_lambda_closure_type(decltype(both))));
  return verdict(total, 53);
}
