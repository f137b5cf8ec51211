#include "worker/reflect/toolkit_variables.hpp"

#include "model/type_name.hpp"

namespace cukiln::detail {
namespace {

/// The scopes that a file wrote, and then the name, with no template arguments or parameters.
std::vector<std::string> path_of(const std::string& symbol) {
  const std::string whole = symbol.starts_with("_Z") ? demangle(symbol).value_or(symbol) : symbol;
  std::vector<std::string> path;
  int depth = 0;
  for (const Token& token : tokenise(whole, false)) {
    depth += static_cast<int>(token == "<" || token == "(") -
             static_cast<int>(token == ">" || token == ")");
    if (depth == 0 && token.kind == Token::Kind::name && !token.text.starts_with("_INTERNAL_"))
      path.emplace_back(token.text);
  }
  return path;
}

/// Outside all braces and parentheses, or as a namespace, which macros open too.
bool declares_globally(std::string_view text, const std::string& name) {
  if (!has_word(text, name)) return false;
  if (has_word(text, "namespace " + name)) return true;
  int depth = 0;
  return std::ranges::any_of(tokenise(text), [&](const Token& token) {
    depth += static_cast<int>(token == "{" || token == "(") -
             static_cast<int>(token == "}" || token == ")");
    return depth == 0 && token == name;
  });
}

class Owners {
public:
  explicit Owners(const Unit& unit) : users_(unit.user_texts()), supplied_(unit.supplied_texts()) {
    const std::vector<std::string>& flags = unit.job().settings.flags;
    users_.insert(users_.end(), flags.begin(), flags.end());
  }

  /// Its outermost name is one that the toolkit declares, and it has a scope that the user's files
  /// never name. Its own name tells less, since ## may have made it.
  bool is_toolkits(const VariableRecord& variable) {
    const std::vector<std::string> path = path_of(variable.symbol);
    const auto telling = std::span(path).first(path.size() - (path.size() > 1 && variable.used));
    return !std::ranges::all_of(telling, std::bind_front(&Owners::is_users_word, this)) &&
           (path.front().starts_with("__ck_") || is_toolkits_name(path.front()));
  }

private:
  bool is_users_word(const std::string& word) {
    const auto [known, added] = users_words_.try_emplace(word);
    if (added)
      known->second = std::ranges::any_of(users_, [&](auto text) { return has_word(text, word); });
    return known->second;
  }

  bool is_toolkits_name(const std::string& name) {
    const auto [known, added] = toolkits_names_.try_emplace(name);
    const auto declares = [&](const auto& file) { return declares_globally(file.second, name); };
    if (added) known->second = std::ranges::any_of(supplied_, declares);
    return known->second;
  }

  std::vector<std::string_view> users_;
  const std::map<std::string_view, std::string_view> supplied_;
  std::map<std::string, bool> users_words_;
  std::map<std::string, bool> toolkits_names_;
};

}  // namespace

void drop_toolkit_variables(const Unit& unit, Artifact& artifact) {
  Owners owners(unit);
  std::erase_if(artifact.variables, [&](const VariableRecord& variable) {
    if (!owners.is_toolkits(variable)) return false;
    for (KernelRecord& kernel : artifact.kernels) std::erase(kernel.variables, variable.symbol);
    return true;
  });
}

}  // namespace cukiln::detail
