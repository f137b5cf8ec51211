// CUB and Thrust, with types and operators of our own. Needs --extended-lambda.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/partition.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <cub/cub.cuh>

#include <cstdio>

struct Span {
  int low, high;
};
struct Widest {
  __host__ __device__ Span operator()(Span a, Span b) const {
    return {min(a.low, b.low), max(a.high, b.high)};
  }
};
struct ToSpan {
  __host__ __device__ Span operator()(int x) const { return {x, x}; }
};
struct IsOdd {
  __host__ __device__ bool operator()(int x) const { return x % 2 != 0; }
};
struct Greater {
  __host__ __device__ bool operator()(int a, int b) const { return a > b; }
};
struct AddSecond {
  template <class Both>
  __device__ void operator()(Both both) const {
    cuda::std::get<0>(both) += cuda::std::get<1>(both);
  }
};

int failures = 0;
#define EXPECT(condition) \
  if (!(condition)) std::fprintf(stderr, "wrong: %s\n", #condition), ++failures

/// Calls it once for the size of its scratch memory, and once to run.
template <class Call>
void with_scratch(Call call) {
  std::size_t bytes = 0;
  call(nullptr, bytes);
  thrust::device_vector<char> scratch(bytes);
  EXPECT(call(scratch.data().get(), bytes) == cudaSuccess);
}

int main() {
  constexpr int n = 100000;
  thrust::device_vector<int> a(n), b(n), count(1);
  thrust::sequence(a.begin(), a.end());
  thrust::sort(a.begin(), a.end(), Greater());
  EXPECT(a[0] == n - 1);
  thrust::sort(a.begin(), a.end());
  EXPECT(a[1] == 1);
  thrust::transform(a.begin(), a.end(), b.begin(), [] __host__ __device__(int x) { return x % 3; });
  thrust::inclusive_scan(b.begin(), b.end(), b.begin());
  EXPECT(b[5] == 6);
  thrust::for_each_n(thrust::make_zip_iterator(b.begin(), a.begin()), n, AddSecond());
  EXPECT(b[5] == 11);
  EXPECT(thrust::copy_if(a.begin(), a.end(), b.begin(), IsOdd()) - b.begin() == n / 2);
  EXPECT(thrust::partition(a.begin(), a.end(), IsOdd()) - a.begin() == n / 2);
  const auto spans = thrust::make_transform_iterator(thrust::counting_iterator<int>(3), ToSpan());
  EXPECT(thrust::reduce(spans, spans + n, Span{9, 9}, Widest()).high == n + 2);

  int* const from = a.data().get();
  int* const to = b.data().get();
  thrust::device_vector<Span> span(1);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(scratch, bytes, spans, span.data().get(), n, Widest(),
                                     Span{9, 9});
  });
  EXPECT(Span(span[0]).low == 3);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, from, to, n);
  });
  EXPECT(b[7] == 7);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, to, from, count.data().get(), n, IsOdd());
  });
  EXPECT(count[0] == n / 2 && a[2] == 5);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, from, to, 100);
  });
  EXPECT(b[3] == 9);
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, from, n / 2, Greater());
  });
  EXPECT(a[0] == n - 1);
  return failures;
}
