#include "model/type_layouts.hpp"

#include "model/layout_difference.hpp"

#include <algorithm>

namespace cukiln::detail {

ShapeIndex TypeLayouts::add(Shape shape) {
  all.push_back(std::move(shape));
  return static_cast<ShapeIndex>(all.size() - 1);
}

void TypeLayouts::merge(const TypeLayouts& other) {
  const auto shift = static_cast<ShapeIndex>(all.size());
  for (Shape shape : other.all) {
    if (shape.has_inner()) shape.inner += shift;
    for (Shape::Member& member : shape.members) member.shape += shift;
    add(std::move(shape));
  }
  for (const auto& [name, index] : other.named) {
    const auto [known, is_new] = named.emplace(name, index + shift);
    if (index == ambiguous || (!is_new && known->second != ambiguous &&
                               !shape_differences({*this, known->second}, {other, index}).empty()))
      known->second = ambiguous;
  }
}

const ShapeIndex* TypeLayouts::find(const std::string& name) const {
  const auto found = named.find(name);
  return found == named.end() || found->second == ambiguous ? nullptr : &found->second;
}

bool TypeLayouts::is_sound() const {
  const auto is_there = [&](ShapeIndex index) { return index < all.size(); };
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Shape& shape = all[i];
    if (shape.kind > ShapeKind::bfloat16 || (shape.has_inner() && shape.inner >= i) ||
        !std::ranges::all_of(shape.members, is_there, &Shape::Member::shape))
      return false;
  }
  return std::ranges::all_of(
      named, [&](const auto& one) { return one.second == ambiguous || is_there(one.second); });
}

}  // namespace cukiln::detail
