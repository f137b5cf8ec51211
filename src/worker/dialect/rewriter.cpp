#include "worker/dialect/rewriter.hpp"

#include "model/type_name.hpp"
#include "support/text.hpp"
#include "worker/dialect/host_macros.hpp"
#include "worker/dialect/literals.hpp"
#include "worker/dialect/stand_ins.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view host_prefix = "__ck_host";
constexpr std::string_view call_prefix = "__ck_call_";

/// NVRTC's overloads of these give another type than the host's, and cannot be declared again.
bool is_redirected(std::string_view name) {
  return name == "pow" || name == "isnan" || name == "isinf" || name == "isfinite" ||
         name == "signbit";
}

/// Whether the name at `at` is looked up among the global ones, at least in the end.
bool is_unqualified(const TokenRun& tokens, std::size_t at) {
  if (tokens[at - 1] == "::")
    return tokens[at - 2] == "return" || (!tokens.is_name(at - 2) && tokens[at - 2] != ">");
  return tokens[at - 1] != "." && (tokens[at - 1] != ">" || tokens[at - 2] != "-");
}

bool is_call(const TokenRun& tokens, std::size_t at) {
  if (tokens[at + 1] != "(") return false;
  if (tokens.is_name(at - 1))
    return is_among(tokens[at - 1].text, "return else do case and or not");
  const Token& after = tokens[tokens.closer(at + 1) + 1];
  const bool has_parameter = tokens.is_name(at + 2) && tokens.is_name(at + 3);
  return !has_parameter && after != "{" && after != "const" && after != "noexcept";
}

/// The macro of `#pragma push_macro("NAME")` or its like; empty for any other directive.
std::string_view stacked_macro(const TokenRun& words) {
  if (words[0] != "pragma" || (words[1] != "push_macro" && words[1] != "pop_macro")) return {};
  const std::string_view name =
      words[3].text.substr(std::min<std::size_t>(1, words[3].text.size()));
  return {name.begin(), std::ranges::find_if_not(name, is_name_char)};
}

/// Where the body of a #define starts.
std::size_t macro_body(const TokenRun& words) {
  return words.is_joined(1) && words[2] == "(" ? std::min(words.closer(2) + 1, words.size())
                                               : std::min<std::size_t>(2, words.size());
}

/// For what g++ has, and NVRTC only by way of cukiln or to no effect.
void answer_feature_tests(const TokenRun& words, Edits& edits) {
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words[at].text.starts_with("__has_") || words[at + 1] != "(") continue;
    const TokenRun test = words.upto(words.closer(at + 1) + 1).from(at);
    const std::string_view name = test[test.size() - 2].text;
    const std::string_view builtins = stored_header("cukiln/detail/builtins.h").value_or("");
    std::string answer;
    if (test[0] == "__has_include" && test.size() > 3) {
      const std::string header = test.upto(test.size() - 1).from(2).spelling();
      if (comes_with_host_compiler(header.substr(1, header.size() - 2))) answer = "1";
    } else if (test[0] == "__has_builtin" && name.starts_with("__builtin_")) {
      const std::string_view stem = name.substr(0, name.find_last_not_of('l') + 1);
      if (contains(builtins, fmt::format("{}##", stem)) ||
          contains(builtins, fmt::format("{}(", name)))
        answer = "1";
    } else if (test[0] == "__has_cpp_attribute" && test[3] == "::" &&
               contains(test[2].text, "gnu")) {
      answer = fmt::format("__has_attribute({})", name);
    } else if (test[0].text.ends_with("attribute") &&
               is_among(name, "no_unique_address vector_size")) {
      answer = name == "vector_size" ? "1" : "201803";
    }
    if (answer.empty()) continue;
    edits.insert_before(test[0].text, answer);
    edits.take(test);
  }
}

/// NVRTC refuses line 0, and miscounts after the markers that a preprocessor leaves.
void respell_line_marker(const TokenRun& tokens, std::size_t at, Edits& edits) {
  const std::string_view text = tokens[at].text;
  const std::vector<Token> parts = tokenise(text.substr(1, 4096), false);
  const TokenRun words(parts);
  const std::size_t number = words[0] == "line" ? 1 : 0;
  if (words[number].kind != Token::Kind::number || (number == 1 && words[1] != "0")) return;
  const bool is_zero = words[number] == "0";
  edits.replace(
      text, fmt::format("#line {} {}", is_zero ? "1" : words[number].text, words[number + 1].text));
  // The first line then counts as 1 too, and the count is put right before the next.
  std::ptrdiff_t line = -1;
  for (std::size_t i = at + 1; is_zero && i < tokens.size(); ++i) {
    const std::string_view gap(tokens[i - 1].text.end(), tokens[i].text.begin());
    line += std::ranges::count(gap, '\n');
    if (line > 0) return edits.insert_before(tokens[i].text, fmt::format("\n#line {}\n", line));
    if (tokens[i] == "__LINE__") edits.replace(tokens[i].text, "0");
    line += std::ranges::count(tokens[i].text, '\n');
  }
}

}  // namespace

Rewriter::Rewriter(const Dialect& dialect, const std::vector<std::string>& flags)
    : dialect_(dialect) {
  for (const std::string& flag : flags) {
    if (!flag.starts_with("-D") && !flag.starts_with("-U")) continue;
    std::string line = "#define " + flag.substr(2);
    if (contains(line, "=")) line[line.find('=')] = ' ';
    given_[flag.substr(2, flag.find_first_of("(=") - 2)] = flag[1] == 'D' ? line : "";
  }
  for (const std::string& macro : dialect.set_aside) watch(macro);
}

void Rewriter::watch(std::string_view macro) {
  const auto host = find_host_macro(macro);
  const auto given = given_.find(macro);
  stacks_.watch(respell_words(macro),
                given != given_.end() ? given->second
                : host ? respell_words(fmt::format("#define {}{}", macro, host->rest))
                       : "");
}

NameSet Rewriter::tested_macros() const {
  std::vector<std::string_view> pending;
  std::multimap<std::string_view, std::string_view> bodies;
  for (const auto& given : given_) bodies.emplace(given.first, given.second);
  for (const auto& [path, file] : files_) {
    for (const Token& token : tokenise(file.plain)) {
      if (token.kind != Token::Kind::directive) continue;
      const std::vector<Token> words = tokenise(token.text.substr(1), false);
      if (words.size() > 1 && contains(words[0].text, "if")) pending.push_back(token.text);
      if (words.size() > 1 && words[0] == "define") bodies.emplace(words[1].text, token.text);
    }
  }
  NameSet tested;
  while (!pending.empty()) {
    const std::vector<Token> words = tokenise(pending.back(), false);
    pending.pop_back();
    for (const Token& word : words) {
      if (word.kind != Token::Kind::name || !tested.emplace(word.text).second) continue;
      for (auto [at, end] = bodies.equal_range(word.text); at != end; ++at)
        pending.push_back(at->second);
      if (const auto host = find_host_macro(word.text)) pending.push_back(host->rest);
    }
  }
  return tested;
}

bool Rewriter::is_renamed(std::string_view name) const {
  if (given_.contains(name)) return false;
  if (name.starts_with("__CUDA_ARCH_"))
    return dialect_.is_host_pass && name != "__CUDA_ARCH_LIST__";
  if (!name.starts_with('_')) return !header_of_limit(name).empty();
  // Those that only NVRTC has come to be undefined.
  return find_host_macro(name) || name.starts_with("__cpp_") || name.starts_with("__EDG") ||
         is_among(name, "__has_feature __has_extension __COUNTER__");
}

std::size_t Rewriter::knowledge() const {
  return own_functions_.size() + reserved_pasters_.size() + stacks_.size();
}

void Rewriter::learn(const TokenRun& tokens, bool is_library) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    if (tokens[at].kind == Token::Kind::directive) {
      learn_directive(TokenRun(tokenise(text.substr(1), false)), is_library);
      continue;
    }
    if (is_library || !is_redirected(text)) continue;
    const bool is_imported = tokens[at - 1] == "::" && tokens[at + 1] == ";" &&
                             tokens[at - 2] != "using" &&
                             !(tokens[at - 2] == "std" && tokens[at - 4] != "cuda");
    if (is_imported ||
        (tokens[at - 1] != "::" && is_unqualified(tokens, at) && !is_call(tokens, at)))
      own_functions_.emplace(text);
  }
}

void Rewriter::learn_directive(const TokenRun& words, bool is_library) {
  if (const std::string_view name = stacked_macro(words); !name.empty() && dialect_.nvcc_defaults)
    watch(name);
  const auto pastes_reserved = [&](const Token& word) {
    return !is_library && (word == "__" || reserved_pasters_.contains(word.text));
  };
  if (words[0] != "define") return;
  if (is_redirected(words[1].text)) own_functions_.emplace(words[1].text);
  const TokenRun body = words.from(macro_body(words));
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (pastes_reserved(body[at])) reserved_pasters_.emplace(words[1].text);
  }
  learn(body, is_library);
}

void Rewriter::rename(const TokenRun& tokens, Edits& edits) {
  for (std::size_t at = 0; dialect_.nvcc_defaults && at < tokens.size(); ++at) {
    if (!tokens.is_name(at) || !is_renamed(tokens[at].text)) continue;
    edits.insert_before(tokens[at].text, std::string(host_prefix));
  }
}

void Rewriter::rewrite_code(const TokenRun& tokens, const File& file, Edits& edits) {
  if (!dialect_.nvcc_defaults) return;
  if (!dialect_.is_edited) respell_aligned_heads(tokens, edits);
  if (dialect_.compiled_as < 20) respell_optional_commas(tokens, edits);
  respell_gnu_syntax(tokens, edits);
  respell_literals(tokens, edits);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    if (tokens[at].kind == Token::Kind::directive) respell_line_marker(tokens, at, edits);
    if (!tokens.is_name(at)) continue;
    if (const auto plain = plain_keyword(text); plain && !given_.contains(text))
      edits.replace(text, std::string(*plain));
    if (!file.is_library && is_redirected(text) && !own_functions_.contains(text) &&
        is_unqualified(tokens, at) && is_call(tokens, at))
      edits.replace(text, fmt::format("{}{}", call_prefix, text));
  }
}

/// A string is an error in an #if, but only if the preprocessor comes to evaluate that.
void Rewriter::refuse_tests(const TokenRun& words, Edits& edits) const {
  for (std::size_t at = 1; is_among(words[0].text, "if elif") && at < words.size(); ++at) {
    const std::string_view word = words[at].text;
    if (words[at - 1] == "defined" || words[at - 2] == "defined") continue;
    if (word == "__" || reserved_pasters_.contains(word)) {
      edits.insert_before(word, "\"## may make a macro of the host here: write its name out\" ");
    } else if (word == "__COUNTER__") {
      edits.insert_before(word, "\"NVRTC has no counter to test\" ");
    }
  }
}

void Rewriter::rewrite_directive(std::string_view text, const File& file, Edits& edits) {
  const std::vector<Token> parts = tokenise(text.substr(1), false);
  const TokenRun words(parts);
  Edits inner(text);
  const bool changes_macro = words[0] == "define" || words[0] == "undef";
  if (dialect_.nvcc_defaults && !file.is_library) refuse_tests(words, inner);
  if (changes_macro || contains(words[0].text, "if")) rename(words, inner);
  if (words[0] == "define") rewrite_code(words.from(macro_body(words)), file, inner);
  if (dialect_.nvcc_defaults) answer_feature_tests(words, inner);
  // The head of a macro may have names beyond ASCII too.
  if (dialect_.nvcc_defaults && (changes_macro || contains(words[0].text, "if")))
    respell_literals(words.upto(words[0] == "define" ? macro_body(words) : words.size()), inner);

  const std::string name = respell_words(changes_macro ? words[1].text : stacked_macro(words));
  if (stacks_.watches(name)) {
    const std::string step = changes_macro              ? stacks_.change(name, inner.apply())
                             : words[1] == "push_macro" ? MacroStacks::push(name)
                                                        : MacroStacks::pop(name);
    const auto lines = static_cast<std::size_t>(std::ranges::count(text, '\n'));
    edits.replace(text, step + std::string(lines, '\n'));
  } else if (inner.count() != 0) {
    edits.replace(text, inner.apply());
  }
}

void Rewriter::rewrite(File& file, const std::vector<Token>& tokens) {
  Edits edits(file.plain);
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::directive) rewrite_directive(token.text, file, edits);
  }
  rewrite_code(TokenRun(tokens), file, edits);
  rename(TokenRun(tokens), edits);
  file.after = edits.apply();
  file.known = knowledge();
}

std::string_view Rewriter::serve(const std::string& path, std::string_view text, bool is_library) {
  const auto [entry, added] = files_.try_emplace(path);
  File& file = entry->second;
  if (!added && file.before == text) return file.after;
  file = {.path = path, .before = std::string(text), .is_library = is_library};
  // First, so that the rest meets attributes in one form.
  file.plain = dialect_.nvcc_defaults ? with_plain_attributes(text) : file.before;
  const std::vector<Token> tokens = tokenise(file.plain);
  learn(TokenRun(tokens), is_library);
  rewrite(file, tokens);
  return file.after;
}

bool Rewriter::refresh() {
  bool changed = false;
  for (auto& [path, file] : files_) {
    if (file.known == knowledge()) continue;
    const std::string was = std::move(file.after);
    rewrite(file, tokenise(file.plain));
    changed = changed || was != file.after;
  }
  return changed;
}

std::string Rewriter::respell_words(std::string_view line) const {
  Edits edits(line);
  for (const Token& token : tokenise(line, false)) {
    if (is_renamed(token.text)) edits.insert_before(token.text, std::string(host_prefix));
    if (const auto plain = plain_keyword(token.text))
      edits.replace(token.text, std::string(*plain));
  }
  return edits.apply();
}

std::string Rewriter::with_own_names(std::string_view log) {
  std::string text(log);
  for (const std::string_view prefix : {host_prefix, call_prefix, renamed_namespace_prefix})
    text = replace_all(text, prefix, "");
  return replace_all(text, "__ck_alignas(", "(");
}

}  // namespace cukiln::detail
