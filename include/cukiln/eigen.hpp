// Needs Eigen 3.4 or later on the include path.
#pragma once

#include <cukiln/buffer.hpp>
#include <cukiln/detail/eigen_fusion.hpp>
#include <cukiln/loader.hpp>

#include <map>
#include <typeindex>

template <class T>
struct Eigen::internal::traits<cukiln::DeviceMatrix<T>> : traits<Matrix<T, Dynamic, Dynamic>> {
  // Without direct access or an evaluator, no expression can read it on the host.
  static constexpr unsigned Flags = NestByRefBit;
};

namespace cukiln {

/// A column-major matrix in device memory. Assigning a coefficient-wise Eigen expression of such
/// matrices and numbers to it launches one kernel, which is compiled for the expression's type and
/// cached. Any other expression is a compile error.
///
/// The loader must stay where it is for as long as the matrix is assigned to. Assignments throw as
/// Loader::load and Kernel::launch do, and ArgumentError for operands of different sizes.
template <class T>
class DeviceMatrix : public Eigen::MatrixBase<DeviceMatrix<T>> {
public:
  using Base = Eigen::MatrixBase<DeviceMatrix>;
  using Nested = const DeviceMatrix&;
  using HostMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;

  /// The coefficients are not initialised.
  explicit DeviceMatrix(const Loader& loader, Eigen::Index rows = 0, Eigen::Index cols = 0)
      : loader_(&loader) {
    reshape(rows, cols);
  }
  DeviceMatrix(const Loader& loader, const HostMatrix& host) : loader_(&loader) { upload(host); }
  DeviceMatrix(DeviceMatrix&& other) noexcept : loader_(other.loader_) { *this = std::move(other); }
  DeviceMatrix& operator=(DeviceMatrix&& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(rows_, other.rows_);
    std::swap(cols_, other.cols_);
    return *this;
  }
  ~DeviceMatrix() = default;

  /// Takes the expression's size. The matrix may be one of its operands.
  template <class Expression>
  DeviceMatrix& assign(const Eigen::DenseBase<Expression>& expression, StreamView stream = {}) {
    static_assert(std::is_same_v<typename Expression::Scalar, T>,
                  "the scalar types differ: use cast<T>()");
    const auto operands = detail::NodeOf<Expression>::operands(
        expression.derived(), expression.rows(), expression.cols());
    const Kernel& kernel = kernel_for<Expression>();
    reshape(expression.rows(), expression.cols());
    const LaunchConfig config = cover((memory_.size() + 3) / 4, {.block = 256, .stream = stream});
    std::apply(
        [&](const auto&... operand) { kernel.launch(config, memory_.size(), memory_, operand...); },
        operands);
    return *this;
  }
  DeviceMatrix& operator=(const DeviceMatrix& other) {
    if (this != &other) assign(other);
    return *this;
  }
  template <class Expression>
  DeviceMatrix& operator=(const Eigen::DenseBase<Expression>& expression) {
    assign(expression);
    return *this;
  }
  template <class Expression>
  DeviceMatrix& operator+=(const Eigen::MatrixBase<Expression>& other) {
    return assign(*this + other);
  }
  template <class Expression>
  DeviceMatrix& operator-=(const Eigen::MatrixBase<Expression>& other) {
    return assign(*this - other);
  }
  DeviceMatrix& operator*=(const T& factor) { return assign(*this * factor); }
  DeviceMatrix& operator/=(const T& divisor) { return assign(*this / divisor); }

  /// These copy as a Buffer's do.
  void upload(const HostMatrix& host, StreamView stream = {}) {
    reshape(host.rows(), host.cols());
    memory_.upload({host.data(), memory_.size()}, stream);
  }
  [[nodiscard]] HostMatrix download(StreamView stream = {}) const {
    HostMatrix host(rows_, cols_);
    memory_.download({host.data(), memory_.size()}, stream);
    return host;
  }

  [[nodiscard]] Eigen::Index rows() const noexcept { return rows_; }
  [[nodiscard]] Eigen::Index cols() const noexcept { return cols_; }
  /// A device pointer, for kernels of your own.
  [[nodiscard]] T* data() noexcept { return memory_.data(); }
  [[nodiscard]] const T* data() const noexcept { return memory_.data(); }

private:
  void reshape(Eigen::Index rows, Eigen::Index cols) {
    std::size_t size = 0;
    if (rows < 0 || cols < 0 || __builtin_mul_overflow(rows, cols, &size)) {
      throw ArgumentError("a matrix cannot be " + std::to_string(rows) + " x " +
                          std::to_string(cols));
    }
    if (size != memory_.size()) memory_ = Buffer<T>(size);
    rows_ = rows;
    cols_ = cols;
  }

  template <class Expression>
  const Kernel& kernel_for() {
    Kernel& kernel = kernels_[typeid(Expression)];
    if (kernel) return kernel;
    detail::Fused fused;
    const std::string result = detail::NodeOf<Expression>::spell(fused);
    const std::string scalar = detail::scalar_name<T>();
    const std::string instance = "assign<" + scalar + fused.operand_types + '>';
    const Source source{"fused.cu", "__device__ " + scalar + " coefficient(" + fused.parameters +
                                        ") {\n" + fused.body + "return " + result +
                                        ";\n}\n#include <cukiln/detail/fused.cuh>\n"};
    return kernel = loader_->load(source, {.kernels = {instance}}).kernel(instance);
  }

  const Loader* loader_;
  Buffer<T> memory_;
  Eigen::Index rows_ = 0;
  Eigen::Index cols_ = 0;
  std::map<std::type_index, Kernel> kernels_;
};

}  // namespace cukiln
