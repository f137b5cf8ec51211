// Direct summation of structure factors, for both the CPU and the GPU.
#pragma once

#include "common/host_device.hpp"

#ifndef __CUDACC__
#include <math.h>
#endif

struct Reflection {
  float h, k, l;
  float s2;  // (sin(theta) / lambda)^2
};

struct Atom {
  float x, y, z;  // fractions of the cell
  float occupancy;
  float electrons, width;  // the form factor is electrons * exp(-width * s2)
  float b11, b22, b33, b12, b13, b23;
};

struct Factor {
  float real, imag;
};

/// Operations on one atom and one reflection: 16 in amplitude() and 14 in structure_factor().
/// exp, rint, sin and cos count as one each; signs and products of h, k and l alone do not count.
constexpr int flops_per_term = 30;

HOST_DEVICE inline float amplitude(const Reflection& r, const Atom& a) {
  const float hbh = a.b11 * (r.h * r.h) + a.b22 * (r.k * r.k) + a.b33 * (r.l * r.l) +
                    a.b12 * (2 * r.h * r.k) + a.b13 * (2 * r.h * r.l) + a.b23 * (2 * r.k * r.l);
  return a.occupancy * a.electrons * expf(-(a.width * r.s2 + hbh));
}

HOST_DEVICE inline Factor structure_factor(Reflection r, const Atom* atoms, int atom_count) {
  Factor sum{0, 0};
  for (int i = 0; i < atom_count; ++i) {
    const Atom& atom = atoms[i];
    const float turns = r.h * atom.x + r.k * atom.y + r.l * atom.z;
    const float phase = 6.2831853f * (turns - rintf(turns));
    const float weight = amplitude(r, atom);
    sum.real += weight * cosf(phase);
    sum.imag += weight * sinf(phase);
  }
  return sum;
}
