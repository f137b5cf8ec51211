#include "worker/source/preprocessed.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

/// The bytes of a string literal as the preprocessor writes one.
std::string unquoted(std::string_view literal) {
  std::string text;
  const auto is_octal = [&](std::size_t at) { return literal[at] >= '0' && literal[at] <= '7'; };
  for (std::size_t at = literal.find('"') + 1; at + 1 < literal.size(); ++at) {
    if (literal[at] != '\\' || !is_octal(++at)) {
      text += literal[at];
      continue;
    }
    int code = 0;
    for (const std::size_t end = at + 3; at < end && at + 1 < literal.size() && is_octal(at); ++at)
      code = code * 8 + (literal[at] - '0');
    text += static_cast<char>(code);
    --at;
  }
  return text;
}

/// Only where it is no part of a literal or a longer name.
void append_with_keywords(std::string_view line, std::string& text) {
  constexpr std::string_view start = "__attribute__((";
  const char* from = line.data();
  for (const Token& token : contains(line, start) ? tokenise(line, false) : std::vector<Token>()) {
    const std::string_view rest(token.text.data(), line.data() + line.size());
    if (token != "__attribute__" || !rest.starts_with(start)) continue;
    const std::string_view near = rest.substr(start.size(), 16);
    const std::string_view word = near.substr(0, near.find("))"));
    if (word == near || contains(word, " ") ||
        !is_among(word, "constant device global grid_constant host managed shared"))
      continue;
    text.append(from, rest.data()).append("__").append(word).append("__");
    from = word.data() + word.size() + 2;
    if (from != rest.data() + rest.size() && is_name_char(*from)) text += ' ';
  }
  text.append(from, line.data() + line.size()).push_back('\n');
}

}  // namespace

Preprocessed::Preprocessed(std::string_view output, const OriginOf& origin_of, Extent extent) {
  // The tokens are views into it, and no line grows.
  text_.reserve(output.size() + 1);
  const File* file = &file_named("\"\"", origin_of);
  bool is_wanted = true;
  bool is_built_in = false;
  std::size_t number = 1;
  for (std::size_t at = 0; at < output.size(); ++number) {
    const std::string_view line = output.substr(at, output.find('\n', at) - at);
    at += line.size() + 1;
    const bool is_hosts_mark = line.starts_with("# ") && line.size() > 2 && is_digit(line[2]);
    if (is_hosts_mark || line.starts_with("#line ")) {
      is_from_host_ = is_from_host_ || is_hosts_mark;
      number = leading_number(line.substr(is_hosts_mark ? 2 : 6)) - 1;
      if (!contains(line, "\"")) continue;
      file = &file_named(line.substr(line.find('"')), origin_of);
      is_built_in = file->path == built_in_file;
      is_wanted = !is_built_in && file->path != "__nv_name_map" &&
                  (extent == Extent::whole || file->origin < Origin::toolkit);
      if (file->origin == Origin::user || !open_library_)
        open_library_ = file->origin == Origin::user ? nullptr : file;
    } else if (!is_wanted || line.empty()) {
      if (is_built_in && extent == Extent::whole) built_in_.append(line) += '\n';
    } else if (file->path == expression_file) {
      if (!line.starts_with('#')) expressions_[number] += line;
    } else if (line.starts_with("#pragma")) {
      pragmas_.push_back({size(), std::string(trim(line.substr(7)))});
    } else if (!line.starts_with('#')) {
      add_line(line, *file, number);
    }
  }
  pair_brackets();
}

const Preprocessed::File& Preprocessed::file_named(std::string_view quoted,
                                                   const OriginOf& origin_of) {
  if (const auto known = files_.find(quoted); known != files_.end()) return known->second;
  const std::string_view name = quoted.substr(0, quoted.rfind('"') + 1);
  const bool is_system = contains(quoted.substr(name.size()), "3");
  const std::string path = unquoted(name);
  const File file{path, std::string(name) + (is_system ? " 3" : ""), origin_of(path)};
  return files_.emplace(quoted, file).first->second;
}

void Preprocessed::add_line(std::string_view line, const File& file, std::size_t number) {
  const std::size_t start = text_.size();
  const std::size_t first = size();
  append_with_keywords(line, text_);
  append_tokens(std::string_view(text_).substr(start, text_.size() - start - 1), tokens_);
  std::size_t kept = first;
  for (std::size_t at = first; at < size(); ++at) {
    if (tokens_[at] == "_Pragma" && (*this)[at + 2].kind == Token::Kind::literal &&
        (*this)[at + 3] == ")") {
      pragmas_.push_back({kept, unquoted(tokens_[at + 2].text)});
      at += 3;
    } else {
      tokens_[kept++] = tokens_[at];
    }
  }
  tokens_.resize(kept);
  if (kept != first) lines_.push_back({first, &file, number});
}

void Preprocessed::pair_brackets() {
  constexpr std::string_view brackets = "([{)]}";
  std::vector<std::size_t> open;
  closers_.resize(size());
  for (std::size_t at = 0; at < size(); ++at) {
    closers_[at] = at;
    const std::size_t which =
        tokens_[at].kind == Token::Kind::mark ? brackets.find(tokens_[at].text[0]) : none;
    if (which < 3) {
      open.push_back(at);
    } else if (which != none && !open.empty() &&
               tokens_[open.back()].text[0] == brackets[which - 3]) {
      closers_[open.back()] = at;
      open.pop_back();
    } else if (which != none) {
      is_paired_ = false;
    }
  }
  is_paired_ = is_paired_ && open.empty();
}

bool Preprocessed::spells(std::size_t at, std::string_view marks) const {
  for (std::size_t i = 0; i < marks.size(); ++i) {
    if ((*this)[at + i] != marks.substr(i, 1) || (i > 0 && !run().is_joined(at + i - 1)))
      return false;
  }
  return true;
}

const Preprocessed::Line& Preprocessed::line_of(std::size_t at) const {
  return std::ranges::upper_bound(lines_, at, {}, &Line::begin)[-1];
}

std::map<std::size_t, std::size_t> Preprocessed::packings() const {
  std::map<std::size_t, std::size_t> limits{{0, 0}};
  std::vector<std::pair<std::string_view, std::size_t>> stack;
  for (const auto& [before, pragma] : pragmas_) {
    if (!pragma.starts_with("pack")) continue;
    const std::vector<Token> all = tokenise(pragma, false);
    const TokenRun words(all);
    const std::string_view label = words.is_name(4) ? words[4].text : "";
    std::size_t limit = limits.rbegin()->second;
    if (words[2] == "push") stack.emplace_back(label, limit);
    for (bool pops = words[2] == "pop"; pops && !stack.empty(); stack.pop_back()) {
      limit = stack.back().second;
      pops = !label.empty() && stack.back().first != label;
    }
    const Token& last = words[words.size() - 2];
    limits[before] =
        last.kind == Token::Kind::number || last == "(" ? leading_number(last.text) : limit;
  }
  return limits;
}

std::string Preprocessed::place_of(std::size_t at) const {
  return fmt::format("{}({})", line_of(at).file->path, line_of(at).number);
}

}  // namespace cukiln::detail
