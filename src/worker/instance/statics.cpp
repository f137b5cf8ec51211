#include "worker/instance/statics.hpp"

#include "support/text.hpp"
#include "worker/source/edits.hpp"

namespace cukiln::detail {
namespace {

/// Whether what follows `static` may declare a variable that can change.
bool may_change(const TokenRun& rest, bool is_const) {
  for (std::size_t at = 0; at < rest.size(); ++at) {
    const std::string_view token = rest[at].text;
    if (is_among(token, "constexpr __shared__ inline __forceinline__ __host__ __global__ operator"))
      return false;
    if (is_among(token, "= ; [ {")) return !is_const;
    is_const = token == "const" || (is_const && token != "*");
    if (token == "<") at = std::min(rest.closer(at), rest.size() - 1);
    if (token != "(") continue;
    // What is left in doubt is a function without a body, on which the mark does no harm.
    const std::size_t close = rest.closer(at);
    if (rest[close + 1] == "{" || (close == at + 1 && rest[close + 1] != "=")) return false;
    at = close;
  }
  return false;
}

/// Statements are inside braces that follow a parenthesis.
void keep_statics(const TokenRun& tokens, bool in_function, Edits& edits) {
  std::vector<bool> scopes{in_function};
  bool has_call = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view token = tokens[at].text;
    if (token == "static" && scopes.back() && tokens[at - 1] != "constexpr" &&
        may_change(tokens.from(at + 1), tokens[at - 1] == "const"))
      edits.insert_after(token, " __attribute__((used))");
    if (token == "{") scopes.push_back(scopes.back() || has_call);
    if (token == "}" && scopes.size() > 1) scopes.pop_back();
    const bool ends = is_among(token, "; { }");
    has_call = !ends && (has_call || token == ")");
  }
}

}  // namespace

std::string with_statics_kept(std::string_view text) {
  Edits edits(text);
  const std::vector<Token> tokens = tokenise(text);
  keep_statics(TokenRun(tokens), false, edits);
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = tokenise(token.text.substr(1), false);
    if (TokenRun(words)[0] == "define") keep_statics(TokenRun(words).from(2), true, edits);
  }
  return edits.apply();
}

}  // namespace cukiln::detail
