// What a Skipper tells the user: its refusals, its notes, and which diagnostics matter.

#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/host_code/remedy.hpp"
#include "worker/host_code/skipper.hpp"

#include <algorithm>

namespace cukiln::detail {

/// A call of a function that is gone would take another of its overloads in silence.
void Skipper::check_overloads(const SplitFile& file) const {
  for (std::size_t i = 0; !file.is_library && i < file.declarations.size(); ++i) {
    const Declaration& one = file.declarations[i];
    if (one.kind != Kind::function || !any_named(file, one, reach_.named)) continue;
    const std::size_t offset = file.layout.offset(one.begin);
    // The name may have come into use with a file that was read after the function went.
    const auto remedy = remedies_.find({file.path, offset});
    const bool went_early = is_constexpr_helper(one) && remedy != remedies_.end() &&
                            remedy->second == Fate::dropped && !is_within(file.emptied, one.begin);
    if (went_early || (std::ranges::count(file.lost_overloads, i) != 0 &&
                       any_named(file, one, reach_.inspected))) {
      throw CompileError(
          "host code cannot be skipped:",
          fmt::format("{}: error: device code may mean this {}, which needs a host compiler\n{}",
                      place(file, offset), file.layout.items[one.names.back()].text, notes("")));
    }
  }
}

void Skipper::check_result() const {
  if (const auto lost = name_lost_to_using(files_, macros_, host_namespaces_, reach_)) {
    throw CompileError("host code cannot be skipped:",
                       fmt::format("{}: error: device code may mean {}\n{}",
                                   place(*lost->file, lost->offset), lost->name, notes("")));
  }
  std::ranges::for_each(files_, std::bind_front(&Skipper::check_overloads, this));
  for (const auto& [header, left_out] : libraries_.left_out()) {
    for (const std::string& path : left_out.files) {
      if (origin_(path) != Origin::installed || (path != header && libraries_.is_open(path)))
        continue;
      const SplitFile file(path, libraries_.headers().at(path).text, macros_);
      for (const Declaration& one : file.declarations) {
        if (!one.has(trait::device) || one.parent != Declaration::none || one.names.empty())
          continue;
        const std::string_view name = file.layout.items[one.names.back()].text;
        if (one.scope != 0 || !reach_.live.contains(name)) continue;
        throw CompileError(
            "host code cannot be skipped:",
            fmt::format("{}: error: device code may mean this {}, but {} needs a host compiler: {}",
                        place(file, file.layout.offset(one.begin)), name, header, left_out.reason));
      }
    }
  }
}

std::string Skipper::place(const SplitFile& file, std::size_t offset) {
  return fmt::format("{}({})", file.path,
                     1 + std::ranges::count(file.layout.text.substr(0, offset), '\n'));
}

bool Skipper::is_skipped(const Diagnostic& said) const {
  const auto line = locate(said.file, static_cast<std::size_t>(said.line));
  if (!line) return false;
  const std::size_t length = line->end - line->begin;
  return texts_.at(said.file).compare(line->begin, length, files_[line->file].layout.text,
                                      line->begin, length) != 0;
}

bool Skipper::is_noise(const Diagnostic& said) const {
  const auto line = locate(said.file, static_cast<std::size_t>(said.line));
  if (!line || said.severity == Severity::error || is_about(said.text, Topic::warning_directive))
    return false;
  if (is_about(said.text, Topic::unused_function)) return true;
  const SplitFile& file = files_[line->file];
  return std::ranges::none_of(declarations_on(*line), [&](std::size_t index) {
    const Declaration& one = file.declarations[index];
    return one.kind != Declaration::Kind::record && one.has(trait::device);
  });
}

std::string Skipper::host_function(std::string_view name) const {
  for (const SplitFile& file : files_) {
    for (std::size_t i = 0; !file.fragment && i < file.declarations.size(); ++i) {
      const Declaration& one = file.declarations[i];
      if (one.kind != Declaration::Kind::record && one.body != one.end &&
          file.fates[i] != Fate::kept && any_named(file, one, {name}))
        return place(file, file.layout.offset(one.begin));
    }
  }
  return {};
}

std::string Skipper::notes(std::string_view log) const {
  Reach::Names quoted;
  for (const LogEntry& entry : errors_in(log)) {
    for (const Token& token :
         tokenise(entry.lines.substr(std::min(entry.lines.find('\n'), entry.lines.size())), false))
      quoted.insert(token.text);
  }
  std::string notes;
  for (const SplitFile& file : files_) {
    for (std::size_t i = 0; !file.fragment && i < file.declarations.size(); ++i) {
      const Declaration& one = file.declarations[i];
      if (file.fates[i] == Fate::hidden && one.kind != Kind::name && any_named(file, one, quoted)) {
        notes += place(file, file.layout.offset(one.begin)) +
                 ": note: this is a host variable, which device code cannot use\n";
      }
    }
    if (!file.layout.lost || file.fragment) continue;
    notes += fmt::format(
        "{}: note: no host code is skipped in this file, as its brackets cannot be "
        "paired from here\n",
        place(file, file.layout.offset(*file.layout.lost)));
  }
  for (const auto& [header, left_out] : libraries_.left_out()) {
    notes += fmt::format("note: {} was left out, as it needs a host compiler: {}\n", header,
                         left_out.reason);
  }
  for (const auto& [name, reason] : host_namespaces_) {
    notes += fmt::format("note: the namespace {} was left out, as it needs a host compiler: {}\n",
                         name, reason);
  }
  return notes;
}

}  // namespace cukiln::detail
