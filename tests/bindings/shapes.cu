#include <cukiln/device/view.hpp>

#include "types.hpp"

static_assert(sizeof(NOTE) == 5);

extern "C" __global__ void move(cukiln::View<Point> points, Point by, COUNT config, int) {}
namespace phys {
__global__ void drift(const float* x) {}
}  // namespace phys
__global__ void twin(float* x) {}
__global__ void twin(int* x) {}
template <class T, int N>
__global__ void scale(T* x) {}
