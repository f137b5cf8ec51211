#include "worker/source/draft.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

enum class PragmaReach { nothing, next_token, rest };

PragmaReach reach_of(std::string_view words) {
  const auto starts = [&](auto... start) { return (words.starts_with(start) || ...); };
  // These are the preprocessor's.
  if (starts("once", "nv_hdrstop", "hdrstop", "GCC system_header", "clang system_header"))
    return PragmaReach::nothing;
  return starts("pack", "nv_diag", "diag_", "GCC diag", "GCC vis", "GCC push", "GCC pop",
                "GCC target", "GCC optimize", "push", "pop")
             ? PragmaReach::rest
             : PragmaReach::next_token;
}

std::string as_literal(std::string_view path) {
  return '"' +
         replace_all(replace_all(replace_all(path, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n") + '"';
}

class Writer {
public:
  explicit Writer(const Preprocessed& text) : text_(text) {}

  void pragma(const Preprocessed::Pragma& one, const Preprocessed::Line& near) {
    go_to(near, true);
    made_.text.append("#pragma ").append(one.words);
    last_ = nullptr;
  }

  void token(std::size_t at, const Preprocessed::Line& line, std::string_view spelling) {
    const char* const start = text_[at].text.data();
    const char* gap = start;
    const bool starts_line = go_to(line, false);
    if (starts_line) made_.lines.push_back({&line, made_.text.size()});
    // Tokens that were joined stay so, and a line that is whole keeps its columns.
    if (starts_line ? at == line.begin : at == previous_ + 1) {
      const char* const limit = at == 0 ? start : text_[at - 1].text.end();
      while (gap != limit && (gap[-1] == ' ' || gap[-1] == '\t')) --gap;
    }
    const bool was_parted = at == 0 || !text_.run().is_joined(at - 1) || at != previous_ + 1;
    made_.text.append(gap, start).append(gap == start && was_parted && !starts_line ? " " : "");
    made_.tokens.emplace_back(made_.text.size(), at);
    made_.text += spelling;
    previous_ = at;
  }

  Rendering finish() {
    made_.text += '\n';
    return std::move(made_);
  }

private:
  /// Returns whether it had to start a line.
  bool go_to(const Preprocessed::Line& line, bool needs_new) {
    constexpr std::size_t most_blank_lines = 8;
    if (&line == last_ && !needs_new) return false;
    const bool is_near = last_ && last_->file == line.file && line.number > last_->number &&
                         line.number - last_->number <= most_blank_lines;
    if (is_near) {
      made_.text.append(line.number - last_->number, '\n');
    } else if (text_.is_from_host()) {
      made_.text += fmt::format("\n# {} {}\n", line.number, line.file->quoted);
    } else {
      made_.text += fmt::format("\n#line {} {}\n", std::max<std::size_t>(line.number, 1),
                                as_literal(line.file->path));
    }
    last_ = &line;
    return true;
  }

  const Preprocessed& text_;
  Rendering made_;
  const Preprocessed::Line* last_ = nullptr;
  std::size_t previous_ = none;
};

}  // namespace

std::string_view Rendering::text_of(const Line& line) const {
  return std::string_view(text).substr(line.offset, text.find('\n', line.offset) - line.offset);
}

std::size_t Rendering::token_at(const Line& line, std::size_t column) const {
  const auto first = std::ranges::lower_bound(tokens, std::pair(line.offset, std::size_t{0}));
  const std::size_t offset = line.offset + std::min(column, text_of(line).size());
  const auto after = std::upper_bound(first, tokens.end(), std::pair(offset, none));
  return (after == first ? first : after - 1)->second;
}

void Draft::drop(std::size_t begin, std::size_t end) {
  if (begin >= end) return;
  const auto at = [&](std::size_t i) { return dropped_.begin() + static_cast<std::ptrdiff_t>(i); };
  std::fill(at(begin), at(end), true);
  changes_.erase(changes_.lower_bound(begin), changes_.lower_bound(end));
  has_dropped_ = true;
}

std::string Draft::take(std::size_t begin, std::size_t end) {
  drop(begin, end);
  return text_->run(begin, end).spelling();
}

Rendering Draft::render() const {
  const Preprocessed& text = *text_;
  Writer writer(text);
  std::map<std::size_t, std::string> refusals;
  auto change = changes_.begin();
  auto pragma = text.pragmas().begin();
  auto line = text.lines().begin();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (line + 1 != text.lines().end() && line[1].begin == at) ++line;
    for (; pragma != text.pragmas().end() && pragma->before == at; ++pragma) {
      const PragmaReach reach = reach_of(pragma->words);
      if (reach == PragmaReach::rest || (reach == PragmaReach::next_token && !dropped_[at]))
        writer.pragma(*pragma, *line);
    }
    const std::string_view own = dropped_[at] ? "" : text[at].text;
    if (change == changes_.end() || change->first != at) {
      if (!dropped_[at]) writer.token(at, *line, own);
      continue;
    }
    const Change& made = change++->second;
    writer.token(at, *line, made.before + made.spelling.value_or(std::string(own)) + made.after);
    if (!made.refusal.empty()) refusals.emplace(at, made.refusal);
  }
  Rendering rendering = writer.finish();
  rendering.refusals = std::move(refusals);
  return rendering;
}

}  // namespace cukiln::detail
