#include "worker/dialect/classes.hpp"

#include "support/text.hpp"
#include "worker/compiler/messages.hpp"

#include <utility>

namespace cukiln::detail {
namespace {

constexpr std::string_view alignment_check = "__ck_alignas(";

struct ClassDefinition {
  /// `struct` or its like, and the braces.
  std::size_t key;
  std::size_t open;
  std::size_t close;
};

/// Where an attribute starts and ends.
using Attribute = std::pair<std::size_t, std::size_t>;

class ClassReader {
public:
  ClassReader(const TokenRun& tokens, const AttributeMacros& macros)
      : tokens_(tokens), macros_(macros) {}

  /// None, if the branches of an #if leave the braces unpaired.
  [[nodiscard]] std::vector<ClassDefinition> classes() const {
    std::vector<ClassDefinition> found;
    std::vector<ClassDefinition> open;
    ClassDefinition next{0, tokens_.size(), 0};
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (is_among(tokens_[at].text, "struct class union enum")) {
        if (const std::size_t brace = body_of(at); brace != tokens_.size()) next = {at, brace, 0};
      }
      if (tokens_[at] == "{") open.push_back({at == next.open ? next.key : at, at, 0});
      if (tokens_[at] != "}") continue;
      if (open.empty()) return {};
      if (open.back().key != open.back().open)
        found.push_back({open.back().key, open.back().open, at});
      open.pop_back();
    }
    return open.empty() ? found : std::vector<ClassDefinition>();
  }

  [[nodiscard]] bool is_standard(std::size_t at) const {
    return tokens_[at] == "alignas" || (tokens_[at] == "[" && tokens_[at + 1] == "[");
  }

  /// Those that follow each other from `at`.
  [[nodiscard]] std::vector<Attribute> attributes(std::size_t at) const {
    std::vector<Attribute> found;
    while (is_standard(at) || macros_.starts(tokens_[at].text)) {
      const bool is_list = tokens_[at] == "[";
      const std::size_t end = (is_list                  ? tokens_.closer(at)
                               : tokens_[at + 1] == "(" ? tokens_.closer(at + 1)
                                                        : at) +
                              1;
      if (end > tokens_.size()) break;
      // What is left in a list has no bearing on alignment.
      if (!is_list) found.emplace_back(at, end);
      at = end;
    }
    return found;
  }

  [[nodiscard]] TokenRun text_of(const Attribute& one) const {
    return tokens_.upto(one.second).from(one.first);
  }

  /// Calls `action` with the start and the attributes of each data member that has one name.
  void for_attributed_members(const ClassDefinition& in, auto action) const {
    std::vector<Attribute> found;
    std::size_t begin = in.open + 1;
    bool is_plain = true;
    for (std::size_t at = begin, depth = 0; at < in.close; ++at) {
      const Token& token = tokens_[at];
      depth += static_cast<std::size_t>(token == "{") - static_cast<std::size_t>(token == "}");
      if (const auto more = depth == 0 ? attributes(at) : std::vector<Attribute>(); !more.empty()) {
        found.insert(found.end(), more.begin(), more.end());
        at = more.back().second - 1;
      } else if (depth == 0 &&
                 (token == ";" ||
                  (token == ":" && is_among(tokens_[begin].text, "public protected private")))) {
        if (is_plain) action(begin, found);
        found.clear();
        begin = at + 1;
        is_plain = true;
      } else if (token.kind == Token::Kind::directive ||
                 is_among(token.text, "( { , : class enum static struct typedef union using")) {
        is_plain = false;
      }
      // A method's body ends it.
      if (depth == 0 && token == "}" &&
          !is_among(tokens_[begin].text, "class enum struct typedef union") &&
          tokens_[at + 1] != ";") {
        found.clear();
        begin = at + 1;
        is_plain = true;
      }
    }
  }

private:
  [[nodiscard]] std::size_t body_of(std::size_t key) const {
    constexpr std::size_t longest_head = 128;
    bool in_bases = false;
    for (std::size_t at = key + 1; at < key + longest_head && tokens_[at] != ";"; ++at) {
      const Token& before = tokens_[at - 1];
      if (tokens_[at] == "{") return at;
      in_bases = in_bases || tokens_[at] == ":";
      if (tokens_[at] == "<" || tokens_[at] == "[" ||
          (tokens_[at] == "(" && (before == "alignas" || macros_.starts(before.text)))) {
        at = tokens_.closer(at);
      } else if (!in_bases && !tokens_.is_name(at) && tokens_[at] != "::") {
        break;
      }
    }
    return tokens_.size();
  }

  const TokenRun& tokens_;
  const AttributeMacros& macros_;
};

/// Whether a `#pragma pack` sets a limit, and if it is one, how it changes the depth of the stack.
std::optional<std::pair<bool, int>> packing_of(const Token& token) {
  if (token.kind != Token::Kind::directive || !contains(token.text, "pack")) return std::nullopt;
  const std::vector<Token> parts = tokenise(token.text.substr(1), false);
  const TokenRun words(parts);
  if (words[0] != "pragma" || words[1] != "pack") return std::nullopt;
  const bool limits = words[words.size() - 2].kind == Token::Kind::number;
  return std::pair(limits,
                   static_cast<int>(words[3] == "push") - static_cast<int>(words[3] == "pop"));
}

}  // namespace

void AttributeMacros::learn(std::string_view name, const TokenRun& body) {
  if (!starts(body[0].text)) return;
  all.emplace(name);
  if (aligns(body)) aligning.emplace(name);
}

bool AttributeMacros::starts(std::string_view word) const {
  return word == "__attribute__" || word == "__attribute" || word == "__align__" ||
         all.contains(word);
}

bool AttributeMacros::aligns(const TokenRun& attribute) const {
  bool found = false;
  for (std::size_t at = 0; at < attribute.size(); ++at) {
    const std::string_view word = attribute[at].text;
    if (is_among(word, ", packed __packed__") || (all.contains(word) && !aligning.contains(word)))
      return false;
    found = found || is_among(word, "__align__ aligned __aligned__") || aligning.contains(word);
  }
  return found;
}

void respell_classes(const TokenRun& tokens, const AttributeMacros& macros, std::size_t base,
                     const std::set<std::size_t>& too_low, Edits& edits) {
  const ClassReader reader(tokens, macros);
  const auto aligns = [&](const Attribute& one) { return macros.aligns(reader.text_of(one)); };
  const auto as_alignas = [&](const Attribute& one) {
    const std::string text = edits.take(reader.text_of(one));
    const std::size_t site = base + one.first;
    return too_low.contains(site) ? "" : fmt::format(" {}{}, {}) ", alignment_check, site, text);
  };
  for (const ClassDefinition& one : reader.classes()) {
    std::vector<Attribute> all = reader.attributes(one.key + 1);
    std::ranges::copy(reader.attributes(one.close + 1), std::back_inserter(all));
    const auto last = std::find_if(all.rbegin(), all.rend(), [&](const Attribute& it) {
      return aligns(it) || contains(reader.text_of(it).spelling(), "aligned");
    });
    // In a packed class a lower alignment counts.
    const bool is_plain = std::ranges::all_of(all, aligns) && tokens[one.key] != "enum";
    std::string head;
    for (const Attribute& it : all) {
      // Of several alignments, g++ takes the last.
      if (aligns(it) && it != *last) {
        edits.take(reader.text_of(it));
      } else if (is_plain) {
        head += as_alignas(it);
      } else if (it.first > one.close && !reader.is_standard(it.first)) {
        head += ' ' + edits.take(reader.text_of(it)) + ' ';
      }
    }
    if (!head.empty()) edits.insert_after(tokens[one.key].text, head);
    if (!is_plain) continue;
    reader.for_attributed_members(one, [&](std::size_t begin, const std::vector<Attribute>& its) {
      if (!std::ranges::all_of(its, aligns)) return;
      for (const Attribute& it : its) edits.insert_before(tokens[begin].text, as_alignas(it));
    });
  }
}

std::optional<std::size_t> alignment_site(const LogEntry& error) {
  const std::string_view line = shown_line(error);
  const std::string_view rest = line.substr(std::min(line.size(), shown_column(error)));
  if (!rest.starts_with(alignment_check)) return std::nullopt;
  return leading_number(rest.substr(alignment_check.size()));
}

std::string without_alignment_checks(std::string text) {
  for (auto at = text.find(alignment_check); at != std::string::npos;
       at = text.find(alignment_check, at))
    text.replace(at, text.find(' ', at) + 1 - at, "(");
  return text;
}

void warn_of_packing(const TokenRun& tokens, const AttributeMacros& macros, Edits& edits) {
  // The pragma that is in force at each depth of the stack, until it has its warning.
  std::vector<const Token*> stack{nullptr};
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (const auto packing = packing_of(tokens[at])) {
      const auto [limits, change] = *packing;
      if (change > 0) stack.push_back(stack.back());
      if (change < 0 && stack.size() > 1) stack.pop_back();
      if (limits || change == 0) stack.back() = limits ? &tokens[at] : nullptr;
    }
    if (!stack.back()) continue;
    const bool is_bit_field = tokens[at] == ":" && tokens.is_name(at - 1) &&
                              tokens[at - 2] != "?" && tokens[at + 1].kind == Token::Kind::number &&
                              (tokens[at + 2] == ";" || tokens[at + 2] == ",");
    const bool aligns_member =
        !is_among(tokens[at - 1].text, "struct class union }") &&
        (tokens[at] == "alignas" || macros.aligns(tokens.upto(at + 1).from(at)));
    if (!is_bit_field && !aligns_member) continue;
    const std::string_view pragma = std::exchange(stack.back(), nullptr)->text;
    const std::vector<Token> words = tokenise(pragma.substr(1), false);
    edits.replace(
        pragma,
        fmt::format("_Pragma(\"{}\") static_assert(__ck_packing(), \"\");{}",
                    TokenRun(words).from(1).spelling(),
                    std::string(static_cast<std::size_t>(std::ranges::count(pragma, '\n')), '\n')));
  }
}

}  // namespace cukiln::detail
