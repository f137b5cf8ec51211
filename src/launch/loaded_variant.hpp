#pragma once

#include "launch/function.hpp"

#include <functional>

namespace cukiln::detail {

/// A variant in the current context, with its plain kernel's variables. Thread-safe.
class LoadedVariant {
public:
  /// Gives the address that the plain kernel has for a variable's symbol; 0 if it has none.
  using Addresses = std::function<DeviceAddress(const std::string&)>;

  /// It waits for all kernels in the context. `kernel` must outlive it. Throws Error.
  LoadedVariant(const Artifact& code, const KernelRecord& kernel, const Addresses& plain);

  /// Why it cannot take the place of `plain` at such a block; empty if it can.
  [[nodiscard]] std::string obstacle(const Function& plain, const Dim3& block) const;
  /// One that copies constants has one place for them, and so serves only the first stream that
  /// asks. Nor can it serve a programmatic launch, since the copy would come between that and the
  /// kernel before it.
  [[nodiscard]] bool admits(const LaunchConfig& config) {
    return copies_.empty() || (!config.programmatic && claim(config.stream.native()));
  }
  [[nodiscard]] Function& function() { return function_; }

  /// For a launch that the plain kernel has prepared.
  void launch(const Function::Shape& shape, const LaunchConfig& config, void** params) {
    function_.make_room(config);
    for (const Copy& copy : copies_)
      check(driver().copy(copy.to, copy.from, copy.bytes, config.stream.native()),
            "copying a variant's constants");
    function_.launch(shape, config, params);
  }

private:
  struct Copy {
    DeviceAddress to;
    DeviceAddress from;
    std::size_t bytes;
  };

  bool claim(CUstream_st* stream);

  const Resource module_;
  Function function_;
  std::vector<Copy> copies_;
  /// One more than that stream's ID.
  std::atomic<std::uint64_t> owner_ = 0;
};

}  // namespace cukiln::detail
