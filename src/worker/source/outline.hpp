// The declarations of a preprocessed text, as a tree. This is the one parser of C++ that cukiln
// has. It reads namespaces and classes, and within functions only local classes and statics.
#pragma once

#include "worker/source/reader.hpp"

namespace cukiln::detail {

class Outline {
public:
  /// Takes any bytes. A text whose brackets are not paired has no declarations.
  Outline(std::string_view output, const Preprocessed::OriginOf& origin_of,
          Preprocessed::Extent extent = Preprocessed::Extent::whole);

  [[nodiscard]] const Preprocessed& text() const { return text_; }
  [[nodiscard]] const Grammar& grammar() const { return grammar_; }
  /// In the order of the text, so that each comes before those within it.
  [[nodiscard]] const std::vector<Declaration>& all() const { return all_; }
  const Declaration& operator[](std::size_t index) const { return all_[index]; }
  [[nodiscard]] std::size_t index_of(const Declaration& one) const {
    return static_cast<std::size_t>(&one - all_.data());
  }

  /// Those that lie directly within it; for `none`, the outermost ones.
  [[nodiscard]] std::vector<std::size_t> children(std::size_t index) const;
  /// The innermost declaration that has this token; `none` if there is none.
  [[nodiscard]] std::size_t around(std::size_t token) const;
  [[nodiscard]] bool is_member(const Declaration& one) const {
    return one.parent != none && all_[one.parent].kind == Kind::record;
  }
  /// Whether it takes room in each object of its class. A nested class may, and then has names.
  [[nodiscard]] bool is_data_member(const Declaration& one) const;
  /// Whether it is a template, or lies within one.
  [[nodiscard]] bool is_generic(const Declaration& one) const;
  /// The names of the namespaces and classes around it, each followed by "::".
  [[nodiscard]] std::string scope_of(const Declaration& one) const;
  /// The name at that token of it, with its scope and the qualifiers that are written before it.
  [[nodiscard]] std::string full_name(const Declaration& one, std::size_t name) const;
  /// Each has one declarator, unless it is opaque. `open` is a '(', or the '<' after `template`.
  [[nodiscard]] std::vector<Declaration> parameters(std::size_t open) const;

private:
  void read_block(std::size_t at, std::size_t end, std::size_t parent, int depth);
  void read_enumerators(std::size_t index);
  void read_locals(std::size_t at, std::size_t end, std::size_t parent, int depth);
  void add(Declaration one, std::size_t parent, int depth);
  void note_names(const Declaration& one);

  Preprocessed text_;
  Grammar grammar_;
  std::vector<Declaration> all_;
};

}  // namespace cukiln::detail
