#include "worker/dialect/translator.hpp"

#include "model/call.hpp"
#include "model/type_name.hpp"
#include "worker/dialect/host_macros.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view asking_folder = "/__cukiln__/asking/";
constexpr std::string_view standard_flag = "--std=c++";

std::optional<NameSet> words_of(const Job& job, std::string_view source) {
  std::vector<std::string_view> texts{source, job.expression()};
  texts.insert(texts.end(), job.instances().begin(), job.instances().end());
  texts.insert(texts.end(), job.settings.flags.begin(), job.settings.flags.end());
  NameSet words;
  for (const std::string_view text : texts) {
    for (const std::string_view sign : {"include", "##", "%:", "\\\n", "\\\r", "_macro"}) {
      if (contains(text, sign)) return std::nullopt;
    }
    for (const Token& token : tokenise(text, false)) words.emplace(token.text);
  }
  return words;
}

/// A name before '/' or '.' is part of a header's.
std::string with_namespaces_renamed(std::string_view text, const NameSet& names) {
  const std::vector<Token> all = tokenise(text, false);
  const TokenRun tokens(all);
  Edits edits(text);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (names.contains(tokens[at].text) && tokens[at + 1] != "/" && tokens[at + 1] != ".")
      edits.insert_before(tokens[at].text, std::string(renamed_namespace_prefix));
  }
  return edits.apply();
}

/// With each `#include <FOLDER/...>` led through a file that shows whether its line is reached.
std::string with_includes_shown(std::string_view text, const NameSet& folders) {
  Edits edits(text);
  for (const Token& token : tokenise(text)) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> all = tokenise(token.text.substr(1), false);
    const TokenRun words(all);
    const std::size_t end = words.closer(1);
    if (words[0] != "include" || words[1] != "<" || !folders.contains(words[2].text) ||
        words[3] != "/" || end == words.size())
      continue;
    edits.replace(words[1].text, fmt::format("\"{}", asking_folder));
    edits.replace(words[end].text, "\"");
  }
  return edits.apply();
}

}  // namespace

Translator::Translator(const Job& job, std::string_view source)
    : job_(job), mentioned_(words_of(job, source)) {
  for (const std::string& flag : job.settings.flags) {
    if (flag.starts_with(standard_flag))
      dialect_.standard = static_cast<int>(leading_number(flag.substr(standard_flag.size())));
  }
  dialect_.nvcc_defaults = job.settings.has(&CompileOptions::nvcc_defaults);
  dialect_.compiled_as = dialect_.standard;
  dialect_.is_edited =
      job.settings.has(&CompileOptions::skip_host_code) || is_call(job.expression());
  for (const std::string& macro : job.settings.macros) {
    flags_.push_back("-D" + macro);
    if (macro.starts_with("__OPTIMIZE__=")) flags_.emplace_back("-U__NO_INLINE__");
  }
  flags_.insert(flags_.end(), job.settings.flags.begin(), job.settings.flags.end());
  rewriter_.emplace(dialect_, flags_);
}

void Translator::use(Dialect dialect) {
  dialect_ = std::move(dialect);
  rewriter_.emplace(dialect_, flags_);
  mentioned_.reset();
  files_.clear();
  asked_for_.clear();
  unchanged_ = false;
}

bool Translator::refresh() {
  const bool changed = rewriter_->refresh();
  unchanged_ = unchanged_ && !changed;
  return changed;
}

std::vector<std::string> Translator::flags() const {
  std::vector<std::string> flags = prelude_flags(dialect_);
  if (dialect_.nvcc_defaults) {
    // The last is narrowing within braces, of which g++ only warns.
    flags.insert(flags.end(),
                 {"--device-as-default-execution-space", "--device-int128", "--diag-warn=2361"});
  }
  if (dialect_.marked_lambdas) flags.emplace_back("-Xcudafe=--extended-lambda");
  for (const std::string& flag : flags_) {
    const auto value = flag.find('=');
    if (flag.starts_with(standard_flag)) {
      flags.push_back(fmt::format("{}{}", standard_flag, dialect_.compiled_as));
    } else if (flag.starts_with("-D") && value != std::string::npos) {
      flags.push_back(flag.substr(0, value) + respell(flag.substr(value)));
    } else if (flag != "--disable-warnings") {  // some of them tell of a difference from nvcc
      flags.push_back(flag);
    }
  }
  return flags;
}

std::string_view Translator::serve(const std::string& path, std::string_view text,
                                   bool is_library) {
  text = rewriter_->serve(path, text, is_library);
  return dialect_.renamed.empty() ? text : keep(path, with_includes_shown(text, dialect_.renamed));
}

std::string_view Translator::serve_toolkit(const std::string& path, std::string_view name,
                                           std::string_view text) {
  if (dialect_.renamed.empty()) return text;
  std::string renamed = with_namespaces_renamed(text, dialect_.renamed);
  const bool is_libcudacxx = name.starts_with("/cuda/") || name.starts_with("/nv/");
  return keep(path, is_libcudacxx ? std::move(renamed) : with_includes_shown(renamed, {"cuda"}));
}

/// The compiler may still be reading the text that it had, so an equal one does not replace that.
std::string_view Translator::keep(const std::string& path, std::string text) {
  std::optional<std::string>& kept = files_[path];
  if (text != kept) kept = std::move(text);
  return *kept;
}

std::map<std::string_view, std::string_view> Translator::stand_ins() const {
  std::map<std::string_view, std::string_view> texts;
  for (const auto& [path, text] : files_) {
    if (text && is_stored_text(path)) texts.emplace(path, *text);
  }
  return texts;
}

std::optional<std::string_view> Translator::virtual_file(std::string_view path) {
  if (path.starts_with(macro_stack_folder)) {
    // A step is made anew as more of the macro's definitions come to be known, and is soon closed.
    std::optional<std::string>& text = files_[std::string(path)];
    if (std::string now = rewriter_->stacks().file(path); now != text) text = std::move(now);
    return text->empty() ? std::nullopt : std::optional<std::string_view>(*text);
  }
  if (path.starts_with(asking_folder)) {
    const std::string& name = *asked_for_.emplace(path.substr(asking_folder.size())).first;
    return keep(std::string(path), fmt::format("#include <{}>\n", name));
  }
  if (!path.starts_with(header_folder) || path == header_folder) return std::nullopt;
  const auto [entry, added] = files_.try_emplace(std::string(path));
  if (added) {
    const std::string_view name = path.substr(header_folder.size() + 1);
    entry->second = stand_in(name, dialect_, *rewriter_, mentioned_ ? &*mentioned_ : nullptr);
    if (!entry->second && job_.settings.has(&CompileOptions::skip_host_code))
      entry->second = system_header(name);
    if (entry->second && !dialect_.renamed.empty())
      entry->second = with_namespaces_renamed(*entry->second, dialect_.renamed);
  }
  return entry->second;
}

std::string Translator::warnings() const {
  std::string log;
  if (!dialect_.nvcc_defaults) return log;
  const auto& given = rewriter_->given();
  const auto is_listed = [](const auto& entry) {
    return !entry.first.starts_with('_') && find_host_macro(entry.first);
  };
  if (std::ranges::none_of(given, is_listed)) return log;
  for (const MacroGroup& group : host_macros(dialect_.standard, unasked_macros)) {
    for (const auto& [name, rest] : group.macros) {
      const auto own = given.find(name);
      if (own == given.end() || !is_listed(*own) || own->second.ends_with(rest)) continue;
      log += fmt::format(
          "warning: the options set {0}, but under nvcc the C library's {0} replaces it\n", name);
    }
  }
  return log;
}

}  // namespace cukiln::detail
