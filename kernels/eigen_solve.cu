#include <Eigen/Dense>

#include "common/index.cuh"

__global__ void largest_of_solution(int n, const Eigen::Matrix3f* matrices, const float* vectors,
                                    float* largest) {
  const int i = thread_index();
  if (i >= n) return;
  const Eigen::Map<const Eigen::Vector3f> v(vectors + 3 * i);
  const Eigen::Vector3f x = matrices[i].inverse() * v;
  largest[i] = x.cwiseAbs().maxCoeff();
}
