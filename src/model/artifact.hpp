// The plain data that the compiler, the cache and the launcher share. `fields` serves messages and
// hashes only; a member that is to be stored needs a name in artifact_sections.hpp too.
#pragma once

#include "model/definitions.hpp"
#include "model/type_layouts.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace cukiln::detail {

/// Their numbers are stored, so a new one goes last.
enum class TypeKind : std::uint8_t {
  value,  // a struct, enum or array, or void
  boolean,
  signed_integer,
  unsigned_integer,
  floating,
  pointer,
  reference,
  view,
  unknown,       // a ready-made image gave only a size
  unknown_bits,  // ...and that it is an integer or a pointer
};

struct TypeLevel {
  TypeKind kind = TypeKind::unknown;
  /// As demangled, without the outermost const.
  std::string name{};
  bool is_const = false;
  /// 0 where the type is incomplete or the image does not tell.
  std::uint64_t size = 0;
  std::uint64_t align = 0;

  bool operator==(const TypeLevel&) const = default;
  static auto fields(auto& s) { return std::tie(s.kind, s.name, s.is_const, s.size, s.align); }
};

/// A type, then what it points to, refers to or views, and so on inwards. Never empty.
using DeviceTypeInfo = std::vector<TypeLevel>;

/// What a kernel's code does that a Tuner or a variant must allow for. Their numbers are stored, so
/// a new one goes last.
enum class Habit : std::uint8_t {
  uses_textures,                   // or surfaces
  changes_heap,                    // it calls one of malloc and free, and not the other
  calls_pointers,                  // to functions, or virtual ones
  stores_only_through_parameters,  // or to its own variables
  polls_memory,                    // so it may be waiting for another block
};

struct KernelRecord {
  std::string name{};
  std::string symbol{};
  std::vector<DeviceTypeInfo> params{};
  /// Empty, or one for each parameter, where the source shows them.
  std::vector<std::string> param_names{};
  /// False if the compiler could not be made to spell the parameters. Such a kernel is refused.
  bool described = true;
  /// The user's variables that it can reach, by symbol.
  std::vector<std::string> variables{};
  /// These two are empty where there was no PTX to read them from.
  std::vector<Habit> habits{};
  /// The indices of the parameters that it stores through, and never loads through or passes on.
  std::vector<std::uint32_t> write_only{};

  [[nodiscard]] bool has(Habit habit) const { return std::ranges::count(habits, habit) != 0; }
  static auto fields(auto& s) {
    return std::tie(s.name, s.symbol, s.params, s.param_names, s.described, s.variables, s.habits,
                    s.write_only);
  }
};

struct VariableRecord {
  std::string name{};
  std::string symbol{};
  std::uint64_t size = 0;
  /// Of the elements, if it is an array.
  TypeLevel type{};
  /// Some code in the image refers to it.
  bool used = false;

  static auto fields(auto& s) { return std::tie(s.name, s.symbol, s.size, s.type, s.used); }
};

/// The value of a constant expression: a double's bits, or an integer's.
struct Constant {
  /// `unknown` if the expression is no constant number.
  TypeKind kind = TypeKind::unknown;
  std::uint64_t bits = 0;

  static auto fields(auto& s) { return std::tie(s.kind, s.bits); }
};

/// The kernel that the compiler chooses for a call.
struct Callee {
  /// Empty if it finds none, or no best.
  std::string symbol{};
  /// The expression that names it, if it is an instance.
  std::string instance{};
  /// The bytes of each argument that the call leaves to its default. Empty for an unused one.
  std::vector<std::string> defaults{};
  /// Why there is no symbol.
  std::string problem{};

  static auto fields(auto& s) { return std::tie(s.symbol, s.instance, s.defaults, s.problem); }
};

constexpr const char* shared_table = "__cukiln_shared";

/// What ptxas made one file's machine code of.
struct Assembly {
  /// With no comments and no lines.
  std::string ptx{};
  /// That machine code, if the image is linked from it.
  std::string object{};

  static auto fields(auto& s) { return std::tie(s.ptx, s.object); }
};

struct Artifact {
  /// "sm_..." for a cubin, "compute_..." for PTX.
  std::string arch{};
  std::string image{};
  std::vector<KernelRecord> kernels{};
  std::vector<VariableRecord> variables{};
  /// The symbol of each instance that was asked for, by its expression.
  std::map<std::string, std::string> instances{};
  /// The names of kernel templates.
  std::vector<std::string> templates{};
  std::string log{};
  /// The symbols of an object that has yet to be linked; true where no other may define one.
  std::map<std::string, bool> defined{};
  std::vector<std::string> undefined{};
  /// If one was asked for, which then is all that there is.
  Constant constant{};
  /// The variables that its code reaches through the table `shared_table`, in that order, so that
  /// they can be another module's. False for one whose initial value points to another of them.
  std::map<std::string, bool> shared{};
  /// As `constant`, for a call.
  Callee callee{};
  /// Of the types of parameters and variables that lead to a struct.
  TypeLayouts shapes{};
  /// Only bundles from before KernelRecord::habits have it.
  bool writes_surfaces = false;
  /// What variants are made of. An image that is PTX needs none.
  std::vector<Assembly> assembly{};
  /// Of a variant: the `__constant__` variables that must be copied from the module for each
  /// launch.
  std::vector<std::string> copied{};
  /// It has enough variables to be worth unloading, and no address of its own gets out of its code.
  bool can_be_unloaded = false;
  Definitions definitions{};

  static auto fields(auto& s) {
    return std::tie(s.arch, s.image, s.kernels, s.variables, s.instances, s.templates, s.log,
                    s.defined, s.undefined, s.constant, s.shared, s.callee, s.shapes,
                    s.writes_surfaces, s.assembly, s.copied, s.can_be_unloaded, s.definitions);
  }
};

/// Throws CorruptData for one that no compile could have made, and that a launch could trip over.
void validate(const Artifact& artifact);

/// All that `name` can mean: several if it is overloaded.
std::vector<const KernelRecord*> kernels_named(const Artifact& artifact, std::string_view name);

enum class Seen : std::uint8_t { absent, present, read };

/// One path that the compiler looked at, spelled as it did.
struct Observation {
  std::string path{};
  Seen seen = Seen::absent;
  Hash hash{};
  Stamp stamp{};
  bool settled = false;

  static auto fields(auto& s) { return std::tie(s.path, s.seen, s.hash, s.stamp, s.settled); }
};

/// A compile's result, with all that it depends on besides its job.
struct ObservedArtifact {
  Artifact artifact{};
  std::vector<Observation> inputs{};
  /// It holds only where it was made: the image or a source spells out one of the folders.
  bool path_dependent = false;

  static auto fields(auto& s) { return std::tie(s.artifact, s.inputs, s.path_dependent); }
};

}  // namespace cukiln::detail
