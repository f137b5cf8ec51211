// How one list of argument types becomes one kernel's parameters. It is worked out once; each
// launch then only converts values.
#pragma once

#include <cukiln/detail/argument.hpp>

#include "launch/member_check.hpp"
#include "launch/reached_addresses.hpp"
#include "model/artifact.hpp"

#include <cstdint>
#include <memory>
#include <vector>

namespace cukiln::detail {

/// The form in which a kernel takes a Vector.
struct VectorLayout {
  /// Bit `d` is set if depth `d`, counted from the outside, is a View rather than a pointer.
  std::uint32_t views = 0;
  /// The parameter is a reference to the outermost View.
  bool by_reference = false;

  bool operator==(const VectorLayout&) const = default;
};

struct Step {
  enum class Op : std::uint8_t {
    copy,     // the argument's own bytes
    slot,     // the slot's: a device pointer, or a View
    integer,  // to an integer that must hold it
    to_floating,
    // The commonest of those two, in a few instructions.
    narrow_64,  // from 64 bits, within `lowest` and `lowest + span`
    double_to_float,
    vector,
    null,  // a `long` that must be 0, for a pointer
  };

  Op op = Op::copy;
  Form from = Form::value;
  std::uint8_t from_size = 0;
  std::uint8_t to_size = 0;
  bool to_signed = false;
  /// It is std::bfloat16_t, rather than the other floating type of two bytes.
  bool from_bfloat = false;
  /// The parameter is a reference to an element, so there must be one.
  bool needs_element = false;
  bool writes = false;
  VectorLayout layout{};
  std::uint64_t lowest = 0;
  std::uint64_t span = 0;
};

struct Plan {
  std::vector<Step> steps;
  bool has_vectors = false;
  /// The arguments that may point to any memory, unlike a Buffer.
  std::vector<std::size_t> raw_pointers{};
  /// Null if there are none.
  std::shared_ptr<ReachedAddresses> reached{};
  /// The arguments that are baked, and a number that is the same for the same ones; 0 for none.
  std::vector<std::size_t> baked{};
  std::uint64_t baked_id = 0;
  /// Null unless an argument may have members. Those depend on the code, which a reload replaces.
  std::shared_ptr<MemberCheck> members{};
};

/// Throws ArgumentError, which shows the signature and every wrong argument. `types` ends in null.
Plan make_plan(const KernelRecord& kernel, const HostType* const* types);

/// Points `params` at each value, converted in its slot where need be. Vectors are left for later.
/// Throws ArgumentError for a value that does not fit.
void convert(const KernelRecord& kernel, const Plan& plan, Slot* slots, void** params);

/// Stores `constant` as a `type`, a number of at most 8 bytes. False if it does not fit.
bool convert_constant(const Constant& constant, const HostType& type, void* value);

/// Throws ArgumentError for a pointer that the current context cannot follow. Call before convert.
void check_pointers(const KernelRecord& kernel, const Plan& plan, const Slot* slots);

/// Whether check_pointers might refuse one of its raw pointers.
inline bool has_new_pointers(const Plan& plan, const Slot* slots, std::uint64_t context) {
  for (const std::size_t i : plan.raw_pointers) {
    if (slots[i].address && !plan.reached->has(slots[i].address, context)) return true;
  }
  return false;
}

/// Whether `host` and `device` are one type, as far as both are known.
bool same_type(const HostType& host, const TypeLevel& device);
/// As a person would write it: "Vector<short>".
std::string host_type_text(const HostType& type);

/// "cannot launch f(int, float):" and a line for each complaint.
[[noreturn]] void refuse_launch(const KernelRecord& kernel,
                                const std::vector<std::string>& complaints);
/// Throws ArgumentError unless the structs of the arguments are those of `code`.
void check_members(const KernelRecord& kernel, const Plan& plan, const Artifact& code,
                   const TypeMemory& memory);
/// "argument 2 (gain)".
std::string argument_label(const KernelRecord& kernel, std::size_t index);

}  // namespace cukiln::detail
