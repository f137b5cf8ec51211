#include "common/index.cuh"
#include "structure_factors.hpp"

__global__ void all_atoms(int count, const Reflection* __restrict__ reflections, int atom_count,
                          const Atom* __restrict__ atoms, float* real, float* imag) {
  const int i = thread_index();
  if (i >= count) return;
  const Factor factor = structure_factor(reflections[i], atoms, atom_count);
  real[i] = factor.real;
  imag[i] = factor.imag;
}

// Atoms p and q arrive as scalars, in the order of Atom's members: 28 arguments in all.
__global__ void two_atoms(int count, const Reflection* reflections, float p_x, float p_y, float p_z,
                          float p_occupancy, float p_electrons, float p_width, float p_b11,
                          float p_b22, float p_b33, float p_b12, float p_b13, float p_b23,
                          float q_x, float q_y, float q_z, float q_occupancy, float q_electrons,
                          float q_width, float q_b11, float q_b22, float q_b33, float q_b12,
                          float q_b13, float q_b23, float* real, float* imag) {
  const int i = thread_index();
  if (i >= count) return;
  const Atom atoms[] = {
      {p_x, p_y, p_z, p_occupancy, p_electrons, p_width, p_b11, p_b22, p_b33, p_b12, p_b13, p_b23},
      {q_x, q_y, q_z, q_occupancy, q_electrons, q_width, q_b11, q_b22, q_b33, q_b12, q_b13, q_b23}};
  const Factor factor = structure_factor(reflections[i], atoms, 2);
  real[i] = factor.real;
  imag[i] = factor.imag;
}
