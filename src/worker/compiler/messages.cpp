#include "worker/compiler/messages.hpp"

#include "support/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

constexpr auto wordings = std::to_array<std::pair<Topic, const char*>>({
    {Topic::alignment_too_low, "alignment cannot be set to less*"},
    {Topic::ambiguous_name, "*is ambiguous*"},
    {Topic::annotated_lambda, "*annotation on lambda requires*"},
    {Topic::atomic_overload, "no instance of *function \"atomic*"},
    {Topic::dynamic_initialiser, "*dynamic initialization*"},
    {Topic::failed_assertion, "*assertion failed*"},
    {Topic::host_function, "*__host__ function*"},
    {Topic::idle_restrict, "\"restrict\" is not allowed*"},
    {Topic::marked_lambda, "* annotation on lambda is not allowed*"},
    {Topic::macro_redefined, "incompatible redefinition of macro*"},
    {Topic::missing_file, "cannot open source file*"},
    {Topic::missing_ordering, "no valid std::*_ordering type found*"},
    {Topic::missing_std_member, "namespace \"std\" has no member*"},
    {Topic::missing_template, "* is not a template"},
    {Topic::name_expression, "Error in parsing name expression*"},
    {Topic::needs_cxx17, "#error*C++*17*"},
    {Topic::needs_cxx20, "* a C++20 feature*"},
    {Topic::needs_cxx20, "*-std=c++20"},
    {Topic::needs_cxx20, "unknown attribute \"no_unique_address\""},
    {Topic::needs_other_target, "*not supported on .target*"},
    {Topic::newer_syntax, "expected*"},
    {Topic::newer_syntax, "*qualified name is not allowed*"},
    {Topic::newer_syntax, "inline specifier allowed*"},
    {Topic::newer_syntax, "* a C++[12]* feature*"},
    {Topic::newer_syntax, "extra text after expected end of number*"},
    {Topic::newer_syntax, "user-defined literal operator not found*"},
    {Topic::nvrtc_pow, "function \"pow(*deprecated*under nvcc*"},
    {Topic::redeclared, "invalid redeclaration of *"},
    {Topic::redeclared, "* has already been declared*"},
    {Topic::redeclared, "declaration is incompatible with *"},
    {Topic::redeclared, "* may not be used in an elaborated type specifier*"},
    {Topic::spoiled_declaration, "expected*"},
    {Topic::spoiled_declaration, "invalid combination of type specifiers*"},
    {Topic::spoiled_declaration, "too * arguments in invocation of macro*"},
    {Topic::static_overload, "static and nonstatic member functions with same parameter*"},
    {Topic::undefined_name, "identifier \"*\" is undefined*"},
    {Topic::unknown_attribute, "unknown attribute*"},
    {Topic::unknown_pragma, "unrecognized #pragma*"},
    {Topic::unresolved_symbol, "*Unresolved extern *"},
    {Topic::unused_function, "function \"*never referenced"},
    {Topic::warning_directive, "#warning*"},
});

}  // namespace

bool is_about(std::string_view text, Topic topic) {
  const std::string whole(text);
  return std::ranges::any_of(wordings, [&](const auto& wording) {
    return wording.first == topic && ::fnmatch(wording.second, whole.c_str(), 0) == 0;
  });
}

std::string_view subject_of(std::string_view text) {
  const auto open = text.find_first_of("\"'");
  if (open == std::string_view::npos) return {};
  return text.substr(open + 1, text.find(text[open], open + 1) - open - 1);
}

bool is_fatal(const LogEntry& entry) { return contains(entry.lines, "catastrophic"); }

std::string_view shown_line(const LogEntry& entry) {
  const auto lines = split(entry.lines, '\n');
  const auto caret = std::ranges::find(lines, "^", trim);
  return caret == lines.end() || caret == lines.begin() ? "" : caret[-1];
}

std::size_t shown_column(const LogEntry& entry) {
  const auto lines = split(entry.lines, '\n');
  const auto caret = std::ranges::find(lines, "^", trim);
  return caret == lines.end() ? 0 : caret->find('^');
}

bool warns_of_difference(const Diagnostic& said) {
  // Any other attribute of g++ is about warnings, optimisation or the host.
  constexpr std::string_view change_meaning =
      "cleanup ms_struct no_unique_address scalar_storage_order transparent_union vector_size";
  const std::string name = replace_all(replace_all(subject_of(said.text), "gnu::", ""), "__", "");
  return contains(said.text, "under nvcc") ||
         (is_about(said.text, Topic::unknown_attribute) && is_among(name, change_meaning));
}

std::vector<Place> places_of(const LogEntry& entry) {
  const Diagnostic& said = entry.diagnostic;
  std::vector<Place> places{{said.file, static_cast<std::size_t>(said.line)}};
  for (const std::string_view line : split(entry.lines, '\n')) {
    constexpr std::string_view marker = " at line ";
    const auto at = line.rfind(marker);
    if (at == std::string_view::npos || !line.starts_with(' ')) continue;
    const std::string_view rest = line.substr(at + marker.size());
    const auto of = rest.find(" of ");
    places.push_back(
        {of == std::string_view::npos ? std::string_view(said.file) : rest.substr(of + 4),
         leading_number(rest)});
  }
  return places;
}

std::vector<LogEntry> errors_in(std::string_view log) {
  std::vector<LogEntry> errors = parse_log(log);
  std::erase_if(errors, [](const auto& one) { return one.diagnostic.severity != Severity::error; });
  return errors;
}

}  // namespace cukiln::detail
