#include "worker/unit/memo.hpp"

#include "support/archive.hpp"
#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/source/edits.hpp"

namespace cukiln::detail {
namespace {

struct KeptOutput {
  NvrtcOutput output{};
  /// The number that each line of the rendering had, if the log may name one.
  std::vector<std::uint64_t> numbers{};

  static auto fields(auto& s) { return std::tie(s.output, s.numbers); }
};

std::string without_line_numbers(const Rendering& rendering) {
  std::string text;
  for (const std::string_view line : split(rendering.text, '\n')) {
    if (!line.empty() && !line.starts_with("#line ")) text.append(line) += '\n';
  }
  const Preprocessed::File* file = nullptr;
  for (std::size_t i = 0; i < rendering.lines.size(); ++i) {
    if (std::exchange(file, rendering.lines[i].from->file) != rendering.lines[i].from->file)
      text += fmt::format("{} {}\n", i, file->quoted);
  }
  return text;
}

/// The log, with the numbers that its lines have now.
std::string moved_log(const KeptOutput& kept, const Rendering& rendering) {
  std::map<std::pair<std::string_view, std::size_t>, std::size_t> now;
  for (std::size_t i = 0; i < kept.numbers.size(); ++i) {
    const Preprocessed::Line& line = *rendering.lines.at(i).from;
    now[{line.file->path, kept.numbers[i]}] = line.number;
  }
  Edits edits(kept.output.log);
  const auto move = [&](std::string_view file, std::string_view rest) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const auto found = now.find({file, leading_number(digits)});
    if (found != now.end()) edits.replace(digits, std::to_string(found->second));
  };
  for (const LogEntry& entry : parse_log(kept.output.log)) {
    const std::string& own = entry.diagnostic.file;
    if (!own.empty()) move(own, entry.lines.substr(own.size() + 1));
    constexpr std::string_view marker = "at line ";
    for (std::string_view line : split(entry.lines, '\n')) {
      if (line.data() == shown_line(entry).data() || !contains(line, marker)) continue;
      line.remove_prefix(line.rfind(marker) + marker.size());
      std::string_view file = contains(line, " of ") ? line.substr(line.find(" of ") + 4) : own;
      if (file.ends_with(')')) file.remove_suffix(1);
      move(file, line);
    }
  }
  return edits.apply();
}

/// A lack of memory, for one, says nothing about the source.
bool is_lasting(const NvrtcOutput& output) {
  const std::vector<LogEntry> errors = errors_in(output.log);
  const auto is_in_source = [](const LogEntry& error) {
    return !is_fatal(error) && !error.diagnostic.file.empty();
  };
  return output.ok || (!errors.empty() && std::ranges::all_of(errors, is_in_source));
}

}  // namespace

NvrtcOutput Memo::run(const Hash& setting, const Rendering& rendering, bool has_lines,
                      const std::function<NvrtcOutput()>& compile) {
  has_lines = has_lines || contains(rendering.text, "__builtin_LINE") ||
              contains(rendering.text, "__builtin_source_location");
  const Hash key = hash_of(setting, has_lines ? rendering.text : without_line_numbers(rendering));
  if (const std::string bytes = recall_(key); !bytes.empty()) {
    auto kept = decode<KeptOutput>(bytes);
    kept.output.log = moved_log(kept, rendering);
    return std::move(kept.output);
  }
  KeptOutput made{compile()};
  for (std::size_t i = 0; !made.output.log.empty() && i < rendering.lines.size(); ++i)
    made.numbers.push_back(rendering.lines[i].from->number);
  if (is_lasting(made.output)) news_.push_back({key, encode(made)});
  return std::move(made.output);
}

}  // namespace cukiln::detail
