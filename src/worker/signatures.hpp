#pragma once

#include "base/artifact.hpp"
#include "worker/scan.hpp"
#include "worker/unit.hpp"

namespace cukiln::detail {

/// Finds the C++ types of a unit's kernels and variables: in the compile itself for the names that
/// a scan finds, and in further passes of the front end for the entries that this leaves.
class Signatures {
public:
  explicit Signatures(Unit& unit) : unit_(unit) {}

  /// What to compile the unit with.
  Unit::Request first_request();

  /// Adds types, instances and template names to the outline of what that compile gave.
  void describe(const Unit::Result& first, Artifact& artifact);

  [[nodiscard]] const Scan& scan() const { return scan_; }

private:
  [[nodiscard]] std::vector<std::string> spellings(const KernelRecord& kernel,
                                                   const Artifact& artifact) const;
  void ask_again(Artifact& artifact);

  Unit& unit_;
  Scan scan_;
};

}  // namespace cukiln::detail
