#include "worker/source/heads.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

constexpr auto nowhere = static_cast<std::size_t>(-1);

/// Where the bracket that ends at `at` opens; `nowhere` if a directive comes first.
std::size_t opener_of(const TokenRun& tokens, std::size_t at) {
  constexpr std::size_t farthest = 4096;
  const std::string_view close = tokens[at].text;
  const std::string_view open = close == ")" ? "(" : close == "]" ? "[" : "<";
  int depth = 0;
  for (std::size_t i = at; i != nowhere && at - i < farthest; --i) {
    if (tokens[i].kind == Token::Kind::directive || tokens[i] == ";") break;
    depth += static_cast<int>(tokens[i] == close) - static_cast<int>(tokens[i] == open);
    if (depth == 0) return i;
  }
  return nowhere;
}

bool is_attribute(std::string_view word) { return word.starts_with("__") && word.ends_with("__"); }

/// The token before a trailing return type or constraint, or else before the brace.
std::size_t end_of_parameters(const TokenRun& tokens, std::size_t brace) {
  std::size_t end = brace - 1;
  for (std::size_t at = end;
       at < brace && brace - at < 64 && !is_among(tokens[at].text, "; { } __global__"); --at) {
    if (tokens[at - 1] == ")" &&
        (tokens[at] == "requires" || tokens.from(at).upto(3).spelling().ends_with("void")) &&
        is_among(tokens[at].text, "requires -"))
      end = at - 1;
  }
  return end;
}

}  // namespace

std::vector<KernelHead> function_heads(const TokenRun& tokens) {
  std::vector<KernelHead> heads;
  for (std::size_t brace = 0; brace < tokens.size(); ++brace) {
    if (tokens[brace] != "{") continue;
    std::size_t close = end_of_parameters(tokens, brace);
    std::size_t open = tokens[close] == ")" ? opener_of(tokens, close) : nowhere;
    while (open != nowhere && is_attribute(tokens[open - 1].text) && tokens[open - 2] == ")")
      open = opener_of(tokens, close = open - 2);
    if (open == nowhere) continue;
    const std::size_t name = (tokens[open - 1] == ">" ? opener_of(tokens, open - 1) : open) - 1;
    KernelHead head{tokens.is_name(name) ? tokens[name].text : "",
                    tokens.upto(close).from(open + 1), tokens[brace].text, false};
    bool gives_void = false;
    bool is_device = false;
    for (std::size_t at = name;
         at < tokens.size() && name - at < 256 && !is_among(tokens[at].text, "; { }"); --at) {
      if (tokens[at] == ")") at = opener_of(tokens, at);
      head.is_global = head.is_global || tokens[at] == "__global__";
      gives_void = gives_void || tokens[at] == "void";
      is_device = is_device || tokens[at] == "__device__";
    }
    if (head.is_global || (gives_void && !is_device)) heads.push_back(head);
  }
  return heads;
}

std::vector<TokenRun> split_parameters(const TokenRun& list) {
  std::vector<TokenRun> params;
  if (list.size() == 0 || (list.size() == 1 && list[0] == "void")) return params;
  int brackets = 0;
  int angles = 0;
  std::size_t begin = 0;
  std::size_t end = nowhere;
  for (std::size_t at = 0; at <= list.size(); ++at) {
    const std::string_view token = list[at].text;
    if (at == list.size() || (token == "," && brackets == 0 && angles <= 0)) {
      params.push_back(list.upto(std::min(at, end)).from(begin));
      begin = at + 1;
      end = nowhere;
      angles = 0;
      continue;
    }
    brackets +=
        static_cast<int>(is_among(token, "( [ {")) - static_cast<int>(is_among(token, ") ] }"));
    const bool opens = token == "<" && list.is_name(at - 1) && !is_among(list[at + 1].text, "< =");
    if (brackets == 0)
      angles += static_cast<int>(opens) - static_cast<int>(token == ">" && angles > 0);
    if (token == "=" && brackets == 0 && angles == 0) end = std::min(end, at);
  }
  return params;
}

bool is_pack(const TokenRun& param) {
  const std::size_t last = param.size() - (param.is_name(param.size() - 1) ? 2 : 1);
  return param[last] == "." && param[last - 1] == ".";
}

std::optional<std::string_view> parameter_name(const TokenRun& param, const TokenRun& list) {
  constexpr std::string_view qualifiers =
      "const volatile struct enum typename __grid_constant__ __restrict__ __restrict";
  std::size_t last = param.size() - 1;
  while (param[last] == "]") last = opener_of(param, last) - 1;
  if (param[last] == ")" || param[last - 1] == "&" || param[last - 1] == "##") return std::nullopt;
  const std::string_view name = param[last].text;
  bool has_type = false;
  for (std::size_t at = 0; at < std::min(last, param.size()); ++at)
    has_type = has_type || !is_among(param[at].text, qualifiers);
  // One word in capitals is likelier a macro than a type.
  if (!has_type && name.size() > 1 &&
      name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos)
    return std::nullopt;
  if (!param.is_name(last) || !has_type || param[last - 1] == "::" || is_among(name, qualifiers) ||
      is_among(name, "char short int long signed unsigned double"))
    return "";
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == name && list[at].text.data() > name.data() && list[at + 1] != "::")
      return std::nullopt;
  }
  return name;
}

}  // namespace cukiln::detail
