#pragma once

#include "launch/loaded_variant.hpp"
#include "tune/trial/copies.hpp"

namespace cukiln::detail::tuning {

/// One candidate in the runner's context, with a module and variables of its own.
class LoadedCandidate {
public:
  struct Variable {
    /// With the address that it has here.
    Segment segment;
    /// What each launch starts from.
    Resource before;
  };

  /// Throws ArgumentError for a launch that passes a limit, and DriverError.
  LoadedCandidate(Check check, const Copies& copies, StreamView stream);
  LoadedCandidate(const LoadedCandidate&) = delete;
  LoadedCandidate& operator=(const LoadedCandidate&) = delete;

  void launch() {
    if (variant_) return variant_->launch(shape_, config_, params_.data());
    function_.launch(shape_, config_, params_.data());
  }

  [[nodiscard]] bool only_writes(const Segment& segment) const {
    return std::ranges::count(check_.write_only, segment.address) != 0;
  }
  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }
  /// With its registers, its local memory and its block.
  [[nodiscard]] const TrialReply& description() const { return description_; }

private:
  [[nodiscard]] Allocation global(const std::string& symbol) const;
  void set_variables(const Artifact& code);

  Check check_;
  LaunchConfig config_;
  Resource module_;
  Function function_;
  std::optional<LoadedVariant> variant_;
  Function::Shape shape_;
  std::vector<void*> params_;
  /// The large variables that its image leaves to another module. They start as zeros.
  std::map<std::string, std::pair<Allocation, Resource>> left_out_;
  std::vector<Variable> variables_;
  TrialReply description_;
};

}  // namespace cukiln::detail::tuning
