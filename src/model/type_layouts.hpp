// What types are made of, in one form for the host's and the device's. It is a graph, since a
// struct can point to itself.
#pragma once

#include <cukiln/detail/shape.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

namespace cukiln::detail {

/// A place in TypeLayouts::all.
using ShapeIndex = std::uint32_t;

struct Shape {
  struct Member {
    std::string name{};
    std::uint64_t offset = 0;
    ShapeIndex shape = 0;

    static auto fields(auto& s) { return std::tie(s.name, s.offset, s.shape); }
  };

  ShapeKind kind = ShapeKind::opaque;
  std::uint64_t size = 0;
  /// What an array holds, or a pointer or view leads to. It comes before this one.
  ShapeIndex inner = 0;
  /// Those that could be seen.
  std::vector<Member> members{};
  /// What lies between them is padding. That is known only on the host, and is not stored.
  bool has_all_members = false;

  [[nodiscard]] bool has_inner() const {
    return kind >= ShapeKind::array && kind <= ShapeKind::view;
  }
  static auto fields(auto& s) { return std::tie(s.kind, s.size, s.inner, s.members); }
};

struct TypeLayouts {
  /// Of a name that stands for several types.
  static constexpr ShapeIndex ambiguous = ~ShapeIndex{0};

  std::vector<Shape> all{};
  /// By TypeLevel::name.
  std::map<std::string, ShapeIndex> named{};

  ShapeIndex add(Shape shape);
  /// Takes in those of another pass or file.
  void merge(const TypeLayouts& other);
  /// Null if it is not known.
  [[nodiscard]] const ShapeIndex* find(const std::string& name) const;
  /// Whether every index is in its range.
  [[nodiscard]] bool is_sound() const;

  [[nodiscard]] bool empty() const { return all.empty(); }
  static auto fields(auto& s) { return std::tie(s.all, s.named); }
};

}  // namespace cukiln::detail
