// The headers that cukiln serves in the place of the host's. Each gives the macros of the real one,
// and then includes its text, if it has any, from src/worker/dialect/headers.
#pragma once

#include "worker/dialect/rewriter.hpp"

#include <functional>

namespace cukiln::detail {

constexpr std::string_view header_folder = "/__cukiln__/include";

/// A file of src/worker/dialect/headers, as it was built into the worker.
std::optional<std::string_view> stored_header(std::string_view name);
/// Whether the compiler finds one of those at that path.
bool is_stored_text(std::string_view path);
/// Whether the stand-ins put that name into namespace std, and can do without it.
bool can_leave_out(std::string_view name);
/// The stand-in that puts that name into namespace std, for `supplied`; empty if there is none.
std::string header_with(std::string_view name);
/// The type that a line of one declares, if it holds nothing else.
std::string_view typedef_name(std::string_view line);
/// A stand-in for a header of the operating system, which only host code can need.
std::optional<std::string> system_header(std::string_view name);

/// The flags that include what a file has unasked.
std::vector<std::string> prelude_flags(const Dialect& dialect);

/// By its name within header_folder. If `mentioned` is not null, it has all the words that the
/// compile can use, so that the rest can be left out.
std::optional<std::string> stand_in(std::string_view name, const Dialect& dialect,
                                    const Rewriter& rewriter, const NameSet* mentioned);
/// Whether it is among the headers in g++'s own folders, which NVRTC does not search.
bool comes_with_host_compiler(std::string_view name);

}  // namespace cukiln::detail
