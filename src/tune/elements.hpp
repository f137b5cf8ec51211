// What the bytes of an array stand for, as far as comparing two of them needs to know.
#pragma once

#include <cukiln/detail/argument.hpp>

#include "model/type_layouts.hpp"

#include <string>
#include <vector>

namespace cukiln::detail::tuning {

/// A kind of number.
struct Scalar {
  unsigned bytes = 1;
  /// 0 for one that must be equal bit for bit.
  unsigned exponent_bits = 0;
  double tolerance = 0;

  bool operator==(const Scalar&) const = default;
};

/// A run of numbers within an element.
struct Field {
  Scalar scalar;
  std::size_t offset;
  std::size_t count;
};

struct Elements {
  std::size_t size = 1;
  /// They leave out any padding that is known.
  std::vector<Field> fields{};
  /// A member is a pointer or a View.
  bool has_pointers = false;

  [[nodiscard]] bool is_floating() const;
  /// Whether any 8 bytes of it could be an address.
  [[nodiscard]] bool may_hold_addresses() const;
};

/// Of the value or the innermost element.
Elements elements_of(const HostType& type);
/// By its demangled name, or else by its members, if `shapes` has them. With neither, it is bytes.
Elements elements_named(const std::string& name, std::size_t size, const TypeLayouts& shapes = {});
/// The name of the value or the innermost element.
std::string element_text(const HostType& type);

}  // namespace cukiln::detail::tuning
