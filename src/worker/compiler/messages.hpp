// What the compiler's messages are about. Its words are matched here and nowhere else.
#pragma once

#include "model/diagnostics.hpp"

namespace cukiln::detail {

enum class Topic {
  alignment_too_low,
  ambiguous_name,
  annotated_lambda,
  atomic_overload,
  dynamic_initialiser,
  failed_assertion,
  host_function,
  idle_restrict,
  marked_lambda,
  macro_redefined,
  missing_file,
  missing_ordering,
  missing_std_member,
  missing_template,
  name_expression,
  needs_cxx17,
  needs_cxx20,
  needs_other_target,
  newer_syntax,
  nvrtc_pow,
  redeclared,
  spoiled_declaration,
  static_overload,
  undefined_name,
  unknown_attribute,
  unknown_pragma,
  unresolved_symbol,
  unused_function,
  warning_directive,
};

/// `text` is that of one diagnostic, or for the topics of ptxas a whole log.
bool is_about(std::string_view text, Topic topic);
/// The name or file that a diagnostic quotes first; empty if it quotes none.
std::string_view subject_of(std::string_view text);
/// Whether the compiler stopped there.
bool is_fatal(const LogEntry& entry);

/// The line of source that it shows; empty if it shows none.
std::string_view shown_line(const LogEntry& entry);
std::size_t shown_column(const LogEntry& entry);
/// Whether a warning says that the code may mean something else than it does to nvcc.
bool warns_of_difference(const Diagnostic& said);

struct Place {
  std::string_view file;
  std::size_t line;
};
/// Where the diagnostic is, and then each line from which a template led there.
std::vector<Place> places_of(const LogEntry& entry);

std::vector<LogEntry> errors_in(std::string_view log);

}  // namespace cukiln::detail
