#include "worker/dialect/dialect.hpp"

#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/dialect/host_macros.hpp"
#include "worker/dialect/stand_ins.hpp"

namespace cukiln::detail {
namespace {

bool mentions_word(std::string_view text, std::string_view word) {
  const std::vector<Token> tokens = tokenise(text, false);
  return std::ranges::count(tokens, word, &Token::text) != 0;
}

/// The header that has what the error misses; empty if there is none.
std::string header_for(const Diagnostic& error) {
  // The host's headers include each other, so a file may have a name without asking for it.
  const std::string_view text = error.text;
  if (is_about(text, Topic::missing_ordering)) return "compare";
  if (is_about(text, Topic::missing_template)) return header_with(text.substr(0, text.find(' ')));
  if (is_about(text, Topic::missing_std_member)) {
    const std::string header = header_with(subject_of(text.substr(text.find(" has "))));
    return header.empty() ? "cukiln/detail/prelude_heavy.h" : header;
  }
  if (is_about(error.text, Topic::atomic_overload)) return "cukiln/detail/atomics.h";
  if (!is_about(error.text, Topic::undefined_name)) return {};
  const std::string_view name = subject_of(error.text);
  if (name.starts_with("__builtin_")) return "cukiln/detail/builtins.h";
  // nvcc includes the runtime's headers unasked. Few kernels need them, and they take time.
  if (name.starts_with("cuda")) return "cukiln/detail/runtime.h";
  for (const std::string_view header :
       {"cstring", "cstdlib", "cstdio", "cctype", "cukiln/detail/posix.h"}) {
    if (name.size() > 2 && mentions_word(stored_header(header).value_or(""), name))
      return std::string(header);
  }
  return header_of_limit(name).empty() ? header_with(name) : std::string(header_of_limit(name));
}

bool is_supplied_type(std::string_view name) {
  return std::ranges::any_of(std::array{"cukiln/detail/prelude.h", "cstdint", "cmath", "cstddef",
                                        "cstdio", "ctime", "cukiln/detail/posix.h"},
                             [&](auto header) {
                               return std::ranges::count(
                                          split(stored_header(header).value_or(""), '\n'), name,
                                          typedef_name) != 0;
                             });
}

}  // namespace

Dialect Dialect::supplying(std::string_view log) const {
  Dialect more = *this;
  for (const LogEntry& entry : parse_log(log)) {
    Diagnostic error = entry.diagnostic;
    error.text = Rewriter::with_own_names(error.text);
    const std::string_view name = subject_of(error.text);
    if (is_about(error.text, Topic::needs_cxx17) ||
        (nvcc_defaults && is_about(error.text, Topic::newer_syntax)))
      more.compiled_as = std::max(more.compiled_as, 17);
    if (error.severity != Severity::error) continue;
    more.marked_lambdas |= is_about(error.text, Topic::annotated_lambda);
    if (is_about(error.text, Topic::undefined_name) && withheld.contains(name)) {
      more.demoted.emplace(name);
    } else if (const std::string header = nvcc_defaults ? header_for(error) : ""; !header.empty()) {
      more.supplied.emplace(header);
    }
  }
  return more;
}

Dialect Dialect::withholding(std::string_view log, const NameSet& tested) const {
  Dialect fewer = *this;
  const std::string plain = Rewriter::with_own_names(log);
  for (const LogEntry& entry : errors_in(plain)) {
    const std::string& text = entry.diagnostic.text;
    const std::string_view line = shown_line(entry);
    const std::string_view subject = subject_of(text);
    if (is_about(text, Topic::ambiguous_name) && is_supplied_type(subject)) {
      fewer.withheld.emplace(subject);
    } else if (is_about(text, Topic::ambiguous_name) && can_leave_out(subject)) {
      fewer.left_out.emplace(subject);
    }
    // A typedef that clashes is named in the message; a macro only shows in the line that it
    // spoils.
    for (const Token& token : tokenise(line, false)) {
      const std::string_view name = token.text;
      if (token.kind != Token::Kind::name) continue;
      if (is_about(text, Topic::redeclared) && has_word(text, name) && is_supplied_type(name)) {
        if (!has_long_long() && contains(line, "long long")) {
          fewer.own_int64 = true;
        } else {
          fewer.withheld.emplace(name);
        }
      } else if (!name.starts_with('_') && find_host_macro(name) && !tested.contains(name) &&
                 is_about(text, Topic::spoiled_declaration)) {
        fewer.withheld.emplace(name);
      }
    }
  }
  return fewer;
}

}  // namespace cukiln::detail
