// What the stored files in this folder were made from. They are never made again:
//
//   cukiln bundle golden.cu --arch sm_90 --with-sources --constant TILE -DTILE=4 --kernel "fill<short>" -o v1.bundle
//   CUKILN_CACHE_DIR=cache cukiln compile golden.cu --arch compute_90 -DTILE=4
#include <cukiln/device/view.hpp>

struct Point {
  float x, y;
};
__constant__ float gain[2] = {2, 3};

namespace phys {
__global__ void drift(bool on, unsigned n, int offset, double dt, const Point& by, Point origin,
                      cukiln::View<Point> points) {
  if (on && threadIdx.x < n) points[threadIdx.x + offset].x += gain[1] * dt * by.x + origin.x;
}
}  // namespace phys

template <class T>
__global__ void fill(T* out) {
  *out = TILE;
}
