#include "support/text.hpp"
#include "worker/respell/respell.hpp"

namespace cukiln::detail {
namespace {

bool may_change(const Outline& outline, const Declaration& one) {
  const Preprocessed& text = outline.text();
  if (one.kind != Kind::function) return one.kind == Kind::opaque;
  // A comparison may be reversed, or made of another.
  if (one.has(trait::is_operator)) return text.spells(one.name() + 1, "==");
  if (!one.has(trait::untyped) || text[one.name() - 1] == "~" || one.parameters == none)
    return false;
  // With a defaulted or deleted constructor a class is no aggregate, and is laid out otherwise as a
  // base. More values are moved where they are returned.
  bool moves = false;
  for (std::size_t at = one.parameters; at < text.after(one.parameters); ++at)
    moves = moves || text.spells(at, "&&");
  return moves || one.declarators.front().value != none;
}

}  // namespace

bool means_the_same_in_cxx20(const Outline& outline) {
  const Preprocessed& text = outline.text();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view word = text[at].text;
    // An aggregate can be made with parentheses, which only a test for that can tell.
    const bool asks = contains(word, "constructible") ||
                      (word == "decltype" && text[at + 3] == "(" && text[at + 4] != ")");
    if ((asks || word == "u8" || word.starts_with("u8R\"")) && text.is_for_nvcc(at) &&
        (word != "u8" || text[at + 1].kind == Token::Kind::literal))
      return false;
  }
  return std::ranges::none_of(outline.all(), [&](const Declaration& one) {
    return text.is_for_nvcc(one.begin) && may_change(outline, one);
  });
}

}  // namespace cukiln::detail
