#include "worker/source/scan.hpp"

#include "support/text.hpp"
#include "worker/source/tokens.hpp"

#include <algorithm>
#include <vector>

namespace cukiln::detail {
namespace {

/// The tokens of one declaration that lie outside its brackets, each pair of which stands as its
/// opener.
using Outline = std::vector<Token>;

bool has(const Outline& outline, std::string_view word) {
  return std::find(outline.begin(), outline.end(), word) != outline.end();
}

/// Whether a name before '(' can be what is declared, rather than an attribute or a keyword.
bool is_declarable(const Token& token) {
  return token.kind == Token::Kind::name && token != "noexcept" && token != "alignas" &&
         token != "decltype" && token != "requires" &&
         !(token.text.starts_with("__") && token.text.ends_with("__"));
}

std::string qualified_name(const Outline& outline, std::size_t last) {
  std::string name(outline[last].text);
  for (; last >= 2 && outline[last - 1] == "::"; last -= 2) {
    name.insert(0, std::string(outline[last - 2].text) + "::");
  }
  return name;
}

/// `list` is the text between a function's parentheses.
std::vector<std::string> parameter_names(std::string_view list) {
  static const std::set<std::string_view> not_types{"const", "volatile", "struct",
                                                    "enum",  "typename", "__grid_constant__"};
  static const std::set<std::string_view> not_names{
      "int", "char", "short", "long", "double", "unsigned", "signed", "__restrict", "const"};
  std::vector<std::string> names;
  int depth = 0;
  bool typed = false;
  bool closed = false;
  std::string_view previous = ",";
  for (const Token& token : tokenise(list)) {
    if (depth == 0 && previous == ",") {
      names.emplace_back();
      typed = closed = false;
    }
    depth += static_cast<int>(token == "<" || token == "(") -
             static_cast<int>(token == ">" || token == ")");
    closed = closed || (depth == 0 && (token == "=" || token == "["));
    if (depth == 0 && !closed && token.kind == Token::Kind::name &&
        !not_types.contains(token.text)) {
      const bool is_name =
          typed && previous != "::" && is_declarable(token) && !not_names.contains(token.text);
      names.back() = is_name ? token.text : "";
      typed = true;
    }
    previous = token.text;
  }
  return names;
}

void add_kernel(Scan& scan, const std::string& scope, const Outline& outline) {
  for (std::size_t i = outline.size() - 1; i-- > 0;) {
    if (outline[i + 1] != "(" || (!is_declarable(outline[i]) && outline[i] != ">")) continue;
    if (outline[i] == ">") return;  // a specialisation
    const std::string name = scope + qualified_name(outline, i);
    const char* start = outline[i + 1].text.data() + 1;
    const std::string_view list(start, outline[i + 2].text.data());
    const auto names = parameter_names(list.substr(0, list.rfind(')')));
    const auto known = scan.param_names.emplace(name, names).first;
    if (known->second != names) known->second.clear();
    if (has(outline, "template") || has(tokenise(list.substr(0, list.rfind(')'))), "auto")) {
      scan.templates.insert(name);
    } else {
      std::string& line = scan.kernels[name].emplace_back();
      for (const Token& token : tokenise(list.substr(0, list.rfind(')')))) {
        if (!contains(token.text, "\n") && token.kind != Token::Kind::directive)
          line.append(token.text).append(" ");
      }
    }
    return;
  }
}

/// `conditional`: a directive stands within the declaration, so its words may not all count.
void add_variables(Scan& scan, const std::string& scope, const Outline& outline, bool conditional) {
  const bool marked =
      has(outline, "__device__") || has(outline, "__constant__") || has(outline, "__managed__");
  const auto first_end = std::find(outline.begin(), outline.end(), "=");
  const bool is_const =
      has(outline, "constexpr") || (std::find(outline.begin(), first_end, "const") != first_end &&
                                    std::find(outline.begin(), first_end, "*") == first_end &&
                                    !has(outline, "<") && !has(outline, "&"));
  if (has(outline, "template") || has(outline, "operator") || has(outline, "__shared__")) return;
  bool in_initialiser = false;
  int angles = 0;
  for (std::size_t i = 0; i + 1 < outline.size(); ++i) {
    const Token& next = outline[i + 1];
    angles += static_cast<int>(outline[i] == "<") - static_cast<int>(outline[i] == ">");
    if (angles != 0) continue;
    if (outline[i] == "=" || outline[i] == ",") in_initialiser = outline[i] == "=";
    if (in_initialiser || !is_declarable(outline[i])) continue;
    if (next == "(") return;
    if (next == "[" || next == "=" || next == "," || next == ";" || next == "{") {
      const std::string name = scope + qualified_name(outline, i);
      if (marked) scan.variables.insert(name);
      if (has(outline, "__managed__")) scan.managed.insert(name);
      if (!marked || conditional)
        scan.unmarked.emplace(name, true).first->second &= is_const && !conditional;
    }
  }
}

/// Where the bracket that opens at `at` closes.
std::size_t skip_group(const std::vector<Token>& tokens, std::size_t at) {
  for (int depth = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token == "(" || token == "[" || token == "{") ++depth;
    if ((token == ")" || token == "]" || token == "}") && --depth == 0) break;
  }
  return at;
}

std::string namespace_name(const Outline& outline) {
  std::string name;
  for (auto token = std::find(outline.begin(), outline.end(), "namespace") + 1;
       token != outline.end() && token->kind != Token::Kind::literal && *token != "{"; ++token) {
    if (is_declarable(*token) && *token != "inline") name.append(token->text).append("::");
  }
  return name;
}

}  // namespace

void Scan::learn_macros(std::string_view source) {
  if (!contains(source, "__global__") || !contains(source, "define")) return;
  for (const Token& token : tokenise(source)) {
    if (token.kind != Token::Kind::directive || !contains(token.text, "__global__")) continue;
    const Outline words = tokenise(token.text.substr(1), false);
    if (words.size() > 2 && words[0] == "define" && words[2] != "(" && !has(words, "{"))
      globals.emplace(words[1].text);
  }
}

void Scan::add(std::string_view source) {
  constexpr std::size_t deepest = 64;
  const std::vector<Token> tokens = tokenise(source);
  std::vector<std::string> scopes{""};
  Outline outline;
  bool conditional = false;
  for (std::size_t at = 0; at < tokens.size() && scopes.size() < deepest; ++at) {
    const Token& token = tokens[at];
    if (token.kind == Token::Kind::directive) {
      conditional = conditional || !outline.empty();
      continue;
    }
    outline.push_back(token);
    if (token == "}") {
      if (scopes.size() > 1) scopes.pop_back();
    } else if (token == "{" && has(outline, "namespace")) {
      scopes.push_back(scopes.back() + namespace_name(outline));
      namespaces.insert(scopes.back());
    } else if (token == "{" && outline.size() > 1 &&
               outline.end()[-2].kind == Token::Kind::literal && has(outline, "extern")) {
      scopes.push_back(scopes.back());  // extern "C"
    } else if (token == "{" || token == ";") {
      if (std::ranges::any_of(outline,
                              [&](const Token& word) { return globals.contains(word.text); })) {
        if (token == "{") add_kernel(*this, scopes.back(), outline);
      } else {
        add_variables(*this, scopes.back(), outline, conditional);
      }
      if (token == "{") at = skip_group(tokens, at);
    } else {
      if (token == "(" || token == "[") at = skip_group(tokens, at);
      continue;
    }
    outline.clear();
    conditional = false;
  }
}

}  // namespace cukiln::detail
