// Spells a coefficient-wise Eigen expression as a device function of its operands. The kernel does
// not include Eigen, which would take a hundred times as long to compile.
#pragma once

#include <cukiln/error.hpp>

#include <Eigen/Core>

#include <string>
#include <tuple>
#include <type_traits>

namespace cukiln {
template <class T>
class DeviceMatrix;
}

namespace cukiln::detail {

template <class>
inline constexpr bool never = false;

template <class T>
std::string scalar_name() {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8,
                "a DeviceMatrix expression takes built-in numbers only");
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "float" : "double";
  if constexpr (std::is_same_v<T, bool>) return "bool";
  if constexpr (std::is_same_v<T, char>) return "char";
  const char* width = sizeof(T) == 1   ? "char"
                      : sizeof(T) == 2 ? "short"
                      : sizeof(T) == 4 ? "int"
                                       : "long";
  return std::string(std::is_signed_v<T> ? "signed " : "unsigned ") + width;
}

/// What a functor computes from `a` and `b`; null if it cannot run on the device.
template <class Functor>
inline constexpr const char* formula = nullptr;

// clang-format off
#define CUKILN_DETAIL_FORMULA(name, text) \
  template <class... T> inline constexpr const char* formula<Eigen::internal::name<T...>> = text;
CUKILN_DETAIL_FORMULA(scalar_sum_op, "a + b")
CUKILN_DETAIL_FORMULA(scalar_difference_op, "a - b")
CUKILN_DETAIL_FORMULA(scalar_product_op, "a * b")
CUKILN_DETAIL_FORMULA(scalar_quotient_op, "a / b")
CUKILN_DETAIL_FORMULA(scalar_opposite_op, "-a")
CUKILN_DETAIL_FORMULA(scalar_abs_op, "a <= 0 ? 0 - a : a")
CUKILN_DETAIL_FORMULA(scalar_abs2_op, "a * a")
CUKILN_DETAIL_FORMULA(scalar_square_op, "a * a")
CUKILN_DETAIL_FORMULA(scalar_cube_op, "a * a * a")
CUKILN_DETAIL_FORMULA(scalar_inverse_op, "1 / a")
CUKILN_DETAIL_FORMULA(scalar_sqrt_op, "std::sqrt(a)")
CUKILN_DETAIL_FORMULA(scalar_rsqrt_op, "1 / std::sqrt(a)")
CUKILN_DETAIL_FORMULA(scalar_exp_op, "std::exp(a)")
CUKILN_DETAIL_FORMULA(scalar_expm1_op, "std::expm1(a)")
CUKILN_DETAIL_FORMULA(scalar_log_op, "std::log(a)")
CUKILN_DETAIL_FORMULA(scalar_log1p_op, "std::log1p(a)")
CUKILN_DETAIL_FORMULA(scalar_log10_op, "std::log10(a)")
CUKILN_DETAIL_FORMULA(scalar_sin_op, "std::sin(a)")
CUKILN_DETAIL_FORMULA(scalar_cos_op, "std::cos(a)")
CUKILN_DETAIL_FORMULA(scalar_tan_op, "std::tan(a)")
CUKILN_DETAIL_FORMULA(scalar_asin_op, "std::asin(a)")
CUKILN_DETAIL_FORMULA(scalar_acos_op, "std::acos(a)")
CUKILN_DETAIL_FORMULA(scalar_atan_op, "std::atan(a)")
CUKILN_DETAIL_FORMULA(scalar_sinh_op, "std::sinh(a)")
CUKILN_DETAIL_FORMULA(scalar_cosh_op, "std::cosh(a)")
CUKILN_DETAIL_FORMULA(scalar_tanh_op, "std::tanh(a)")
CUKILN_DETAIL_FORMULA(scalar_floor_op, "std::floor(a)")
CUKILN_DETAIL_FORMULA(scalar_ceil_op, "std::ceil(a)")
CUKILN_DETAIL_FORMULA(scalar_round_op, "std::round(a)")
CUKILN_DETAIL_FORMULA(scalar_cast_op, "a")
#if EIGEN_VERSION_AT_LEAST(3, 4, 90)
CUKILN_DETAIL_FORMULA(core_cast_op, "a")
#endif
#undef CUKILN_DETAIL_FORMULA
// Eigen raises integers exactly, which std::pow would not.
template <class A, class B>
inline constexpr const char* formula<Eigen::internal::scalar_pow_op<A, B>> = std::is_integral_v<A> ? nullptr : "std::pow(a, b)";
template <class A, class B>
inline constexpr const char* formula<Eigen::internal::scalar_min_op<A, B, Eigen::PropagateFast>> = "b < a ? b : a";
template <class A, class B>
inline constexpr const char* formula<Eigen::internal::scalar_max_op<A, B, Eigen::PropagateFast>> = "a < b ? b : a";
// clang-format on

/// The kernel's text, as it is gathered.
struct Fused {
  std::string parameters;
  std::string operand_types;
  std::string body;
  int values = 0;

  std::string new_name() { return std::string("v").append(std::to_string(values++)); }

  std::string operand(const std::string& scalar, bool is_matrix) {
    std::string name = new_name();
    parameters += (parameters.empty() ? "" : ", ") + scalar + ' ' + name;
    operand_types += ", " + (is_matrix ? "const " + scalar + '*' : scalar);
    return name;
  }

  template <class Scalar, class Functor>
  std::string step(const std::string& a, const std::string& b) {
    static_assert(formula<Functor> != nullptr,
                  "this coefficient-wise function cannot run on the device");
    std::string name = new_name();
    body += scalar_name<Scalar>() + ' ' + name + " = [](auto a, auto b) { return " +
            formula<Functor> + "; }(" + a + ", " + b + ");\n";
    return name;
  }
};

/// `spell` gives the name of a node's value, and `operands` its arguments in the same order.
template <class Expression>
struct Node {
  static_assert(
      never<Expression>,
      "a DeviceMatrix takes coefficient-wise expressions of DeviceMatrix objects and numbers: no "
      "product, transpose, block or reduction. For a host matrix, call upload()");
};
template <class Expression>
using NodeOf = Node<std::remove_cvref_t<Expression>>;

template <class T>
struct Node<DeviceMatrix<T>> {
  static std::string spell(Fused& fused) { return fused.operand(scalar_name<T>(), true); }
  static auto operands(const DeviceMatrix<T>& matrix, Eigen::Index rows, Eigen::Index cols) {
    if (matrix.rows() != rows || matrix.cols() != cols) {
      throw ArgumentError("an expression mixes matrices of " + std::to_string(rows) + " x " +
                          std::to_string(cols) + " and " + std::to_string(matrix.rows()) + " x " +
                          std::to_string(matrix.cols()));
    }
    return std::tuple(matrix.data());
  }
};

template <class T, class Plain>
struct Node<Eigen::CwiseNullaryOp<Eigen::internal::scalar_constant_op<T>, Plain>> {
  static std::string spell(Fused& fused) { return fused.operand(scalar_name<T>(), false); }
  static auto operands(const auto& constant, Eigen::Index, Eigen::Index) {
    return std::tuple<T>(constant.functor()());
  }
};

template <class Inner>
struct WrapperNode {
  static std::string spell(Fused& fused) { return NodeOf<Inner>::spell(fused); }
  static auto operands(const auto& outer, Eigen::Index rows, Eigen::Index cols) {
    return NodeOf<Inner>::operands(outer.nestedExpression(), rows, cols);
  }
};
template <class Inner>
struct Node<Eigen::ArrayWrapper<Inner>> : WrapperNode<Inner> {};
template <class Inner>
struct Node<Eigen::MatrixWrapper<Inner>> : WrapperNode<Inner> {};

template <class Functor, class Inner>
struct Node<Eigen::CwiseUnaryOp<Functor, Inner>> : WrapperNode<Inner> {
  static std::string spell(Fused& fused) {
    return fused.step<typename Eigen::CwiseUnaryOp<Functor, Inner>::Scalar, Functor>(
        NodeOf<Inner>::spell(fused), "0");
  }
};

template <class Functor, class Left, class Right>
struct Node<Eigen::CwiseBinaryOp<Functor, Left, Right>> {
  static std::string spell(Fused& fused) {
    const std::string left = NodeOf<Left>::spell(fused);
    return fused.step<typename Eigen::CwiseBinaryOp<Functor, Left, Right>::Scalar, Functor>(
        left, NodeOf<Right>::spell(fused));
  }
  static auto operands(const auto& both, Eigen::Index rows, Eigen::Index cols) {
    return std::tuple_cat(NodeOf<Left>::operands(both.lhs(), rows, cols),
                          NodeOf<Right>::operands(both.rhs(), rows, cols));
  }
};

}  // namespace cukiln::detail
