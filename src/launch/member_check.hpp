// Holds the host's structs to those of a module's code, through all its reloads.
#pragma once

#include <cukiln/detail/argument.hpp>

#include "launch/type_memory.hpp"
#include "model/artifact.hpp"
#include "support/grow_list.hpp"

#include <mutex>

namespace cukiln::detail {

/// Thread-safe once all is added. Code that has passed must outlive its later calls.
class MemberCheck {
public:
  /// False where there can be neither members nor enumerators.
  static bool applies(const HostType& host, const TypeLevel& device);
  /// `device` is the type that the value or element of `host` stands for.
  void add(std::string label, const HostType& host, const TypeLevel& device);

  /// It takes no lock.
  [[nodiscard]] bool has_passed(const Artifact& code) const {
    return passed_.find([&](const Artifact* one) { return one == &code; }) != nullptr;
  }
  /// Lines for a person; none if it passes.
  std::vector<std::string> check(const Artifact& code, const TypeMemory& memory);
  /// Throws ArgumentError if some code has passed and `next` differs from the host, or from that
  /// code. The second shows changes to structs whose members the host cannot see.
  void check_successor(const Artifact& next, std::string_view file, std::string_view user) const;

private:
  struct Use {
    std::string label;
    std::string type;
    ShapeIndex host;
    /// Null if the host has no definition of its own: the type is incomplete, or only named from C.
    const std::type_info* own;
  };

  /// Against the host if `old` is null.
  [[nodiscard]] std::vector<std::string> complaints(const Artifact* old,
                                                    const Artifact& code) const;
  /// Against how this build of the program first met them. It meets them now if it has not before.
  [[nodiscard]] std::vector<std::string> edits(const Artifact& code,
                                               const TypeMemory& memory) const;

  TypeLayouts host_;
  std::vector<Use> uses_;
  GrowList<const Artifact*> passed_;
};

/// The checks of the variables that the host has asked a module for. Thread-safe.
class VariableChecks {
public:
  /// Throws ArgumentError.
  void check(const VariableRecord& variable, const HostType& host, const Artifact& code,
             const TypeMemory& memory);
  void check_successor(const Artifact& next, std::string_view file);

private:
  std::mutex mutex_;
  /// By the variable's name, the name of its type, and the host's type.
  std::map<std::tuple<std::string, std::string, std::uintptr_t>, MemberCheck> checks_;
};

}  // namespace cukiln::detail
