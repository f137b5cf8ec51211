#pragma once

#include <cukiln/cukiln.h>
#include <cukiln/kernel.hpp>

#include "support/grow_list.hpp"

#include <span>

namespace cukiln::detail {

/// The lists of types that one handle of a kernel has been launched with. Thread-safe.
class SeenTypes {
public:
  /// What type_list is for C++: the same object for the same types, for good. It fills `slots` too.
  /// It takes a lock and allocates only for a list that is new here. Throws ArgumentError.
  TypeList& lower(const Kernel& kernel, std::span<const cukiln_arg> args, Slot* slots);

private:
  /// One argument, but for its value.
  struct Spelling {
    int tag;
    std::size_t size;
    std::string type;
    /// Its value is a pointer, and was given by its address.
    bool holds_pointer;
  };
  struct Seen {
    std::vector<Spelling> args;
    TypeList& types;
  };

  Seen& add(const Kernel& kernel, std::span<const cukiln_arg> args);

  GrowList<Seen> seen_;
};

}  // namespace cukiln::detail
