// Finds the members of a host's struct with no help from its author. Braces count them, a
// structured binding reaches them, and __PRETTY_FUNCTION__ spells out their addresses.
//
// A structured binding that does not fit is an error that nothing can catch. So most of this file
// rules out the types for which it might not, and their members stay unseen.
#pragma once

#include <cukiln/detail/member_list.hpp>
#include <cukiln/device/view.hpp>

#include <array>
#include <span>
#include <string_view>
#include <utility>

namespace cukiln::detail {

template <class T>
consteval const char* text_of_type() {
  return __PRETTY_FUNCTION__;
}

struct MemberPlace {
  const volatile void* address;
};
template <MemberPlace P>
consteval const char* text_of_place() {
  return __PRETTY_FUNCTION__;
}

/// Whether it is the type of an anonymous union or struct.
template <class U>
consteval bool is_anonymous() {
  if constexpr (!std::is_class_v<U> && !std::is_union_v<U>) {
    return false;
  } else {
#ifdef __clang__
    const std::string_view text = text_of_type<U>();
    return text.ends_with(")]") && (text.find("(anonymous union") != std::string_view::npos ||
                                    text.find("(anonymous struct") != std::string_view::npos ||
                                    text.find("(anonymous class") != std::string_view::npos);
#else
    // g++ spells it as it does the unnamed type of a named member. Outside templates, the releases
    // that were tried give it no constructors.
    constexpr std::string_view text = text_of_type<U>();
    if constexpr (text.find("<unnamed") == std::string_view::npos)
      return false;
    else
      return __GNUC__ > 15 || text.find('<') != text.rfind('<') || !std::is_copy_constructible_v<U>;
#endif
  }
}

/// A part of T that keeps it from being bound.
template <class U, class T>
concept Obstacle = is_anonymous<U>() ||(__is_base_of(U, T) && !std::is_same_v<U, T>);

// What is offered to one element of T.
struct AnyValue : Blank {
  template <class U>
  operator U() const;
};
struct AnyReference : Blank {
  template <class U>
  operator U&() const;
};
template <class T>
struct AnyObstacle : Blank {
  template <Obstacle<T> U>
  operator U() const;
};
template <class T>
struct NoObstacle {
  template <class U>
  requires(!Obstacle<U, T>) operator U() const;

private:
  template <Obstacle<T> U>
  operator U() const;
};

// NOLINTBEGIN(bugprone-branch-clone)

/// How many empty braces T takes; 0 if some member takes none.
template <class T, std::size_t N = 0>
consteval std::size_t count_braces() {
  if constexpr (N == most_members)
    return N;
  else if constexpr (Members<N + 1>::template converts<T>)
    return count_braces<T, N + 1>();
  else
    return N;
}

/// Whether an element follows the first N. If it takes no empty braces, it has a default value, and
/// an array of such must be offered all its elements.
template <class T, std::size_t N, class... Offered>
consteval bool has_more() {
  using First = Members<N>;
  if constexpr (N < most_members && __is_trivial(T))
    return false;
  else if constexpr (sizeof...(Offered) == 0)
    return First::template converts<T, AnyReference> || First::template converts<T, Blank> ||
           has_more<T, N, AnyValue>();
  else if constexpr (First::template converts<T, Offered...>)
    return true;
  else if constexpr (sizeof...(Offered) < 8)
    return has_more<T, N, Offered..., AnyValue>();
  else
    return false;
}

// NOLINTEND(bugprone-branch-clone)

/// The first test also lets through an element that only starts with an obstacle, and one whose
/// constructor takes anything. That one cannot be told from an obstacle which starts with it.
template <class T, std::size_t Index>
consteval bool is_obstacle_at() {
  if constexpr (!Members<Index>::template converts<T, AnyObstacle<T>>)
    return false;
  else if constexpr (Members<Index>::template converts<T, Blank>)
    return true;
  else
    return !Members<Index>::template builds<T, NoObstacle<T>>;
}

/// Only its addresses are used, and only while compiling.
template <class T>
union Specimen {
  char none = 0;
  T cukiln_object;
  constexpr Specimen() {}
};
template <class T>
inline constinit Specimen<T> specimen;

template <class T, std::size_t N>
consteval std::array<HostMember, N> specimen_members() {
  std::array<HostMember, N> members{};
  Members<N>::list(specimen<T>.cukiln_object, members.data());
  return members;
}

template <class T, std::size_t... Index>
void add_members(HostShape& shape, std::index_sequence<Index...>) {
  constexpr std::size_t count = sizeof...(Index);
  if constexpr (!(is_obstacle_at<T, Index>() || ...)) {
    // A reference has no address that is constant.
    if constexpr (requires { typename std::bool_constant<(specimen_members<T, count>(), true)>; }) {
      shape.count = count;
      shape.align = alignof(T);
      shape.list = [](void* object, HostMember* members) {
        constexpr auto places = specimen_members<T, count>();
        Members<count>::list(*static_cast<T*>(object), members);
        ((members[Index].text = text_of_place<MemberPlace{places[Index].address}>()), ...);
      };
    }
  }
}

/// For a complete class.
template <class T>
HostShape shape_of_class(T*) {
  // An unoptimised build reserves addresses for the specimen of a local type.
  constexpr std::size_t largest = std::size_t{64} << 20;
  HostShape shape{ShapeKind::record, std::is_empty_v<T> ? 0 : sizeof(T)};
  if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T> && !std::is_empty_v<T> &&
                std::is_trivially_destructible_v<T> && sizeof(T) <= largest &&
                !requires { sizeof(std::tuple_size<T>); }) {
    constexpr std::size_t count = count_braces<T>();
    if constexpr (count != 0) {
      if constexpr (!has_more<T, count>()) add_members<T>(shape, std::make_index_sequence<count>());
    }
  }
  return shape;
}

/// Goes by the name, as the program need not include CUDA's headers.
template <class T>
consteval ShapeKind small_floating_kind() {
  const std::string_view text = text_of_type<T>();
  if (text.ends_with("= __half]") || text.ends_with("= __half2]")) return ShapeKind::half;
  if (text.ends_with("= __nv_bfloat16]") || text.ends_with("= __nv_bfloat162]"))
    return ShapeKind::bfloat16;
  return ShapeKind::opaque;
}

/// To look at a template's instance would instantiate it, which the program may never do and which
/// need not compile.
template <class T>
constexpr ShapeOf shape_behind() {
  if constexpr (std::string_view(text_of_type<T>()).find('<') == std::string_view::npos)
    return &shape_of<std::remove_cv_t<T>>;
  else
    return nullptr;
}

template <class T, std::size_t N>
HostShape shape_of_class(std::array<T, N>*) {
  return {ShapeKind::array, N * sizeof(T), &shape_of<std::remove_cv_t<T>>};
}
template <class T, std::size_t N>
HostShape shape_of_class(std::span<T, N>*) {
  return {ShapeKind::view, sizeof(std::span<T, N>), detail::shape_behind<T>()};
}
template <class T>
HostShape shape_of_class(View<T>*) {
  return {ShapeKind::view, sizeof(View<T>), detail::shape_behind<T>()};
}

template <class T>
HostShape shape_of() {
  if constexpr (!std::is_object_v<T> || !requires { sizeof(T); })
    return {};
  else if constexpr (std::is_pointer_v<T>)
    return {ShapeKind::pointer, sizeof(T), detail::shape_behind<std::remove_pointer_t<T>>()};
  else if constexpr (std::is_array_v<T>)
    return {ShapeKind::array, sizeof(T), &shape_of<std::remove_cv_t<std::remove_extent_t<T>>>};
  else if constexpr (std::is_class_v<T> && small_floating_kind<T>() != ShapeKind::opaque)
    return {small_floating_kind<T>(), sizeof(T)};
  else if constexpr (std::is_class_v<T> || std::is_union_v<T>)
    return detail::shape_of_class(static_cast<T*>(nullptr));
  else if constexpr (std::is_floating_point_v<T>)
    return {ShapeKind::floating, sizeof(T)};
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
    return {ShapeKind::integer, sizeof(T)};
  else
    return {ShapeKind::opaque, sizeof(T)};
}

}  // namespace cukiln::detail
