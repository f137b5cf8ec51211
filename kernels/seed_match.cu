#include <cukiln/device/view.hpp>

#include "common/index.cuh"
#include "seed_match.hpp"

using cukiln::View;

__device__ inline unsigned mismatches(Seed a, Seed b) {
  const unsigned difference = a.bases ^ b.bases;
  return __popc((difference | difference >> 1) & 0x55555555U);
}

// Each thread slides a read along a window {read, reference, first start, end of starts}, and finds
// the first start at which the most seeds match. Its hit is {offset in the window, matching seeds,
// first of them, last of them}, or {-1, 0, -1, -1} if fewer than `min_votes` match.
__global__ void seed_match(View<View<const Seed>> reads, View<View<const Seed>> references,
                           int count, const uint4* windows, short4* hits, unsigned* placed,
                           unsigned min_quality, unsigned max_mismatches, unsigned min_votes) {
  const int index = thread_index();
  if (index >= count) return;
  const uint4 window = windows[index];
  const View<const Seed> read = reads[window.x], reference = references[window.y];

  short4 best = make_short4(-1, 0, -1, -1);
  for (unsigned start = window.z; start < window.w; ++start) {
    short4 hit = make_short4(start - window.z, 0, -1, -1);
    for (unsigned i = 0; i < read.size() && start + i < reference.size(); ++i) {
      const Seed ours = read[i], theirs = reference[start + i];
      if (ours.quality < min_quality || theirs.repeat) continue;
      if (mismatches(ours, theirs) > max_mismatches) continue;
      if (hit.y++ == 0) hit.z = i;
      hit.w = i;
    }
    if (hit.y > best.y && static_cast<unsigned>(hit.y) >= min_votes) best = hit;
  }
  hits[index] = best;
  if (best.x >= 0) atomicAdd(placed, 1U);
}
