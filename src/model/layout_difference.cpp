#include "model/layout_difference.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <deque>
#include <set>

namespace cukiln::detail {
namespace {

/// A shape with its arrays taken off.
struct Elements {
  explicit Elements(const TypeLayouts& shapes, ShapeIndex index)
      : bytes(shapes.all[index].size), shape(&shapes.all[index]) {
    for (; shape->kind == ShapeKind::array; is_array = true) shape = &shapes.all[shape->inner];
  }

  [[nodiscard]] bool is(ShapeKind kind) const { return shape->kind == kind; }
  [[nodiscard]] bool leads_on() const { return is(ShapeKind::pointer) || is(ShapeKind::view); }
  [[nodiscard]] bool is_scalar() const {
    return is(ShapeKind::integer) || is(ShapeKind::floating) || is(ShapeKind::pointer);
  }
  [[nodiscard]] bool is_small_floating() const {
    return is(ShapeKind::half) || is(ShapeKind::bfloat16);
  }
  [[nodiscard]] bool is_bytes() const { return is(ShapeKind::integer) && shape->size == 1; }
  [[nodiscard]] std::string text() const {
    if (is_small_floating()) return is(ShapeKind::half) ? "a __half" : "an __nv_bfloat16";
    const std::string_view what = is(ShapeKind::integer)    ? "an integer"
                                  : is(ShapeKind::floating) ? "a floating value"
                                  : is(ShapeKind::pointer)  ? "a pointer"
                                                            : "a struct";
    return fmt::format("{} of {} byte{}", what, shape->size, shape->size == 1 ? "" : "s");
  }

  std::uint64_t bytes;
  const Shape* shape;
  bool is_array = false;
};

/// A struct that holds only numbers of one kind and size, as float3 does, counts as an array.
Elements as_numbers(const TypeLayouts& shapes, Elements elements) {
  const auto& members = elements.shape->members;
  if (members.empty()) return elements;
  const Elements first(shapes, members[0].shape);
  std::uint64_t bytes = 0;
  for (const Shape::Member& member : members) {
    const Elements one(shapes, member.shape);
    if (!one.is(first.shape->kind) || one.shape->size != first.shape->size) return elements;
    bytes += one.bytes;
  }
  if (bytes != elements.shape->size || first.leads_on()) return elements;
  elements.shape = first.shape;
  elements.is_array = true;
  return elements;
}

/// Whether a value that is written as one would be misread as the other. The sign makes no
/// difference, as a conversion would keep the bits.
bool clash(const Elements& a, const Elements& b, bool is_pointed_to) {
  // Such as float against __half.
  const auto outgrows = [](const Elements& number, const Elements& record) {
    return number.is(ShapeKind::floating) &&
           (record.is_small_floating() ||
            (record.is(ShapeKind::record) && record.bytes < number.shape->size));
  };
  if (a.is_small_floating() && b.is_small_floating()) return !a.is(b.shape->kind);
  if (!a.is_scalar() || !b.is_scalar()) return outgrows(a, b) || outgrows(b, a);
  if (is_pointed_to ? a.is_bytes() || b.is_bytes()
                    : a.bytes == b.bytes && (a.is_bytes() || b.is_bytes()))
    return false;
  if (a.is(ShapeKind::floating) != b.is(ShapeKind::floating)) return true;
  const bool is_regrouped =
      a.bytes == b.bytes && a.is_array != b.is_array && !a.is(ShapeKind::floating);
  return a.shape->size != b.shape->size && !is_regrouped;
}

class Comparison {
public:
  Comparison(ShapeIn first, ShapeIn second)
      : first_(first.shapes), second_(second.shapes), to_do_{{first.index, second.index}} {}

  std::vector<LayoutDifference> run() {
    for (; !to_do_.empty(); to_do_.pop_front()) compare(to_do_.front());
    return std::move(found_);
  }

private:
  struct Pair {
    ShapeIndex first;
    ShapeIndex second;
    std::string path{};
    bool is_pointed_to = false;
  };

  void compare(const Pair& pair) {
    const Elements a(first_, pair.first);
    const Elements b(second_, pair.second);
    const bool is_many = a.is_array || b.is_array;
    const std::string element =
        (is_many || pair.is_pointed_to) && !pair.path.empty() ? pair.path + "[]" : pair.path;
    if (a.is(ShapeKind::record) && b.is(ShapeKind::record)) {
      const std::string prefix = pair.path.empty()                ? ""
                                 : pair.is_pointed_to && !is_many ? pair.path + "->"
                                                                  : element + '.';
      if (seen_.emplace(a.shape, b.shape).second) compare_members(*a.shape, *b.shape, prefix);
      // All but the first element would be out of place.
      if ((pair.is_pointed_to || (a.is_array && b.is_array)) && a.shape->size != b.shape->size &&
          std::ranges::any_of(a.shape->members, [&](auto& one) { return twin(one, *b.shape); }))
        found_.push_back({element, a.text(), b.text()});
    } else if (a.leads_on() && b.leads_on()) {
      to_do_.push_back({a.shape->inner, b.shape->inner, element, true});
    } else if (clash(a, b, pair.is_pointed_to)) {
      found_.push_back({element, a.text(), b.text()});
    } else {
      // Integers are too often packed in other ways on purpose.
      const Elements x = as_numbers(first_, a);
      const Elements y = as_numbers(second_, b);
      if ((x.is(ShapeKind::floating) || y.is(ShapeKind::floating)) &&
          clash(x, y, pair.is_pointed_to))
        found_.push_back({element, x.text(), y.text()});
    }
  }

  /// Whether the second's array goes on where the first has only padding.
  [[nodiscard]] bool runs_into_padding(const Shape& record, const Shape::Member& member,
                                       const Elements& second) const {
    const Elements first(first_, member.shape);
    if (!record.has_all_members || !first.is_array || !second.is_array ||
        first.shape->size != second.shape->size || second.bytes <= first.bytes)
      return false;
    return std::ranges::none_of(record.members, [&](const Shape::Member& later) {
      return later.offset > member.offset && later.offset < member.offset + second.bytes;
    });
  }

  static const Shape::Member* twin(const Shape::Member& member, const Shape& other) {
    const auto found = std::ranges::find(other.members, member.name, &Shape::Member::name);
    return found == other.members.end() ? nullptr : &*found;
  }

  void compare_members(const Shape& first, const Shape& second, const std::string& prefix) {
    for (const Shape::Member& one : first.members) {
      const Shape::Member* other = twin(one, second);
      if (!other) continue;
      const Elements a(first_, one.shape);
      const Elements b(second_, other->shape);
      if (a.bytes == 0 || b.bytes == 0 || is_padding(one.name, a.is_array || b.is_array)) continue;
      if (one.offset == other->offset && runs_into_padding(first, one, b)) {
        found_.push_back({prefix + one.name, fmt::format("an array of {} bytes", a.bytes),
                          fmt::format("of {}", b.bytes)});
      } else if (one.offset == other->offset) {
        to_do_.push_back({one.shape, other->shape, prefix + one.name});
      } else {
        found_.push_back({prefix + one.name, fmt::format("at byte {}", one.offset),
                          fmt::format("at byte {}", other->offset)});
      }
    }
  }

  const TypeLayouts& first_;
  const TypeLayouts& second_;
  std::deque<Pair> to_do_;
  std::set<std::pair<const Shape*, const Shape*>> seen_;
  std::vector<LayoutDifference> found_;
};

}  // namespace

bool is_padding(std::string_view name, bool is_array) {
  const std::string_view start = name.substr(std::min(name.find_first_not_of('_'), name.size()));
  const std::string_view stem = start.substr(0, start.find_last_not_of("_0123456789") + 1);
  return is_among(stem, "reserved unused") ||
         (is_among(stem, "pad padding") && (is_array || name.starts_with('_')));
}

std::vector<LayoutDifference> shape_differences(ShapeIn first, ShapeIn second) {
  return Comparison(first, second).run();
}

}  // namespace cukiln::detail
