#pragma once

#include <cukiln/compiled.hpp>
#include <cukiln/detail/passable.hpp>
#include <cukiln/launch_config.hpp>
#include <cukiln/variant.hpp>

#include <cstddef>
#include <memory>
#include <utility>

struct CUfunc_st;

namespace cukiln {

namespace detail {
class KernelState;
}

/// What a kernel uses on the current device.
struct KernelAttributes {
  int registers = 0;
  /// Of a block.
  std::size_t static_shared_bytes = 0;
  /// Of a thread.
  std::size_t local_bytes = 0;
  int max_block_threads = 0;
};

/// A cheap handle that keeps its module alive. Thread-safe. It works in the calling thread's
/// current context, or in device 0's primary context if there is none.
class CUKILN_API Kernel {
public:
  /// An empty handle, on which every call throws ArgumentError.
  Kernel() = default;
  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// Queues the kernel as `config` says. Throws ArgumentError if an
  /// argument does not suit its parameter or `config` passes a limit, and DriverError. Where the
  /// arguments choose an overload or an instance, or leave some to default, the first launch with
  /// their types may compile, and throw as Module::kernel does.
  template <class... Args>
  void launch(const LaunchConfig& config, Args&&... args) const {
    launch_lowered(config, detail::lower(std::forward<Args>(args))...);
  }

  /// From here to native(), they throw NotFoundError if the name alone is not of one kernel.
  [[nodiscard]] KernelInfo info() const;
  /// These load the module into the current context, and throw DriverError.
  [[nodiscard]] KernelAttributes attributes() const;
  /// How many such blocks the context can run at once: the largest grid for a cooperative launch.
  [[nodiscard]] unsigned resident_blocks(Dim3 block, std::size_t shared_bytes = 0) const;
  /// Fewer may fit if the launch gives a cluster.
  [[nodiscard]] unsigned resident_blocks(Dim3 block, std::size_t shared_bytes, Dim3 cluster) const;
  /// The plain kernel, and never a variant.
  [[nodiscard]] CUfunc_st* native() const;
  /// Those that the current context has for the module's current code, the oldest first.
  [[nodiscard]] std::vector<VariantInfo> variants() const;

private:
  friend class Module;
  friend struct detail::Access;
  explicit Kernel(std::shared_ptr<detail::KernelState> state) : state_(std::move(state)) {}

  template <class... Args>
  void launch_lowered(const LaunchConfig& config, Args&&... args) const {
    detail::Slot slots[] = {detail::ArgumentFor<Args>::slot(args)..., {}};
    void* params[sizeof...(Args) + 1];
    launch_erased(config, detail::type_list<Args...>, slots, params);
  }
  void launch_erased(const LaunchConfig& config, detail::TypeList& types, detail::Slot* slots,
                     void** params) const;
  [[nodiscard]] detail::KernelState& state() const;

  std::shared_ptr<detail::KernelState> state_;
};

/// Whether an argument of type Arg, as a forwarding reference deduces it, suits a Param.
template <class Arg, class Param>
concept PassableAs =
    (detail::MayBeNull<Arg> && std::is_pointer_v<Param>) ||
    detail::passes<detail::device_form<std::decay_t<Arg>>,
                   std::is_const_v<std::remove_reference_t<Arg>>, std::remove_cv_t<Param>>;

template <class Signature>
class TypedKernel;

/// A kernel whose signature was checked at look-up, so that a wrong argument is a compile error.
template <class... Params>
class TypedKernel<void(Params...)> : public Kernel {
public:
  TypedKernel() = default;

  /// An integer that does not fit its parameter is still an ArgumentError.
  template <class... Args>
  requires(sizeof...(Args) == sizeof...(Params) &&
           (PassableAs<Args, Params> && ...)) void launch(const LaunchConfig& config,
                                                          Args&&... args) const {
    Kernel::launch(config, std::forward<Args>(args)...);
  }

private:
  friend class Module;
  explicit TypedKernel(Kernel kernel) : Kernel(std::move(kernel)) {}
};

}  // namespace cukiln
