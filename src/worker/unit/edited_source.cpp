#include "worker/unit/edited_source.hpp"

#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/dialect/host_macros.hpp"
#include "worker/dialect/rewriter.hpp"

namespace cukiln::detail {
namespace {

/// What the Rewriter's names and the preprocessor's lacks have left in the text.
void respell_traces(const Preprocessed& text, const Editing& editing, Draft& draft) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view literal = text[at].text;
    if (literal == "__VA_OPT__") draft.refuse(at, "NVRTC has __VA_OPT__ only with -std=c++20");
    if (text[at].kind != Token::Kind::literal || !contains(literal, "__") ||
        text[at - 2] == "__assertfail" || !text.is_for_nvcc(at))
      continue;
    if (contains(literal, "__COUNTER__is_not_in")) {
      draft.refuse(at, "NVRTC has no __COUNTER__: use __LINE__");
    } else if (std::string own = Rewriter::with_own_names(literal); own != literal) {
      draft.replace(at, std::move(own));
    } else if (find_host_macro(literal.substr(1, literal.size() - 2)) &&
               !editing.is_written(literal)) {
      draft.refuse(
          at, fmt::format("## has made {}, which is a macro under nvcc: write it out", literal));
    }
  }
  for (const auto& [before, words] : text.pragmas()) {
    if ((words.starts_with("push_macro") || words.starts_with("pop_macro")) &&
        before < text.size() && text.is_for_nvcc(before))
      draft.refuse(before, fmt::format("_Pragma cannot do {} here: use #pragma", words));
  }
}

/// Some of the standard's types are libcu++'s own here. That can only show in a program that has
/// both spellings of one, and tells types apart by it.
void refuse_twins(const Outline& outline, Draft& draft) {
  constexpr std::string_view twins =
      "optional variant span monostate byte ratio reference_wrapper integral_constant "
      "bool_constant "
      "true_type false_type integer_sequence index_sequence plus minus multiplies less greater "
      "equal_to";
  const Preprocessed& text = outline.text();
  std::map<std::string_view, std::array<std::vector<std::size_t>, 2>> uses;
  for (std::size_t at = 2; at < text.size(); ++at) {
    if (text[at - 2] == "std" && text.is_name(at) && is_among(text[at].text, twins) &&
        text.origin_of(at) == Origin::user)
      uses[text[at].text][text[at - 4] == "cuda" ? 1 : 0].push_back(at);
  }
  const auto tells_apart = [&](std::size_t at) {
    for (std::size_t i = at; i + 32 > at && i > 0 && !contains(";{}", text[i].text); --i) {
      if (text[i].text.starts_with("is_same") || text[i] == "same_as") return true;
    }
    if (outline.around(at) == none) return false;
    const Declaration& one = outline[outline.around(at)];
    const auto overloads = [&](const Declaration& other) {
      return &other != &one && other.has(trait::is_template) &&
             text[other.name()] == text[one.name()].text;
    };
    return one.has(trait::specialisation)
               ? one.arguments < at && at < outline.grammar().past_arguments(one.arguments)
               : one.parameters < at && at < text.after(one.parameters) &&
                     text.origin_of(at) == Origin::user &&
                     std::ranges::any_of(outline.all(), overloads);
  };
  for (const auto& [name, places] : uses) {
    for (std::size_t side = 0; side < 2 && !places[0].empty() && !places[1].empty(); ++side) {
      if (const auto at = std::ranges::find_if(places[side], tells_apart); at != places[side].end())
        draft.refuse(*at, fmt::format("std::{0} and cuda::std::{0} are one type here, and two "
                                      "under nvcc: use only one of them",
                                      name));
    }
  }
}

Draft respelled(const Outline& outline, const Editing& editing, const Corrections& corrections) {
  Draft draft(outline.text());
  if (editing.standard != 0) {
    respell_traces(outline.text(), editing, draft);
    refuse_twins(outline, draft);
    respell_classes(outline, corrections, draft);
    if (editing.standard < 20) respell_designators(outline, draft);
    respell_expressions(outline, corrections, draft);
  }
  if (editing.keeps_statics) keep_statics(outline, draft);
  if (!editing.own_tag.empty()) tag_own_symbols(outline, editing.own_tag, draft);
  return draft;
}

}  // namespace

bool needs_editing(const Outline& outline, const Editing& editing) {
  return outline.text().is_paired() && respelled(outline, editing, {}).is_changed();
}

EditedSource::EditedSource(std::unique_ptr<Outline> outline, std::string log, Editing editing)
    : outline_(std::move(outline)),
      preprocessor_log_(std::move(log)),
      editing_(std::move(editing)) {
  if (editing_.purpose) skipper_.emplace(*outline_, *editing_.purpose);
}

const Rendering& EditedSource::rendering() {
  if (rendering_) return *rendering_;
  Draft draft = respelled(*outline_, editing_, corrections_);
  if (skipper_) skipper_->apply(draft);
  if (editing_.caller) editing_.caller->edit(*outline_, draft);
  lines_.clear();
  return rendering_.emplace(draft.render());
}

std::map<std::string, std::string> EditedSource::users_texts() {
  std::map<std::string, std::vector<std::string_view>> lines;
  for (const Preprocessed::Line& line : outline_->text().lines()) {
    if (line.file->origin == Origin::user) lines[line.file->path];
  }
  for (const Rendering::Line& line : rendering().lines) {
    const auto file = lines.find(line.from->file->path);
    if (file == lines.end()) continue;
    // A file may be included twice.
    file->second.resize(std::max(file->second.size(), line.from->number - 1));
    file->second.push_back(rendering_->text_of(line));
  }
  std::map<std::string, std::string> texts;
  for (const auto& [path, kept] : lines) texts[path] = join(kept, "\n") + '\n';
  return texts;
}

std::string EditedSource::preamble() const {
  std::string text(editing_.standard != 0 ? respelling_preamble() : "");
  if (skipper_) text += skipper_preamble();
  // NVRTC 12 puts its process's number into the private symbols of a file that has no public one.
  if (!editing_.own_tag.empty())
    text += fmt::format("extern \"C\" __device__ void {}() {{}}\n", editing_.own_tag);
  // The compiler reads its built-in header again, whose macros must not reach the text twice.
  std::set<std::string_view> names;
  for (const auto& [offset, at] : rendering_.value().tokens) {
    const std::string_view name = outline_->text()[at].text;
    if (is_among(name, "NULL assert va_start va_end va_arg va_copy") || name.starts_with("cuda"))
      names.insert(name);
  }
  for (const std::string_view name : names) text += fmt::format("#undef {}\n", name);
  // The probes ask for it.
  const auto is_view = [&](const Declaration& one) {
    return one.kind == Kind::record && outline_->text()[one.tag] == "View" &&
           outline_->scope_of(one) == "cukiln::" &&
           (!skipper_ || skipper_->fate_of(one) == Fate::whole);
  };
  if (std::ranges::any_of(outline_->all(), is_view)) text += "#define CUKILN_DEVICE_VIEW_HPP\n";
  return text;
}

std::string EditedSource::refusals() {
  std::string log;
  for (const auto& [at, reason] : rendering().refusals)
    log += fmt::format("{}: error: {}\n", outline_->text().place_of(at), reason);
  return log;
}

void EditedSource::place(PlacedEntry& placed) const {
  const Rendering& made = rendering_.value();
  const std::vector<Place> places = places_of(placed.entry);
  const std::string_view shown = shown_line(placed.entry);
  // The compiler indents the line that it shows.
  constexpr std::size_t indent = 2;
  for (auto [at, end] = lines_.equal_range({places[0].file, places[0].line}); at != end; ++at) {
    const bool is_shown = shown.size() >= indent && trim(shown) == trim(made.text_of(*at->second));
    if (placed.inner == none || is_shown)
      placed.inner = made.token_at(*at->second, is_shown ? shown_column(placed.entry) - indent : 0);
    if (is_shown) break;
  }
  for (const auto& [token, reason] : made.refusals) {
    if (reason == placed.entry.diagnostic.text && placed.inner != none &&
        &outline_->text().line_of(token) == &outline_->text().line_of(placed.inner))
      placed.inner = token;
  }
  if (places.size() == 1 || !contains(placed.entry.lines, "detected during")) {
    placed.token = placed.inner;
  } else if (const auto outer = lines_.find({places.back().file, places.back().line});
             outer != lines_.end()) {
    placed.token = made.token_at(*outer->second, none);
  }
}

/// With the line as the user wrote it, where macros or edits have changed that.
std::string EditedSource::quoted(const PlacedEntry& placed, const LineOf& line_of) const {
  const auto& [said, lines] = placed.entry;
  const std::string_view shown = shown_line(placed.entry);
  const std::string_view written =
      placed.inner == none ? "" : line_of(said.file, static_cast<std::size_t>(said.line));
  if (trim(written).empty() || trim(written) == trim(shown)) return std::string(lines) + '\n';
  const std::vector<Token> words = tokenise(written, false);
  auto word = std::ranges::find(words, outline_->text()[placed.inner].text, &Token::text);
  if (word == words.end()) word = words.begin();
  std::string caret(written.data(), word == words.end() ? written.data() : word->text.data());
  std::ranges::replace_if(
      caret, [](char c) { return c != '\t'; }, ' ');
  const std::string_view before =
      shown.empty() ? lines : std::string_view(lines.data(), shown.data() - 1);
  const std::size_t after =
      shown.empty() ? lines.size() : lines.find('^', before.size() + shown.size() + 1) + 1;
  return fmt::format("{}\n  {}\n  {}^{}\n", before, written, caret, lines.substr(after));
}

std::string EditedSource::take_log(std::string log, const LineOf& line_of) {
  log_ = std::move(log);
  errors_.clear();
  std::vector<LogEntry> entries = parse_log(log_);
  if (entries.empty()) return preprocessor_log_ + log_;
  if (lines_.empty()) {
    for (const Rendering::Line& line : rendering().lines)
      lines_.emplace(
          std::pair<std::string_view, std::size_t>(line.from->file->path, line.from->number),
          &line);
  }
  std::string shown = preprocessor_log_;
  std::set<std::string> causes;
  for (LogEntry& entry : entries) {
    PlacedEntry placed{std::move(entry)};
    place(placed);
    const Diagnostic& said = placed.entry.diagnostic;
    const bool skips = skipper_ && placed.inner != none;
    if (said.severity != Severity::error && skips &&
        (is_about(said.text, Topic::unused_function) || skipper_->is_noise(placed.inner)))
      continue;
    if (said.severity == Severity::error && skips) {
      if (std::string cause = skipper_->cause_of(placed.inner); causes.insert(cause).second)
        shown += cause;
    }
    shown += quoted(placed, line_of);
    // That one is given some place in the source, which has nothing to do with it.
    if (said.severity == Severity::error && !is_about(said.text, Topic::name_expression))
      errors_.push_back(std::move(placed));
  }
  return shown;
}

bool EditedSource::correct() {
  const Corrections before = corrections_;
  const Preprocessed& text = outline_->text();
  for (const auto& [entry, token, inner] : errors_) {
    const std::string& said = entry.diagnostic.text;
    if (inner == none || !text.is_for_nvcc(inner)) continue;
    if (is_about(said, Topic::idle_restrict)) {
      std::size_t at = inner;
      while (at < inner + 16 && !text[at].text.starts_with("__restrict")) ++at;
      if (at != inner + 16) corrections_.idle_restricts.insert(at);
    }
    if (is_about(said, Topic::marked_lambda)) corrections_.refuses_marked_lambdas = true;
    if (is_about(said, Topic::static_overload)) corrections_.static_overloads.insert(inner);
    if (is_about(said, Topic::nvrtc_pow) && text[inner] == "pow")
      corrections_.pow_calls.insert(inner);
    // In a template it may be right for other instances, and so stays an error.
    if (is_about(said, Topic::alignment_too_low) && token == inner)
      corrections_.low_alignments.insert(inner);
  }
  if (corrections_ != before) rendering_.reset();
  return !rendering_;
}

bool EditedSource::mend() {
  if (skipper_ && skipper_->mend(errors_)) rendering_.reset();
  return !rendering_;
}

}  // namespace cukiln::detail
