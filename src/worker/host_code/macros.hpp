// What each macro may stand for. Definitions from all branches of an #if count.
#pragma once

#include "worker/source/tokens.hpp"

#include <string>
#include <unordered_map>
#include <utility>

namespace cukiln::detail {

/// What a token is, or what a macro's expansion may hold.
namespace trait {
enum : unsigned {
  device = 1U << 0,
  constant = 1U << 1,
  deduced = 1U << 2,
  /// Ends a declaration, or opens or closes a block.
  structure = 1U << 3,
  /// Changes what a declaration is or how many names it has.
  declares = 1U << 4,
  /// A _Pragma whose effect may last.
  pragma = 1U << 5,

  pastes = 1U << 6,
  opens_scope = 1U << 7,
  is_virtual = 1U << 8,
  /// Asks about an expression without running it.
  inspects = 1U << 9,
  /// Gives a name a body, a value or a type.
  defines = 1U << 10,
  /// May declare what device code can use: a type, a template, an operator or a constant.
  shares = 1U << 11,
};
}

/// `__device__` stands for `__attribute__((device))`, and so on.
bool opens_attribute(std::string_view word);
bool is_device_attribute(std::string_view word);

struct Directive {
  explicit Directive(std::string_view text);

  /// "define", "if"...; empty for a lone '#'.
  std::string_view word;
  std::vector<Token> rest;

  /// What an #include names, without its quotes and any leading "../". Empty for any other.
  [[nodiscard]] std::string included() const;
};

struct Macro {
  /// The names and numbers of its bodies, but for its parameters.
  std::vector<std::string_view> words;
  unsigned traits = 0;
  /// How many more braces it opens than it closes.
  int braces = 0;
  bool takes_arguments = false;
  /// It can stand as a declaration with no ';' after it.
  bool complete = false;
};

/// It views into the text that it is given.
class Macros {
public:
  /// Ignores all but a #define.
  void add(const Directive& directive);
  /// After the last add(): gives each macro the traits and braces of those that it uses.
  void resolve();

  [[nodiscard]] const Macro* find(std::string_view name) const;
  [[nodiscard]] unsigned traits(const Token& token) const;
  [[nodiscard]] const auto& all() const { return macros_; }

private:
  struct Source {
    /// Those of the first body that has any.
    int braces = 0;
    /// How many of the words are the first body's.
    std::size_t words = 0;
    bool resolved = false;
  };
  int count_braces(std::string_view name, int depth);

  std::unordered_map<std::string_view, Macro> macros_;
  std::unordered_map<std::string_view, Source> sources_;
};

}  // namespace cukiln::detail
