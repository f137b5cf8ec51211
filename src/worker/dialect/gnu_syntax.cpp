#include "worker/dialect/gnu_syntax.hpp"

#include "support/text.hpp"

#include <array>

namespace cukiln::detail {
namespace {

/// `[[gnu::packed]]` becomes `[[]] __attribute__((packed))`. Returns the index after the last of
/// the lists that start at `at`.
std::size_t respell_attribute_lists(const TokenRun& tokens, std::size_t at, Edits& edits) {
  std::string moved;
  while (tokens[at] == "[" && tokens[at + 1] == "[" && tokens.closer(at) != tokens.size()) {
    const std::size_t end = tokens.closer(at + 1);
    const bool all = tokens[at + 2] == "using" && tokens[at + 3] == "gnu";
    if (all) edits.take(tokens.upto(at + 5).from(at + 2));
    for (std::size_t item = at + (all ? 5 : 2); item < end; ++item) {
      const std::size_t begin = item;
      while (item < end && tokens[item] != ",")
        item = (tokens[item] == "(" ? tokens.closer(item) : item) + 1;
      if (!all && tokens[begin] != "gnu" && tokens[begin] != "__gnu__") continue;
      const std::size_t name = all ? begin : begin + 2;
      edits.take(tokens.upto(name).from(begin));
      moved += fmt::format(" __attribute__(({})) ", edits.take(tokens.upto(item).from(name)));
    }
    at = end + 2;
  }
  if (!moved.empty()) edits.insert_after(tokens[at - 1].text, moved);
  return at;
}

/// `(float2){1, 2}` becomes `__ck_type<float2>{1, 2}`.
void respell_compound_literal(const TokenRun& tokens, std::size_t open, Edits& edits) {
  const Token& before = tokens[open - 1];
  // The longest name of an operator has three marks, as "<<=" has.
  const bool are_parameters = tokens[open - 2] == "operator" || tokens[open - 3] == "operator" ||
                              tokens[open - 4] == "operator";
  const bool follows_operator =
      before.text.size() <= 1 && contains("=,({?:+-*/", before.text) && !are_parameters;
  if (!tokens.is_name(open + 1) || (!follows_operator && before != "return")) return;
  const std::size_t close = tokens.closer(open);
  if (tokens[close + 1] != "{") return;
  for (std::size_t at = open + 1; at < close; ++at) {
    if (tokens[at] == "(") return;
  }
  edits.replace(tokens[open].text, " __ck_type<");
  edits.replace(tokens[close].text, " >");
}

std::optional<std::string_view> contextual_spelling(const TokenRun& tokens, std::size_t at) {
  const Token& word = tokens[at];
  if (word == "register") return "";
  // CUDA has a macro of that name.
  if (word == "__noinline__" && (tokens[at + 1] == ")" || tokens[at + 1] == ",") &&
      is_among(tokens[at - 1].text, "( ,") && tokens[at - 2] != "defined")
    return "noinline";
  if ((word == "__func__" || word == "__FUNCTION__") && tokens[at - 1] != "sizeof" &&
      tokens[at - 2] != "sizeof")
    return "__ck_func";
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> plain_keyword(std::string_view word) {
  static constexpr auto keywords = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"__alignof", "__alignof__"},
      {"__asm", "asm"},
      {"__asm__", "asm"},
      {"__const", "const"},
      {"__decltype", "decltype"},
      {"__extension__", ""},
      {"__null", "0L"},
      {"__signed", "signed"},
      {"__signed__", "signed"},
      {"__typeof", "__ck_typeof"},
      {"__typeof__", "__ck_typeof"},
      {"__const__", "const"},
      {"__volatile", "volatile"},
  });
  if (!word.starts_with("__")) return std::nullopt;
  for (const auto& [gnu, plain] : keywords) {
    if (gnu == word) return plain;
  }
  return std::nullopt;
}

std::string with_plain_attributes(std::string_view text) {
  Edits edits(text);
  const std::vector<Token> all =
      contains(text, "gnu") ? tokenise(text, false) : std::vector<Token>();
  const TokenRun tokens(all);
  for (std::size_t at = 0; at < tokens.size(); ++at)
    at = std::max(at + 1, respell_attribute_lists(tokens, at, edits)) - 1;
  return edits.apply();
}

void respell_gnu_syntax(const TokenRun& tokens, Edits& edits) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] == "(") respell_compound_literal(tokens, at, edits);
    if (const auto plain = contextual_spelling(tokens, at))
      edits.replace(tokens[at].text, std::string(*plain));
  }
}

void respell_aligned_heads(const TokenRun& tokens, Edits& edits) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at + 2] != "(" || !tokens.is_name(at + 1) || tokens[at + 1] == "alignas" ||
        !is_among(tokens[at].text, "struct class union") || tokens[at - 1] == "enum")
      continue;
    const std::size_t close = tokens.closer(at + 2);
    const bool opens_class =
        tokens.is_name(close + 1) && tokens[close + 1] != "final"
            ? close + 2 < tokens.size() && is_among(tokens[close + 2].text, "{ : < final")
            : tokens[close + 1] == "{" && tokens[at + 1] == "__align__";
    if (!opens_class) continue;
    edits.insert_before(tokens[at + 1].text, "__ck_alignas(");
    edits.insert_after(tokens[close].text, ")");
  }
}

void respell_optional_commas(const TokenRun& body, Edits& edits) {
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (body[at] != "__VA_OPT__" || body[at + 2] != "," || body[at + 3] != ")" ||
        body[at + 4] != "__VA_ARGS__")
      continue;
    edits.take(body.upto(at + 4).from(at));
    edits.insert_before(body[at + 4].text, ", ## ");
  }
}

}  // namespace cukiln::detail
