// Crystallographic structure factors by direct summation, with one function body for the CPU and
// the GPU. Given nvcc's cubin of the same kernel file, it also compares the two builds' speed.
#include <cukiln/cukiln.hpp>

#include "../kernels/structure_factors.hpp"
#include "common/check.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <vector>

namespace {

constexpr std::size_t cpu_stride = 127;  // the CPU sums one reflection in this many

std::vector<Reflection> make_reflections() {
  constexpr float cell_edge = 50;
  std::vector<Reflection> reflections;
  for (int i = 0; i < 64 * 64 * 64; ++i) {
    const auto index = [&](int shift) { return static_cast<float>((i >> shift) % 64 - 32); };
    const float h = index(12), k = index(6), l = index(0);
    reflections.push_back({h, k, l, (h * h + k * k + l * l) / (4 * cell_edge * cell_edge)});
  }
  return reflections;
}

std::vector<Atom> make_atoms() {
  // With 16-bit positions hx + ky + lz is exact in a float, fused or not.
  std::mt19937 random(1);
  const auto between = [&](float low, float high) {
    return low + (high - low) * static_cast<float>(random() % 65536) / 65536;
  };
  std::vector<Atom> atoms(2048);
  for (Atom& a : atoms) {
    for (float* position : {&a.x, &a.y, &a.z}) *position = between(0, 1);
    a.occupancy = between(0.5f, 1);
    a.electrons = between(6, 16);
    a.width = between(4, 8);
    for (float* b : {&a.b11, &a.b22, &a.b33}) *b = between(5e-4f, 1e-3f);
    for (float* b : {&a.b12, &a.b13, &a.b23}) *b = between(-2e-4f, 2e-4f);
  }
  return atoms;
}

std::vector<Factor> on_cpu(const std::vector<Reflection>& reflections,
                           const std::vector<Atom>& atoms) {
  std::vector<Factor> factors;
  for (std::size_t i = 0; i < reflections.size(); i += cpu_stride) {
    factors.push_back(
        structure_factor(reflections[i], atoms.data(), static_cast<int>(atoms.size())));
  }
  return factors;
}

struct Output {
  explicit Output(std::size_t size) : real(size), imag(size) {}

  /// The terms cancel, so an error is measured against the sum of their amplitudes.
  [[nodiscard]] bool matches(const std::vector<Factor>& expected,
                             const std::vector<Reflection>& reflections,
                             const std::vector<Atom>& atoms) const {
    for (std::size_t j = 0; j < expected.size(); ++j) {
      const std::size_t i = j * cpu_stride;
      float scale = 0;
      for (const Atom& atom : atoms) scale += amplitude(reflections[i], atom);
      const float error = std::hypot(real[i] - expected[j].real, imag[i] - expected[j].imag);
      if (!(error <= 1e-5f * scale)) return false;
    }
    return true;
  }

  cukiln::Vector<float> real, imag;
};

/// One build of all_atoms, with its results and its best time.
struct Build {
  cukiln::Kernel kernel;
  Output output;
  double seconds = std::numeric_limits<double>::infinity();
};

}  // namespace

int main(int argc, char** argv) {
  const auto reflections = make_reflections();
  const auto atoms = make_atoms();
  const std::size_t count = reflections.size();

  const auto cpu_start = std::chrono::steady_clock::now();
  const auto expected = on_cpu(reflections, atoms);
  const std::chrono::duration<double> cpu_time = std::chrono::steady_clock::now() - cpu_start;

  cukiln::Loader loader({.search_paths = {"kernels"}});
  const auto module = loader.load("structure_factors");
  const cukiln::Vector<Reflection> gpu_reflections(reflections);
  const cukiln::Vector<Atom> gpu_atoms(atoms);
  const auto config = cukiln::cover(count, {.block = 256});

  std::vector<Build> builds;
  builds.push_back({module.kernel("all_atoms"), Output(count)});
  if (argc > 1) builds.push_back({loader.load(argv[1]).kernel("all_atoms"), Output(count)});

  cukiln::Event start, stop;
  for (int round = 0; round < 20; ++round) {
    for (Build& build : builds) {
      const auto launch = [&] {
        build.kernel.launch(config, count, gpu_reflections, atoms.size(), gpu_atoms,
                            build.output.real, build.output.imag);
      };
      launch();  // keeps the GPU busy while the timed launch is queued
      start.record();
      launch();
      stop.record();
      build.seconds = std::min(build.seconds, stop.since(start).count());
    }
  }

  const double gpu_rate = static_cast<double>(count * atoms.size()) / builds[0].seconds;
  const double cpu_rate = static_cast<double>(expected.size() * atoms.size()) / cpu_time.count();
  std::printf("%zu reflections, %zu atoms: %.3f ms on the GPU, without copies\n", count,
              atoms.size(), builds[0].seconds * 1e3);
  std::printf("%.0f GFLOP/s at %d operations a term, with exp, sin and cos as one each\n",
              gpu_rate * flops_per_term / 1e9, flops_per_term);
  std::printf("%.0f times one CPU thread, timed on %zu reflections\n", gpu_rate / cpu_rate,
              expected.size());
  bool ok = check(builds[0].output.matches(expected, reflections, atoms), "the sums are the CPU's");
  if (argc > 1) {
    std::printf("%.3f times the time of %s\n", builds[0].seconds / builds[1].seconds, argv[1]);
    ok &= check(builds[1].output.matches(expected, reflections, atoms), "so are that cubin's");
  }

  const Atom p = atoms[0], q = atoms[1];
  Output pair(count);
  const auto two_atoms = module.kernel("two_atoms");
  two_atoms.launch(config, count, gpu_reflections, p.x, p.y, p.z, p.occupancy, p.electrons, p.width,
                   p.b11, p.b22, p.b33, p.b12, p.b13, p.b23, q.x, q.y, q.z, q.occupancy,
                   q.electrons, q.width, q.b11, q.b22, q.b33, q.b12, q.b13, q.b23, pair.real,
                   pair.imag);
  ok &= check(pair.matches(on_cpu(reflections, {p, q}), reflections, {p, q}),
              "two atoms pass as scalars, in 28 arguments");
  return ok ? 0 : 1;
}
