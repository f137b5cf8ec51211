// Eigen within a kernel, and an Eigen expression as a kernel.

#include <cukiln/cukiln.hpp>
#include <cukiln/eigen.hpp>

#include <Eigen/LU>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

namespace {

bool solve_in_each_thread(const cukiln::Loader& loader) {
  constexpr std::size_t count = 100'000;
  std::mt19937 random(1);
  const auto any = [&] { return std::uniform_real_distribution(-1.0F, 1.0F)(random); };
  cukiln::Vector<Eigen::Matrix3f> matrices(count, Eigen::Matrix3f::Zero());
  cukiln::Vector<float> vectors(3 * count);
  cukiln::Vector<float> largest(count);
  for (auto& matrix : matrices.write())
    matrix = Eigen::Matrix3f::NullaryExpr(any) + 4 * Eigen::Matrix3f::Identity();
  for (float& value : vectors.write()) value = any();

  const auto module = loader.load("eigen_solve", {.include_paths = {EIGEN_DIR}});
  module.kernel("largest_of_solution")
      .launch(cukiln::cover(count), count, matrices, vectors, largest);

  float worst = 0;
  const auto host_vectors = vectors.read();
  for (std::size_t i = 0; i < count; ++i) {
    const Eigen::Vector3f x = matrices[i].inverse() * Eigen::Vector3f::Map(&host_vectors[3 * i]);
    const float error = std::abs(largest[i] - x.cwiseAbs().maxCoeff());
    if (!(error <= worst)) worst = std::isnan(error) ? INFINITY : error;
  }
  std::printf("%zu 3 x 3 systems: the largest difference from the CPU is %.1e\n", count, worst);
  return worst < 1e-6F;
}

bool fuse_an_expression(const cukiln::Loader& loader) {
  const Eigen::MatrixXf host_a = Eigen::MatrixXf::Random(1001, 999);
  const Eigen::MatrixXf host_b = Eigen::MatrixXf::Random(1001, 999);
  const Eigen::MatrixXf host_d = Eigen::MatrixXf::Random(1001, 999);
  const cukiln::DeviceMatrix<float> a(loader, host_a), b(loader, host_b), d(loader, host_d);
  cukiln::DeviceMatrix<float> c(loader);

  c = a.cwiseProduct(b) + 2 * d;  // one kernel

  const float worst = (c.download() - (host_a.cwiseProduct(host_b) + 2 * host_d))
                          .cwiseAbs()
                          .maxCoeff<Eigen::PropagateNaN>();
  std::printf("a fused expression: the largest difference from the CPU is %.1e\n", worst);
  return worst < 1e-6F;
}

}  // namespace

int main() {
  const cukiln::Loader loader({.search_paths = {"kernels"}});
  const bool solved = solve_in_each_thread(loader);
  return fuse_an_expression(loader) && solved ? 0 : 1;
}
