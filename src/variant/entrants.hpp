// The forms of a variant that are worth racing.
#pragma once

#include "variant/source.hpp"

namespace cukiln::detail {

struct BuiltForm {
  VariantForm form;
  std::shared_ptr<const Artifact> code;
};

struct Entrants {
  /// No two have the same machine code.
  std::vector<BuiltForm> built;
  /// Why the first that failed did.
  std::string problem;
  /// It lies not in the kernel, as when NVRTC is missing.
  bool is_problem_passing = false;
};

/// Compiles them in the background, with limits around the plain kernel's `registers`.
Entrants build_entrants(VariantSource& source, const Folding& folding, unsigned registers,
                        bool copies_constants, const std::stop_token& stop);

}  // namespace cukiln::detail
