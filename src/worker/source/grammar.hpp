// The parts that declarations are made of. Each function takes the token at which a part starts,
// and gives the one after it.
#pragma once

#include "worker/source/declaration.hpp"

#include <unordered_set>

namespace cukiln::detail {

class Grammar {
public:
  struct Name {
    /// These are as in Declaration.
    std::size_t last = none;
    std::size_t owner = none;
    std::size_t arguments = none;
    std::size_t end = none;
    bool is_destructor = false;
  };

  explicit Grammar(const Preprocessed& text) : text_(text) {}

  /// What a name is decides whether a '<' after it compares.
  void note_template(std::string_view name) { templates_.insert(name); }
  void note_value(std::string_view name) { values_.insert(name); }
  [[nodiscard]] bool is_value(std::string_view name) const { return values_.contains(name); }

  /// One attribute of any form; `at` itself if none starts there.
  [[nodiscard]] std::size_t past_attribute(std::size_t at) const;
  /// All that follow each other. Adds what they say to `traits`.
  [[nodiscard]] std::size_t past_attributes(std::size_t at, unsigned& traits) const;
  /// `none` if the '<' has no partner.
  [[nodiscard]] std::size_t past_arguments(std::size_t at) const;
  /// One token, with the brackets or template arguments that it opens.
  [[nodiscard]] std::size_t step(std::size_t at) const;
  /// Steps to the first of the `marks`, a ';', or a bracket that closes.
  [[nodiscard]] std::size_t until(std::size_t at, std::string_view marks) const;
  /// A name with its qualifiers, as in `a::b<c>::operator+`. It ends before the '*' of `a::*`.
  [[nodiscard]] Name name_at(std::size_t at) const;
  /// What follows `requires`.
  [[nodiscard]] std::size_t past_constraint(std::size_t at) const;

private:
  [[nodiscard]] bool opens_arguments(std::size_t at, bool trusts_templates) const;
  [[nodiscard]] std::size_t past_operator(std::size_t at) const;
  [[nodiscard]] bool ends_all(std::size_t at) const;

  const Preprocessed& text_;
  std::unordered_set<std::string_view> templates_;
  std::unordered_set<std::string_view> values_{"value"};
  /// The long searches for a '>' that failed within one statement. A limit on them keeps the time
  /// linear.
  struct Failures {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t count = 0;
  };
  mutable Failures failures_;
};

}  // namespace cukiln::detail
