#pragma once

#include <cukiln/kernel.hpp>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

struct CUmod_st;

namespace cukiln {

namespace detail {
class ModuleState;
struct TunerAccess;

/// A parameter as a typed kernel declares it. `leaf` is what its pointers and Views end in.
struct DeclaredType {
  const std::type_info* function;  // of void(Param), which keeps references
  HostType leaf;
};

template <class T>
constexpr HostType describe_leaf() {
  using Bare = std::remove_cvref_t<T>;
  if constexpr (std::is_pointer_v<Bare>)
    return describe_leaf<std::remove_pointer_t<Bare>>();
  else if constexpr (is_view<Bare>)
    return describe_leaf<typename Bare::value_type>();
  else
    return describe<Bare>(Form::value);
}

template <class... Params>
std::vector<DeclaredType> declare(void (*)(Params...)) {
  return {{&typeid(void(Params)), describe_leaf<Params>()}...};
}
}  // namespace detail

template <class T>
class Variable;

/// A compiled file. A cheap handle; thread-safe. It is loaded into each context on first use there.
class CUKILN_API Module {
public:
  /// An empty handle, on which every call throws ArgumentError.
  Module() = default;
  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// By source name ("saxpy", "phys::drift", "scale<float, 4>"), with its parameters to choose an
  /// overload ("twin(float*)"), or by symbol. Throws NotFoundError.
  ///
  /// For a template or an overloaded name, such as "scale" or "add<5>", each launch's arguments
  /// choose the kernel, as with `<<<>>>`.
  ///
  /// A template instance that CompileOptions::kernels did not list is compiled now, and shares
  /// the module's variables. That throws as Loader::load does, and ArgumentError if it cannot.
  [[nodiscard]] Kernel kernel(std::string_view name) const;

  /// As above, and throws ArgumentError unless the kernel (or one overload or instance) has this
  /// signature, which may leave out parameters that have defaults.
  template <class Signature>
  [[nodiscard]] TypedKernel<Signature> kernel(std::string_view name) const {
    return TypedKernel<Signature>(find(name, detail::declare(static_cast<Signature*>(nullptr))));
  }

  /// A `__device__` or `__constant__` variable that is a T or an array of them.
  /// Throws NotFoundError, and ArgumentError if it has another type.
  template <class T>
  [[nodiscard]] Variable<T> variable(std::string_view name) const {
    check_variable(name, Variable<T>::type);
    return Variable<T>(*this, name);
  }

  /// The value that a macro or constant expression has at the end of the main file. It converts to
  /// T as an argument would. The first time ever, this runs the compiler's front end and throws as
  /// Loader::load does. Throws NotFoundError unless it is a constant number, and ArgumentError.
  template <class T>
  requires(std::is_arithmetic_v<T> && sizeof(T) <= sizeof(double)) [[nodiscard]] T
      constant(std::string_view expression) const {
    T value{};
    evaluate(expression, detail::ArgumentFor<T>::type, &value);
    return value;
  }

  /// If an input or its bundle has changed, builds again and returns true. All handles use the new
  /// code from their next call, and its variables start from their initial values. Throws as
  /// Loader::load does, and ArgumentError if a kernel that was looked up is gone or has other
  /// parameters, or a struct that the host has used has other members; the old code then stays.
  bool refresh() const;

  [[nodiscard]] std::vector<KernelInfo> kernels() const;
  /// The CUmodule in the current context. Throws DriverError.
  [[nodiscard]] CUmod_st* native() const;

private:
  friend class Loader;
  friend class Watch;
  friend struct detail::TunerAccess;
  template <class>
  friend class Variable;
  explicit Module(std::shared_ptr<detail::ModuleState> state) : state_(std::move(state)) {}

  [[nodiscard]] Kernel find(std::string_view name,
                            const std::vector<detail::DeclaredType>& declared) const;
  void evaluate(std::string_view expression, const detail::HostType& type, void* value) const;
  void check_variable(std::string_view name, const detail::HostType& type) const;
  /// With `code`, the address is good until that is released. Without, it is good for as long as
  /// the module lives.
  [[nodiscard]] detail::Extent locate(std::string_view name, const detail::HostType& type,
                                      bool write,
                                      std::shared_ptr<const void>* code = nullptr) const;
  [[nodiscard]] detail::ModuleState& state() const;

  std::shared_ptr<detail::ModuleState> state_;
};

/// A module's variable, of which each context has its own. Copies behave as a Buffer's do; one
/// into a const variable throws ArgumentError.
template <class T>
class Variable {
public:
  [[nodiscard]] T get(StreamView stream = {}) const {
    T value;
    download({&value, 1}, stream);
    return value;
  }
  void set(const T& value, StreamView stream = {}) const { upload({&value, 1}, stream); }

  void upload(std::span<const T> data, StreamView stream = {}) const {
    std::shared_ptr<const void> code;
    detail::upload(extent(true, &code), data.data(), data.size(), stream.native());
  }
  void download(std::span<T> data, StreamView stream = {}) const {
    std::shared_ptr<const void> code;
    detail::download(extent(false, &code), data.data(), data.size(), stream.native());
  }

  /// The number of elements: 1 unless it is an array.
  [[nodiscard]] std::size_t size() const {
    std::shared_ptr<const void> code;
    return extent(false, &code).count;
  }
  /// A device pointer.
  [[nodiscard]] T* data() const { return static_cast<T*>(extent(false, nullptr).address); }

private:
  friend class Module;
  static constexpr detail::HostType type = detail::describe<T>(detail::Form::value);

  Variable(Module module, std::string_view name) : module_(std::move(module)), name_(name) {}
  [[nodiscard]] detail::Extent extent(bool write, std::shared_ptr<const void>* code) const {
    return module_.locate(name_, type, write, code);
  }

  Module module_;
  std::string name_;
};

}  // namespace cukiln
