#include "model/diagnostics.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <optional>

namespace cukiln {
namespace detail {
namespace {

/// `label` is such as "error", "warning #177-D", "catastrophic error" or "ptxas fatal".
std::optional<Severity> severity_of(std::string_view label) {
  for (const std::string_view word : split(label, ' ')) {
    if (word == "error" || word == "fatal" || word == "ERROR") return Severity::error;
    if (word == "warning" || word == "Warning") return Severity::warning;
    if (word == "note" || word == "remark" || word == "info") return Severity::note;
  }
  return std::nullopt;
}

std::optional<Diagnostic> parse_labelled(std::string_view text) {
  const auto colon = text.find(':');
  const auto severity =
      colon == std::string_view::npos ? std::nullopt : severity_of(text.substr(0, colon));
  if (!severity) return std::nullopt;
  return Diagnostic{.severity = *severity, .text = std::string(trim(text.substr(colon + 1)))};
}

/// "FILE(LINE): LABEL: TEXT", where FILE may hold brackets and colons itself, or "LABEL: TEXT".
std::optional<Diagnostic> parse_heading(std::string_view line) {
  if (line.empty() || line.front() == ' ') return std::nullopt;
  for (auto close = line.find("): "); close != std::string_view::npos;
       close = line.find("): ", close + 1)) {
    const auto open = line.rfind('(', close);
    if (open == std::string_view::npos) continue;
    const std::string_view number = line.substr(open + 1, close - open - 1);
    if (number.empty() || !std::ranges::all_of(number, is_digit)) continue;
    if (auto found = parse_labelled(line.substr(close + 3))) {
      found->file = line.substr(0, open);
      found->line = static_cast<int>(leading_number(number));
      return found;
    }
  }
  constexpr std::string_view at_end = "At end of source: ";
  return parse_labelled(line.substr(line.starts_with(at_end) ? at_end.size() : 0));
}

}  // namespace

std::vector<LogEntry> parse_log(std::string_view log) {
  std::vector<LogEntry> entries;
  bool open = false;
  for (const std::string_view line : split(log, '\n')) {
    if (auto heading = parse_heading(line)) {
      entries.push_back({std::move(*heading), line});
      open = true;
    } else if (line.starts_with("Remark: ") || line.starts_with("Compilation terminated") ||
               (!line.empty() && is_digit(line.front()) && contains(line, " detected in "))) {
      open = false;
    } else if (open && !trim(line).empty()) {
      entries.back().lines = {entries.back().lines.data(), line.data() + line.size()};
    }
  }
  return entries;
}

std::vector<Diagnostic> parse_diagnostics(std::string_view log) {
  std::vector<Diagnostic> diagnostics;
  for (LogEntry& entry : parse_log(log)) diagnostics.push_back(std::move(entry.diagnostic));
  return diagnostics;
}

}  // namespace detail

struct CompileError::Report {
  std::vector<Diagnostic> diagnostics;
  std::string log;
};

CompileError::CompileError(const std::string& message, std::string log)
    : Error(log.empty() ? message : message + '\n' + std::string(detail::trim(log))),
      report_(std::make_shared<Report>(Report{detail::parse_diagnostics(log), std::move(log)})) {}

const std::string& CompileError::log() const noexcept { return report_->log; }

const std::vector<Diagnostic>& CompileError::diagnostics() const noexcept {
  return report_->diagnostics;
}

}  // namespace cukiln
