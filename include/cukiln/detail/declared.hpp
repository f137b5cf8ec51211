// What writing() and scratch() add to an argument of a tuned launch.
#pragma once

#include <cukiln/detail/argument.hpp>

#include <array>
#include <span>

namespace cukiln::detail {

/// A View, Buffer or Vector that a kernel may write to.
struct DeclaredMemory {
  const HostType* type;
  Slot slot;
  bool is_scratch;
};

template <class Arg, std::size_t Count>
struct Declaring {
  Arg&& argument;
  std::array<DeclaredMemory, Count> memory;
};

/// Of one argument.
using Declared = std::span<const DeclaredMemory>;

template <class T>
inline constexpr bool is_declaring = false;
template <class Arg, std::size_t Count>
inline constexpr bool is_declaring<Declaring<Arg, Count>> = true;

template <class T>
DeclaredMemory declare_memory(T& memory, bool is_scratch = false) {
  if constexpr (is_declaring<std::remove_const_t<T>>) {
    static_assert(std::tuple_size_v<decltype(memory.memory)> == 1, "writing() does not nest");
    return memory.memory[0];
  } else {
    using Described = ArgumentFor<T>;
    static_assert(Described::type.form == Form::view || Described::type.form == Form::buffer ||
                      Described::type.form == Form::vector,
                  "name memory by a cukiln::View(pointer, count), a Buffer or a Vector");
    return {&Described::type, Described::slot(memory), is_scratch};
  }
}

template <class T>
Declared declaration_of(const T& argument) {
  if constexpr (is_declaring<T>)
    return argument.memory;
  else
    return {};
}

template <class T>
decltype(auto) undeclared(T&& argument) {
  if constexpr (is_declaring<std::remove_cvref_t<T>>)
    return static_cast<decltype(argument.argument)>(argument.argument);
  else
    return static_cast<T&&>(argument);
}

}  // namespace cukiln::detail
