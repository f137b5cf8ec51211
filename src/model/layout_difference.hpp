// Where two definitions of a struct would read the same bytes differently. Only members that have
// one name in both are compared, so a struct may be spelled otherwise on each side.
#pragma once

#include "model/type_layouts.hpp"

namespace cukiln::detail {

struct ShapeIn {
  const TypeLayouts& shapes;
  ShapeIndex index;
};

struct LayoutDifference {
  /// "gain", "items[].at.x" or "next->n".
  std::string member;
  /// Each goes after "is": "at byte 4".
  std::string first;
  std::string second;
};

/// Whether a member is named as padding. `pad` alone may be a number that matters, as it is in a
/// convolution.
bool is_padding(std::string_view name, bool is_array);

/// The outermost come first.
std::vector<LayoutDifference> shape_differences(ShapeIn first, ShapeIn second);

}  // namespace cukiln::detail
