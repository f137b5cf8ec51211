#pragma once

#include "launch/loaded_variant.hpp"
#include "model/history.hpp"

#include <memory>
#include <stop_token>

namespace cukiln::detail {

/// Where the variants of one loaded module come from. Thread-safe.
class VariantSource {
public:
  enum class Urgency { only_if_cached, background, now };

  virtual ~VariantSource() = default;
  /// From earlier runs and from the module's bundle. It is empty but for its names if there is
  /// none.
  virtual KernelHistory history(const KernelRecord& kernel) = 0;
  /// As add_to_histories.
  virtual void add_history(KernelHistory news) = 0;
  /// Throws Error, which says why there is none.
  virtual std::shared_ptr<const Artifact> build(const Folding& folding, const VariantForm& form,
                                                Urgency urgency, const std::stop_token& stop) = 0;
  /// As LoadedVariant::Addresses, with the module's context current.
  virtual DeviceAddress address_of_variable(const std::string& symbol) = 0;
};

}  // namespace cukiln::detail
