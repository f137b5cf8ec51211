// From a type to the numbers that its bytes stand for.
#pragma once

#include <cukiln/detail/argument.hpp>

#include "tune/trial/messages.hpp"

namespace cukiln::detail::tuning {

/// Of the value or the innermost element.
Elements elements_of(const HostType& type);
/// By its demangled name, or else by its members, if `shapes` has them. With neither, it is bytes.
Elements elements_named(const std::string& name, std::size_t size, const TypeLayouts& shapes = {});
/// The name of the value or the innermost element.
std::string element_text(const HostType& type);

/// The pointers and Views among a struct's members, by their offsets, with what they lead to.
std::map<std::size_t, Elements> pointer_members(const HostType& type);

}  // namespace cukiln::detail::tuning
