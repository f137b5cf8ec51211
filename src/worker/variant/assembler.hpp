#pragma once

#include "worker/compiler/nvrtc.hpp"

namespace cukiln::detail {

/// The two halves of NVRTC, each on its own: C++ to PTX, and PTX to machine code.
class Assembler {
public:
  /// `flags` are those that the plain kernel was compiled with.
  Assembler(const Nvrtc& nvrtc, std::string target, const std::vector<std::string>& flags);

  /// False if the driver does that, at the load.
  [[nodiscard]] bool makes_machine_code() const { return target_.starts_with("sm_"); }
  /// A cubin, by the very ptxas that made the plain kernel's. Throws CompileError.
  [[nodiscard]] std::string assemble(std::string_view ptx, bool relocatable = false) const;
  /// PTX in which every rounding is as `source` has it. Throws CompileError.
  [[nodiscard]] std::string optimise(const std::string& source) const;

private:
  const Nvrtc& nvrtc_;
  const std::string target_;
  std::vector<std::string> flags_;
};

/// Text as it stands between the quotes of a C++ string.
std::string escaped_for_cpp(std::string_view text);

}  // namespace cukiln::detail
