// One body for the host and the device.
#pragma once

#include <Eigen/Dense>

constexpr int eigen_inputs = 16;
constexpr int eigen_outputs = 32;

EIGEN_DEVICE_FUNC inline void eigen_maths(const double* in, double* out) {
  using namespace Eigen;
  const Matrix4d m = Map<const Matrix4d>(in) + 4 * Matrix4d::Identity();
  const Matrix3d corner = m.topLeftCorner<3, 3>();
  const Map<const Vector3d> v(in + 5);
  const Vector3d axis = v.cross(Vector3d::UnitZ()).normalized();
  const Quaterniond turn(AngleAxisd(in[0], axis));

  Map<Matrix<double, eigen_outputs, 1>> all(out);
  Map<Matrix4d>(all.data()) = m.inverse() * m.transpose();
  all.segment<3>(16) = corner.inverse() * v;
  all.segment<3>(19) = turn * v;
  all.segment<3>(22) = (Translation3d(axis) * turn.inverse()) * Vector3d(v);
  all.segment<3>(25) = corner.array().abs().sqrt().rowwise().sum();
  all.tail<4>() << corner.determinant(), m.cwiseAbs().maxCoeff(), m.norm(), v.dot(axis + v);
}
