// What the declarations of a whole program say of each name, whatever its scope.
#pragma once

#include "worker/source/outline.hpp"

#include <unordered_map>

namespace cukiln::detail {

/// Names are numbered, since most are looked up many times.
using NameId = std::uint32_t;

class ProgramNames {
public:
  enum Fact : std::uint8_t {
    names_class = 1U << 0,
    /// A variable, a template's parameter, or an alias of more than one class has this name.
    names_other = 1U << 1,
    names_const_type = 1U << 2,
    names_virtual = 1U << 3,
    names_inline_namespace = 1U << 4,
    on_device = 1U << 5,
  };

  explicit ProgramNames(const Outline& outline);

  [[nodiscard]] std::size_t count() const { return facts_.size(); }
  /// That of a token, or of the suffix of a number; 0 if it has none.
  [[nodiscard]] NameId at(std::size_t token) const { return token < ids_.size() ? ids_[token] : 0; }
  /// 0 for a name that the program does not have.
  [[nodiscard]] NameId find(std::string_view name) const;
  [[nodiscard]] bool is(std::size_t token, Fact fact) const { return facts_[at(token)] & fact; }
  /// Whether that name can only mean a class or an enum.
  [[nodiscard]] bool is_class(std::size_t token) const {
    return is(token, names_class) && !is(token, names_other) && !aliases_.contains(at(token));
  }
  /// The name of the class that this one means, itself or as an alias; `none` if it may not.
  [[nodiscard]] std::size_t class_behind(std::size_t token) const;
  /// Whether it, or another declaration of the same thing, is marked as device code.
  [[nodiscard]] bool is_marked(const Declaration& one) const;

  /// The classes that are named in the list at `open` in such a way that only code which has them
  /// can match it: as a template argument, or as the type of a parameter with no default. With
  /// `deduced_only`, parameters count only if nothing converts to them.
  [[nodiscard]] std::vector<std::size_t> classes_in_arguments(std::size_t open) const;
  [[nodiscard]] std::vector<std::size_t> classes_in_parameters(const Declaration& one,
                                                               bool deduced_only) const;
  /// The name of the type that starts at `at`, without its qualifiers.
  [[nodiscard]] Grammar::Name type_at(std::size_t at) const;

private:
  void learn(const Declaration& one);
  void learn_alias(const Declaration& one, const Declarator& declarator);
  void learn_parameters(const Declaration& one);
  [[nodiscard]] std::uint64_t key_of(const Declaration& one, std::size_t name) const;

  const Outline& outline_;
  const Preprocessed& text_;
  std::unordered_map<std::string_view, NameId> numbers_;
  std::vector<NameId> ids_;
  std::vector<std::uint8_t> facts_;
  /// With the name of the type that each stands for.
  std::unordered_map<NameId, std::size_t> aliases_;
  /// By the innermost scope and the name, the marked declarations that have no body.
  std::unordered_set<std::uint64_t> declared_on_device_;
};

}  // namespace cukiln::detail
