// What checked.bundle was made from, under the name k.cu. It was tuned on the fake driver for the
// tiles 8, 4 and 2, and then packed:
//
//   cukiln bundle k.cu --arch compute_90 --with-tuning -o checked.bundle
enum class Mode { slow, fast };
__constant__ Mode mode;
__global__ void k(float* data, int n) {
  asm volatile("// tile %0" ::"n"(TILE));
  *data += n;
}
