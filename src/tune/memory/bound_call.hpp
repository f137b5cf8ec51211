#pragma once

#include <cukiln/tuner.hpp>

#include "loader/module_state.hpp"

namespace cukiln::detail::tuning {

inline bool has_baked(const TunedArguments& arguments) {
  return std::ranges::any_of(std::span(arguments.types.types, count_types(arguments.types.types)),
                             &HostType::is_baked);
}

/// A launch's arguments as one candidate's kernel takes them. It loads and launches nothing.
class BoundCall {
public:
  /// With a stream, it puts the Vectors on the device in that order. Throws as a launch does.
  BoundCall(ModuleState& module, const std::string& name, const TunedArguments& arguments,
            std::optional<StreamView> stream);

  [[nodiscard]] const KernelRecord& kernel() const { return chosen.record(); }
  [[nodiscard]] std::span<const DeclaredMemory> declared(std::size_t index) const;
  /// The elements on the device that an argument or declared memory stands for.
  [[nodiscard]] Slot place_of(const HostType& type, const Slot& slot,
                              const std::string& label) const;
  /// Uploads what the host has changed in the Vectors that the kernel may write, and makes the
  /// device's copy the one that counts. Gives their addresses there.
  std::vector<const void*> claim_vectors() const;
  /// What a launch with that block would run for its baked values. Throws Error.
  [[nodiscard]] std::shared_ptr<const Artifact> variant(const Dim3& block,
                                                        const std::stop_token& stop = {}) const;
  /// As Record::call.
  [[nodiscard]] std::vector<std::string> spelling() const;

  const Hold generation;
  KernelState& named;
  const KernelState& chosen;
  const std::shared_ptr<const Artifact> code;
  /// For each parameter, those with defaults too: the argument, and the bytes that it becomes.
  const HostType* const* types;
  std::vector<Slot> given;
  std::vector<std::string> values;
  Plan plan;

private:
  Slot upload(const Slot& vector, const Step& step, const std::string& label) const;

  const TunedArguments& arguments_;
  const std::optional<StreamView> stream_;
};

}  // namespace cukiln::detail::tuning
