struct Range {
  int first, last;
};

extern "C" __global__ void scale(unsigned* x, float gain, Range range, bool on, short extra) {
  const int i = threadIdx.x;
  if (on && i >= range.first && i < range.last) x[i] = x[i] * gain + OFFSET + extra;
}
