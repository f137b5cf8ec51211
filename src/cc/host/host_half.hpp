// The host's half of a CUDA source, as plain C++: kernels are stubs, device functions have no code,
// and device variables are shadows by whose addresses the CUDA runtime knows them.
#pragma once

#include "cc/host/spaces.hpp"
#include "worker/source/draft.hpp"

#include <memory>
#include <set>

namespace cukiln::detail {

/// It starts the name of the variable that holds a managed variable's address.
constexpr std::string_view managed_prefix = "__cukiln_place_";

class HostHalf {
public:
  /// As __cukiln::__symbol numbers them.
  enum class Space : std::uint8_t { unregistered, device, constant, managed };

  /// `preprocessed` is from the host's compiler. Throws CompileError.
  HostHalf(std::string_view preprocessed, const std::vector<std::string>& toolkit_dirs,
           bool is_relocatable);

  /// For that compiler, with the user's lines.
  [[nodiscard]] const std::string& source() const { return rendering_.text; }
  /// Whether any file but the toolkit's has something for the device.
  [[nodiscard]] bool has_device_code() const { return has_device_code_; }
  /// The variables that it defines for the device, by their names as plain_name() gives them.
  [[nodiscard]] const std::map<std::string, Space>& variables() const { return variables_; }
  /// A demangled name without the namespaces that a source need not spell. It adds the namespace to
  /// a name that has C's linkage.
  [[nodiscard]] std::string plain_name(std::string_view demangled) const;
  /// Whether another function may have that name, which is unqualified.
  [[nodiscard]] bool is_overloaded(std::string_view name) const {
    return functions_.count(name) > 1;
  }

  /// Whether an attribute may have given a visibility to what that expression names.
  [[nodiscard]] bool has_own_visibility(std::string_view expression) const;

  /// Of the files that were read, but for system headers.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

  struct Line {
    std::uint32_t hash;
    std::string place;
  };
  /// All that the host's code can depend on, line by line. What only device code names is left out.
  [[nodiscard]] std::vector<Line> lines_that_count() const;

private:
  void edit_function(const Declaration& one);
  void edit_variable(const Declaration& one);
  void add_managed(const Declaration& one);
  [[nodiscard]] std::string name_of(const Declaration& one, std::size_t name);

  const bool is_relocatable_;
  std::vector<std::string> paths_;
  std::unique_ptr<Outline> outline_;
  const Preprocessed& text_;
  const ExecutionSpaces spaces_;
  Draft draft_;
  Rendering rendering_;
  bool has_device_code_ = false;
  std::map<std::string, Space> variables_;
  std::set<std::string_view> inline_namespaces_;
  /// Of kernels, variables and namespaces.
  std::set<std::string_view> with_visibility_;
  std::multiset<std::string_view> functions_;
  /// By the last part of their names, the whole names of the kernels and variables.
  std::multimap<std::string_view, std::string> whole_names_;
};

}  // namespace cukiln::detail
