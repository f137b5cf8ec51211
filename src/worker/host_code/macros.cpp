#include "worker/host_code/macros.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace cukiln::detail {
namespace {

unsigned own_traits(std::string_view text) {
  static const auto table = [] {
    std::unordered_map<std::string_view, unsigned> made;
    const auto give = [&](unsigned traits, std::string_view words) {
      for (const std::string_view word : split(words, ' ')) made[word] |= traits;
    };
    give(trait::device, "__global__ __device__ __constant__ __shared__ __managed__");
    give(trait::constant, "constexpr consteval");
    give(trait::deduced, "auto");
    give(trait::structure, "; { }");
    give(trait::declares, "operator template typedef using struct class union enum friend , = ##");
    give(trait::pragma, "_Pragma");
    give(trait::defines, "{ = typedef using constexpr");
    give(trait::shares,
         "class const constexpr consteval enum namespace operator struct template typedef union "
         "using");
    give(trait::pastes, "##");
    give(trait::opens_scope, "namespace extern");
    give(trait::is_virtual, "virtual override final");
    give(trait::inspects,
         "decltype sizeof alignof __alignof __alignof__ noexcept requires typeof __typeof__");
    return made;
  }();
  const auto found = table.find(text);
  return found == table.end() ? 0 : found->second;
}

/// Such a pragma is about the statement after it, or about warnings.
bool is_harmless_pragma(std::string_view literal) {
  constexpr auto harmless = std::to_array<std::string_view>(
      {"\"omp", "\"acc", "\"unroll", "\"ivdep", "\"GCC diag", "\"clang diag", "\"nv_diag"});
  return std::ranges::any_of(harmless, [&](auto start) { return literal.starts_with(start); });
}

}  // namespace

bool opens_attribute(std::string_view word) {
  return word == "__attribute__" || word == "__location__";
}

bool is_device_attribute(std::string_view word) {
  return word == "global" || word == "device" || word == "constant" || word == "shared" ||
         word == "managed";
}

Directive::Directive(std::string_view text) : rest(tokenise(text.substr(1), false)) {
  if (rest.empty()) return;
  word = rest.front().text;
  rest.erase(rest.begin());
}

std::string Directive::included() const {
  std::string name;
  if (!word.starts_with("include")) return name;
  for (const Token& token : rest) name += token.text;
  if (name.size() < 3 || (name[0] != '"' && name[0] != '<')) return {};
  name = name.substr(1, name.size() - 2);
  const auto dots = name.rfind("./");
  return dots == std::string::npos ? name : name.substr(dots + 2);
}

void Macros::add(const Directive& directive) {
  const std::vector<Token>& tokens = directive.rest;
  if (directive.word != "define" || tokens.empty()) return;
  const std::string_view name = tokens[0].text;
  Macro& macro = macros_[name];

  std::unordered_set<std::string_view> parameters;
  std::size_t at = 1;
  if (tokens.size() > 1 && tokens[1] == "(" && tokens[1].text.data() == name.data() + name.size()) {
    macro.takes_arguments = true;
    for (; at < tokens.size() && tokens[at - 1] != ")"; ++at) parameters.emplace(tokens[at].text);
  }
  int braces = 0;
  int nesting = 0;
  bool in_attribute = false;
  for (; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    braces += static_cast<int>(token == "{") - static_cast<int>(token == "}");
    nesting += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    const bool idle_pragma =
        token == "_Pragma" && at + 2 < tokens.size() && is_harmless_pragma(tokens[at + 2].text);
    if (!idle_pragma && !(token == "," && nesting > 0)) macro.traits |= own_traits(token.text);
    in_attribute = in_attribute || opens_attribute(token.text);
    if (in_attribute && is_device_attribute(token.text)) macro.traits |= trait::device;
    const bool is_word = token.kind == Token::Kind::name || token.kind == Token::Kind::number;
    if (is_word && !parameters.contains(token.text)) macro.words.push_back(token.text);
  }
  macro.complete = macro.complete || (own_traits(tokens.back().text) & trait::structure) != 0;
  Source& source = sources_[name];
  if (source.braces == 0) source.braces = braces;
  if (source.words == 0) source.words = macro.words.size();
}

int Macros::count_braces(std::string_view name, int depth) {
  constexpr int deepest = 64;
  const auto found = macros_.find(name);
  if (found == macros_.end()) return 0;
  Macro& macro = found->second;
  Source& source = sources_[name];
  if (depth == deepest || std::exchange(source.resolved, true)) return macro.braces;
  int braces = std::clamp(source.braces, -deepest, deepest);
  for (std::size_t i = 0; i < source.words; ++i)
    braces = std::clamp(braces + count_braces(macro.words[i], depth + 1), -deepest, deepest);
  if (const Macro* first = macro.words.empty() ? nullptr : find(macro.words.front()))
    macro.complete = macro.complete || first->complete;
  return macro.braces = braces;
}

void Macros::resolve() {
  std::unordered_map<const Macro*, std::vector<Macro*>> users;
  std::vector<const Macro*> pending;
  for (auto& [name, macro] : macros_) {
    count_braces(name, 0);
    pending.push_back(&macro);
    for (const std::string_view word : macro.words) {
      if (const Macro* used = find(word)) users[used].push_back(&macro);
    }
  }
  while (!pending.empty()) {
    const Macro* used = pending.back();
    pending.pop_back();
    for (Macro* user : users[used]) {
      if ((used->traits & ~user->traits) == 0) continue;
      user->traits |= used->traits;
      pending.push_back(user);
    }
  }
}

const Macro* Macros::find(std::string_view name) const {
  const auto found = macros_.find(name);
  return found == macros_.end() ? nullptr : &found->second;
}

unsigned Macros::traits(const Token& token) const {
  const Macro* macro = token.kind == Token::Kind::name ? find(token.text) : nullptr;
  return own_traits(token.text) | (macro ? macro->traits : 0);
}

}  // namespace cukiln::detail
