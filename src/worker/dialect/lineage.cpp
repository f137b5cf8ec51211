#include "worker/dialect/lineage.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

void Lineage::learn(const TokenRun& tokens, std::size_t at) {
  const std::string_view name = tokens[at].text;
  overlaps_ = overlaps_ || name == "no_unique_address";
  if (name == "struct" || (name == "class" && tokens[at - 1] != "enum"))
    learn_bases(tokens, at + 1);
  if ((name == "class" || name == "typename" || name == "using") &&
      is_among(tokens[at + 2].text, ", > = ."))
    placeholders_.emplace(tokens[at + (tokens[at + 1] == "." ? 4 : 1)].text);
  for (std::size_t i = at; name == "typedef" && i < at + 256 && tokens[i] != ";"; ++i) {
    if (tokens[i + 1] == ";") placeholders_.emplace(tokens[i].text);
  }
  if (tokens[at + 1] != "(" || tokens[at - 1] == "~" || !classes_.contains(name)) return;
  std::size_t after = tokens.closer(at + 1) + 1;
  if (tokens[after] == "noexcept")
    after = tokens[after + 1] == "(" ? tokens.closer(after + 1) + 1 : after + 1;
  if (tokens[after] == "=" && is_among(tokens[after + 1].text, "default delete"))
    defaulted_.emplace(name);
}

void Lineage::learn_bases(const TokenRun& tokens, std::size_t at) {
  constexpr std::size_t longest = 256;
  std::string_view last;
  bool in_bases = false;
  for (const std::size_t end = std::min(at + longest, tokens.size()); at < end; ++at) {
    const Token& token = tokens[at];
    if (token == "(" || token == "[" || token == "<") {
      at = tokens.closer(at);
    } else if (tokens.is_name(at)) {
      if (token != "final") last = token.text;
    } else if (token == "{" || token == ":" || (in_bases && token == ",")) {
      (in_bases ? bases_ : classes_).emplace(last);
      if (token == "{") return;
      in_bases = true;
    } else if (token != "::" && (!in_bases || token != ".")) {
      return;
    }
  }
}

std::string_view Lineage::unstable_base() const {
  const auto is_base = [&](const std::string& name) { return bases_.contains(name); };
  if (const auto found = std::ranges::find_if(defaulted_, is_base); found != defaulted_.end())
    return *found;
  const bool any_may_be =
      overlaps_ || bases_.contains("decltype") || std::ranges::any_of(placeholders_, is_base);
  return any_may_be && !defaulted_.empty() ? std::string_view(*defaulted_.begin())
                                           : std::string_view();
}

}  // namespace cukiln::detail
