// Has the compiler choose an overload, deduce its template arguments and supply its defaults.
// Device code cannot call a kernel, so in this compile the kernels become device functions, and one
// is called from the end of the file. The PTX then tells which, and with what values.
#pragma once

#include "worker/source/draft.hpp"
#include "worker/source/outline.hpp"

namespace cukiln::detail {

/// Where the compiler says that the call stands.
constexpr std::string_view call_file = "__cukiln_call";
constexpr std::string_view call_entry = "__ck_call";
/// Comments that the edits leave in the PTX. The first has the number of parameters, and the second
/// a parameter's index, and registers with an offset and the byte there.
constexpr std::string_view called_mark = "// cukiln called ";
constexpr std::string_view default_mark = "// cukiln default ";

class Caller {
public:
  explicit Caller(std::string_view call);

  /// Makes each kernel that the draft still has a device function, with a body that reports on it.
  void edit(const Outline& outline, Draft& draft) const;
  /// What follows the main file.
  [[nodiscard]] std::string ending() const;
  /// From now on the kernel is inlined into the call, which makes its defaults constants.
  void show_defaults() { shows_defaults_ = true; }

  /// As the call has it.
  [[nodiscard]] const std::string& callee() const { return callee_; }
  [[nodiscard]] std::size_t arguments() const { return types_.size(); }

private:
  std::string callee_;
  std::vector<std::string> types_;
  bool shows_defaults_ = false;
};

}  // namespace cukiln::detail
