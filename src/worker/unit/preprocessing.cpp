// How a Unit comes by its preprocessed text, and by the outline of that.

#include "model/diagnostics.hpp"
#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/compiler/preprocessor.hpp"
#include "worker/respell/lambdas.hpp"
#include "worker/unit/unit.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// The host has refused any lambda that cannot be lifted.
std::unique_ptr<Outline> with_closures(std::unique_ptr<Outline> outline,
                                       const Preprocessed::OriginOf& origin_of) {
  const Preprocessed& text = outline->text();
  Draft draft(text);
  if (!lift_lambdas(*outline, draft)) return outline;
  std::string whole =
      fmt::format("#line 1 \"{}\"\n{}{}", built_in_file, text.built_in(), draft.render().text);
  for (const auto& [line, expression] : text.expressions())
    whole += fmt::format("#line {} \"{}\"\n{}\n", line, expression_file, expression);
  return std::make_unique<Outline>(whole, origin_of);
}

}  // namespace

bool Unit::leave_out_library(const LogEntry& error) {
  const std::vector<std::string> failed = std::exchange(failed_headers_, {});
  if (!skips_host_code() || failed.empty() || !is_library(failed.front()) ||
      origin_of(error.diagnostic.file) == Origin::user)
    return false;
  LeftOutHeaders::Texts texts;
  for (const std::string& path : failed) {
    if (is_library(path) && tracked_.files().contains(path))
      texts.push_back(tracked_.files().at(path).text);
  }
  const Diagnostic& said = error.diagnostic;
  return left_out_.leave_out(failed.front(),
                             fmt::format("{}({}): {}", said.file, said.line, said.text), texts,
                             user_texts(Libraries::left_out));
}

std::optional<NvrtcOutput> Unit::preprocess() {
  while (translator_.dialect().is_edited && !edited_) {
    std::string text(translate(path_, source_));
    if (caller_) text += translator_.respell(caller_->ending());
    text += fmt::format("\n\n#line 1 \"{}\"\n", expression_file);
    for (const std::string& expression : expressions())
      text += translator_.respell(replace_all(expression, "\n", " ")) + '\n';
    std::vector<std::string> opened;
    tracked_.listen([&](const std::string& path, std::string_view read) {
      if (!read.empty()) opened.push_back(path);
    });
    std::vector<std::string> all = flags();
    // The first error is then the place to which the text has come.
    all.insert(all.end(), {preprocess_flag, "-Xcudafe=--error_limit=1"});
    make_slots_ = nullptr;
    NvrtcOutput output = run(text, all, {});
    tracked_.listen({});
    if (translator_.refresh()) continue;
    auto outline = std::make_unique<Outline>(captured(), std::bind_front(&Unit::origin_of, this));
    failed_headers_.clear();
    if (!errors_in(output.log).empty()) {
      if (const Preprocessed::File* top = outline->text().open_library()) {
        const std::string first = std::filesystem::path(top->path).lexically_normal();
        failed_headers_.assign(std::ranges::find(opened, first), opened.end());
        failed_headers_.insert(failed_headers_.begin(), top->path);
      }
      return output;
    }
    if (outline->text().size() == 0 && !contains(captured_text(), "#line")) throw_unsupported();
    if (std::ranges::any_of(job_.instances(),
                            [](auto& one) { return contains(one, closure_prefix); }))
      outline = with_closures(std::move(outline), std::bind_front(&Unit::origin_of, this));
    Editing wanted = editing();
    if (skips_host_code() || caller_) {
      Purpose& purpose = wanted.purpose.emplace(Purpose{.makes_image = job_.expression().empty(),
                                                        .entry = call_entry,
                                                        .is_relocatable = job_.settings.relocatable,
                                                        .has_no_host_code = !skips_host_code()});
      for (const auto& line : outline->text().expressions())
        purpose.expressions.push_back(line.second);
    }
    std::string warnings;
    for (const LogEntry& entry : parse_log(output.log)) warnings.append(entry.lines) += '\n';
    edited_ = std::make_unique<EditedSource>(std::move(outline), warnings, std::move(wanted));
  }
  return std::nullopt;
}

std::string Unit::captured() const {
  std::vector<std::string_view> paths{path_};
  for (const auto& file : tracked_.files()) paths.push_back(file.first);
  for (const auto& file : memory_files_) paths.push_back(file.first);
  return with_whole_paths(captured_text(), paths);
}

std::string Unit::preprocessed() const {
  const std::string whole = captured();
  const std::string_view text = whole;
  // With a precompiled header the compiler starts twice on the main file, and shows only the rest.
  const auto restart = text.find(text.substr(0, text.find('\n') + 1), 1);
  const bool is_rest = !precompiled_.empty() && !contains(text.substr(0, 8192), built_in_file);
  return is_rest
             ? std::string(precompiled_text_).append(text.substr(std::min(restart, text.size())))
             : std::string(text);
}

const Outline& Unit::outline() {
  if (edited_) return edited_->outline();
  if (!outline_) {
    outline_.emplace(preprocessed(), std::bind_front(&Unit::origin_of, this),
                     Preprocessed::Extent::without_toolkit);
  }
  return *outline_;
}

}  // namespace cukiln::detail
