#include "worker/source/member_names.hpp"

#include "support/keywords.hpp"
#include "worker/source/tokens.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <utility>

namespace cukiln::detail {
namespace {

using MemberTokens = std::span<const Token>;

bool is_name(const Token& token) { return token.kind == Token::Kind::name; }

bool has_any(MemberTokens tokens, std::string_view words) {
  return std::ranges::any_of(
      tokens, [&](const Token& token) { return is_name(token) && is_among(token.text, words); });
}

/// Where the bracket that opens at `at` closes, or the last token.
std::size_t closer(MemberTokens tokens, std::size_t at, std::string_view open,
                   std::string_view close) {
  for (int depth = 0; at + 1 < tokens.size(); ++at) {
    depth += static_cast<int>(tokens[at] == open) - static_cast<int>(tokens[at] == close);
    if (depth == 0) break;
  }
  return at;
}

/// What follows `struct`, `class` or `union`, if `head` opens a class. Otherwise nothing.
MemberTokens after_class_key(MemberTokens head) {
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (head[i] == "(") i = closer(head, i, "(", ")");
    if (head[i] == "template" && i + 1 < head.size()) i = closer(head, i + 1, "<", ">");
    if (head[i] == "enum" || head[i] == "=") break;
    if (head[i] == "struct" || head[i] == "class" || head[i] == "union") return head.subspan(i + 1);
  }
  return {};
}

/// Empty unless it is beyond doubt. `head` is from after_class_key.
std::string_view tag_of(MemberTokens head) {
  std::size_t end = 0;
  while (end + 1 < head.size() && head[end] != ":" && head[end] != "<" && head[end] != "final")
    ++end;
  const bool is_plain = end > 0 && is_name(head[end - 1]) && !is_reserved_word(head[end - 1].text);
  // The branches of an #if may each have a head.
  return is_plain && !has_any(head, "struct class union") ? head[end - 1].text : "";
}

/// A class with all that is nested in it, an alias, or a macro.
struct Definition {
  std::vector<std::string_view> mentions{};
  /// One for each class. The first is for what stands in none.
  std::deque<MemberNames> members{{}};
  /// The names that are all of an argument, in what may be calls of macros.
  std::vector<std::string_view> arguments{};
  /// What a macro pastes before its arguments, and after them.
  std::vector<std::pair<std::string_view, std::string_view>> affixes{};
  bool has_class = false;
  bool is_reached = false;

  void mention(MemberTokens tokens) {
    for (const Token& token : tokens) {
      if (is_name(token)) mentions.push_back(token.text);
    }
  }
  /// `is_loose`: they may be a macro's arguments, so what is in parentheses counts.
  void declare(MemberTokens tokens, MemberNames& group, bool is_loose) {
    mention(tokens);
    for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
      if (is_name(tokens[i]) && is_among(tokens[i - 1].text, "( ,") &&
          is_among(tokens[i + 1].text, ", )"))
        arguments.push_back(tokens[i].text);
    }
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const bool is_last = i + 1 == tokens.size();
      if (tokens[i] == "(" && !is_loose && i > 1 && !is_last && tokens[i + 1] != "*")
        i = closer(tokens, i, "(", ")");
      if (!is_name(tokens[i])) continue;
      const std::string_view next = i + 1 < tokens.size() ? tokens[i + 1].text : ";";
      // A name may be followed by an attribute or a macro for one.
      const bool is_decorated = is_name_char(next[0]) && i + 2 < tokens.size() &&
                                (tokens[i + 2] == "(" || (i > 0 && next[0] <= '_'));
      if (is_among(next, "; , [ = { )") || is_decorated) group.names.emplace_back(tokens[i].text);
    }
  }
};

class NameScan {
public:
  void add(std::string_view source) {
    std::vector<Token> tokens = tokenise(source);
    int depth = 0;
    std::erase_if(tokens, [&](const Token& token) {
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      if (token.kind == Token::Kind::directive) add_directive(token.text, depth > 0);
      return token.kind == Token::Kind::directive;
    });
    scopes_.assign(1, {});
    closed_ = nullptr;
    for (std::size_t start = 0, at = 0; at < tokens.size(); ++at) {
      if (tokens[at] == "(") {
        const bool is_macro = at == start + 1 && !is_reserved_word(tokens[start].text);
        at = closer(tokens, at, "(", ")");
        if (!is_macro) continue;
        // What it stands for may need no semicolon, or be the start of what follows.
        const MemberTokens call(&tokens[start], at + 1 - start);
        Definition& owner = scopes_.back().outermost ? *scopes_.back().outermost : roots_;
        owner.declare(call, owner.members.front(), true);
      } else if (tokens[at] == ";" || tokens[at] == "{" || tokens[at] == "}") {
        if (!add_statement({&tokens[start], at + 1 - start})) at = closer(tokens, at, "{", "}");
        start = at + 1;
      }
    }
  }

  void add_hint(std::string_view text) { roots_.mention(tokenise(text, false)); }

  std::vector<MemberNames> names() {
    // A class whose name is a macro may be called anything.
    for (const std::string_view macro : macros_) {
      const auto is_class = [](const Definition* one) { return one->members.size() > 1; };
      if (std::ranges::any_of(by_name_[macro], is_class)) roots_.mentions.push_back(macro);
    }
    std::vector<const Definition*> reached{&roots_};
    if (includes_within_braces_) reached.push_back(&unscoped_);
    std::set<std::string_view> followed;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      for (const std::string_view word : reached[i]->mentions) {
        const auto found = by_name_.find(word);
        if (found == by_name_.end() || !followed.insert(word).second) continue;
        for (Definition* one : found->second) {
          if (!std::exchange(one->is_reached, true)) reached.push_back(one);
        }
      }
    }
    std::vector<MemberNames> groups;
    if (std::ranges::none_of(reached, &Definition::has_class)) return groups;
    std::stable_partition(reached.begin(), reached.end(),
                          [](const Definition* one) { return one->has_class; });
    Definition pasted;
    pasted.members.front().names = pasted_names(reached);
    reached.push_back(&pasted);
    std::set<std::pair<std::string_view, std::string>> listed;
    for (const Definition* one : reached) {
      for (MemberNames group : one->members) {
        std::erase_if(group.names, [&](const std::string& name) {
          return !listed.emplace(group.tag, name).second || is_reserved_word(name);
        });
        if (!group.names.empty()) groups.push_back(std::move(group));
      }
    }
    return groups;
  }

private:
  void give_name(const Token& token, Definition& definition) {
    if (is_name(token) && !is_reserved_word(token.text))
      by_name_[token.text].push_back(&definition);
  }

  /// Each affix of a macro, with each name that may be its argument.
  static std::vector<std::string> pasted_names(const std::vector<const Definition*>& reached) {
    constexpr std::size_t most = 256;
    std::set<std::string_view> arguments;
    std::set<std::pair<std::string_view, std::string_view>> affixes;
    for (const Definition* one : reached) {
      arguments.insert(one->arguments.begin(), one->arguments.end());
      affixes.insert(one->affixes.begin(), one->affixes.end());
    }
    std::vector<std::string> names;
    for (const auto& [before, after] : affixes) {
      for (const std::string_view name : arguments) {
        if (names.size() < most) names.push_back(std::string(before).append(name).append(after));
      }
    }
    return names;
  }

  static void add_affixes(Definition& macro, MemberTokens tokens) {
    const MemberTokens parameters = tokens.first(closer(tokens, 0, "(", ")"));
    const auto is_parameter = [&](const Token& token) {
      return std::ranges::count(parameters, token.text, &Token::text) != 0;
    };
    for (std::size_t i = parameters.size() + 1; i < tokens.size(); ++i) {
      if (!is_name(tokens[i]) || !is_parameter(tokens[i])) continue;
      const bool has_before = i > 1 && tokens[i - 1] == "##" && is_name(tokens[i - 2]);
      const bool has_after =
          i + 2 < tokens.size() && tokens[i + 1] == "##" && is_name_char(tokens[i + 2].text[0]);
      if (has_before || has_after)
        macro.affixes.emplace_back(has_before ? tokens[i - 2].text : "",
                                   has_after ? tokens[i + 2].text : "");
    }
  }

  void add_directive(std::string_view text, bool is_within_braces) {
    const std::vector<Token> tokens = tokenise(text, false);
    includes_within_braces_ = includes_within_braces_ ||
                              (is_within_braces && tokens.size() > 1 && tokens[1] == "include");
    if (tokens.size() < 4 || tokens[1] != "define") return;
    Definition& macro = definitions_.emplace_back();
    give_name(tokens[2], macro);
    macros_.push_back(tokens[2].text);
    macro.declare(MemberTokens(tokens).subspan(3), macro.members.front(), true);
    macro.has_class = has_any(tokens, "struct class union");
    if (tokens[3] == "(") add_affixes(macro, MemberTokens(tokens).subspan(3));
  }

  /// False if it opens braces that are of no interest.
  bool add_statement(MemberTokens tokens) {
    Definition* const scope = scopes_.back().outermost;
    Definition* const closed = std::exchange(closed_, nullptr);
    const bool opens = tokens.back() == "{";
    const bool is_kernel = has_any(tokens, "__global__");
    const MemberTokens head = opens && !is_kernel ? after_class_key(tokens) : MemberTokens();
    const bool is_alias = has_any(tokens, "typedef using");

    if (scope) scope->declare(tokens, *scopes_.back().members, false);
    if (scopes_.size() == 1 && !opens && !is_kernel && !is_alias)
      unscoped_.declare(tokens, unscoped_.members.front(), false);
    if (is_kernel || (!scope && is_root(tokens, !head.empty() || is_alias || closed)))
      roots_.mention(tokens);
    if (!scope && (closed || (is_alias && head.empty()))) add_aliases(tokens, closed);

    if (!head.empty()) {
      Definition& outermost = scope ? *scope : add_class(tokens, head);
      scopes_.push_back({&outermost, &outermost.members.emplace_back(MemberNames{tag_of(head)})});
    } else if (opens && !scope && !is_kernel &&
               (has_any(tokens, "namespace") ||
                (tokens.size() > 1 && tokens.end()[-2].kind == Token::Kind::literal))) {
      scopes_.emplace_back();
    } else if (tokens.back() == "}" && scopes_.size() > 1) {
      closed_ = scope;
      scopes_.pop_back();
    } else if (opens) {
      return false;
    }
    return true;
  }

  /// Whether it may declare a kernel or a device variable, perhaps through a macro.
  static bool is_root(MemberTokens tokens, bool defines_type) {
    if (defines_type) return has_any(tokens, "__device__ __constant__ __managed__");
    const bool is_function = tokens.back() == "{" &&
                             std::ranges::count(tokens, "(", &Token::text) != 0 &&
                             std::ranges::count(tokens, "=", &Token::text) == 0;
    return !is_function || !has_any(tokens, "__device__ __host__");
  }

  Definition& add_class(MemberTokens tokens, MemberTokens head) {
    Definition& record = definitions_.emplace_back();
    record.has_class = true;
    record.mention(tokens);
    for (std::size_t i = 0; i < head.size() && head[i] != ":" && head[i] != "<"; ++i)
      give_name(head[i], record);
    return record;
  }

  /// `closed` is the class that the statement goes on from, if any.
  void add_aliases(MemberTokens tokens, Definition* closed) {
    Definition& alias = closed ? *closed : definitions_.emplace_back();
    alias.mention(tokens);
    for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
      if (tokens[i] == "<") i = closer(tokens, i, "<", ">");
      if (i + 1 < tokens.size() && is_among(tokens[i + 1].text, "; , [ = )"))
        give_name(tokens[i], alias);
    }
  }

  std::deque<Definition> definitions_;
  std::map<std::string_view, std::vector<Definition*>> by_name_;
  std::vector<std::string_view> macros_;
  Definition roots_;
  /// What stands in no braces. A file of such may be included in a class.
  Definition unscoped_;
  bool includes_within_braces_ = false;
  /// Both are null for a namespace.
  struct Scope {
    Definition* outermost = nullptr;
    MemberNames* members = nullptr;
  };
  std::vector<Scope> scopes_;
  Definition* closed_ = nullptr;
};

}  // namespace

std::vector<MemberNames> member_names(const std::vector<std::string_view>& sources,
                                      const std::vector<std::string>& hints) {
  NameScan scan;
  for (const std::string_view source : sources) scan.add(source);
  for (const std::string& hint : hints) scan.add_hint(hint);
  return scan.names();
}

}  // namespace cukiln::detail
