#pragma once

#include "worker/source/preprocessed.hpp"

namespace cukiln::detail {

/// What the words of a declaration say of it.
namespace trait {
enum : unsigned {
  global = 1U << 0,
  /// `__device__`, `__constant__`, `__managed__` or `__shared__`.
  device = 1U << 1,
  host = 1U << 2,
  managed = 1U << 3,
  shared = 1U << 4,
  /// `constexpr` or `consteval`.
  constant = 1U << 5,
  is_const = 1U << 6,
  is_static = 1U << 7,
  is_extern = 1U << 8,
  is_inline = 1U << 9,
  is_friend = 1U << 10,
  is_virtual = 1U << 11,
  is_typedef = 1U << 12,
  /// Its type is `auto`, and no "->" tells more.
  deduced = 1U << 13,
  is_template = 1U << 14,
  specialisation = 1U << 15,
  /// A using-declaration.
  imports = 1U << 16,
  is_operator = 1U << 17,
  /// A constructor, a destructor or a deduction guide.
  untyped = 1U << 18,
  /// It stands in a function's body or an initialiser.
  local = 1U << 19,
};
}

/// All positions are indices of tokens, and `none` where there is no such part.
struct Declarator {
  std::size_t begin = none;
  /// Of an operator, the word `operator`.
  std::size_t name = none;
  /// The ':' of a bit-field.
  std::size_t width = none;
  /// The '=' or bracket that starts its initial value.
  std::size_t value = none;
  std::size_t end = none;
  /// It declares a pointer or a reference, or an array of them.
  bool is_indirect = false;
  bool is_pack = false;

  /// Where the part ends that tells its type.
  [[nodiscard]] std::size_t type_end() const { return std::min(value, end); }
};

struct Declaration {
  enum class Kind : std::uint8_t {
    /// A namespace, or `extern "C" {`.
    space,
    function,
    variable,
    /// The definition of a class, struct or union.
    record,
    /// That of an enum. Its enumerators are its children, as variables.
    enumeration,
    /// A typedef, alias, concept, using-declaration or forward declaration.
    name,
    /// `template void f<int>();`
    instantiation,
    /// `using namespace a;`
    directive,
    assertion,
    /// It was not understood.
    opaque,
  };

  Kind kind = Kind::opaque;
  unsigned traits = 0;
  std::size_t begin = none;
  /// After any `template <...>`.
  std::size_t head = none;
  /// `struct`, `class`, `union` or `enum`, and the name that follows it.
  std::size_t key = none;
  std::size_t tag = none;
  /// The ':' before a class's bases or an enum's type.
  std::size_t bases = none;
  /// The last name that qualifies what is declared, and the '<' of its template arguments.
  std::size_t owner = none;
  std::size_t arguments = none;
  std::size_t parameters = none;
  /// An opening brace, or the start of a constructor's member initialisers.
  std::size_t body = none;
  std::size_t end = none;
  /// A namespace has one for each of its names.
  std::vector<Declarator> declarators{};

  /// These two are indices of declarations. The second follows all that lie within this one.
  std::size_t parent = none;
  std::size_t next = none;

  [[nodiscard]] bool has(unsigned any) const { return (traits & any) != 0; }
  [[nodiscard]] bool defines_type() const {
    return kind == Kind::record || kind == Kind::enumeration;
  }
  /// The tag of a type, or else the first name that it declares.
  [[nodiscard]] std::size_t name() const {
    return defines_type() || declarators.empty() ? tag : declarators.front().name;
  }
};

using Kind = Declaration::Kind;

}  // namespace cukiln::detail
