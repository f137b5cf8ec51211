// Types and symbols as text. g++ and NVRTC mangle alike, so one demangler spells both sides' types.
#pragma once

#include "model/artifact.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// An ABI tag that starts so is cukiln's, and no part of a name.
constexpr std::string_view own_tag_prefix = "__ck_own";

/// Before the name of one of the toolkit's namespaces, where the user has taken that name.
constexpr std::string_view renamed_namespace_prefix = "__ck_lib_";

/// Nothing if it is malformed, or longer than the 1,024 characters that the demangler takes.
std::optional<std::string> demangle(const std::string& mangled);

/// Splits at the commas that are outside all brackets, and trims.
std::vector<std::string_view> split_list(std::string_view list);

/// What is inside the brackets that end `text`; empty if none do.
std::string_view bracketed_tail(std::string_view text);

struct SymbolName {
  /// Qualified, with template arguments and without unnamed namespaces.
  std::string name;
  /// Of a C++ function.
  std::optional<std::vector<std::string>> params;
};
SymbolName parse_symbol(const std::string& symbol);

/// Equal for two spellings of what counts as one type or name: spaces, the side of `const`, unnamed
/// and version namespaces, suffixes of numbers, and `long` against `long long` make no difference.
std::string canonical_name(std::string_view name);
/// The same for a mangled name.
std::string canonical_symbol(std::string_view symbol);

/// As people write it: "const float*" for the demangler's "float const*".
std::string readable_type(std::string_view name);

/// As readable_type, with `std::` for those of libcu++'s types that stand for the host's.
std::string host_spelling(std::string_view name);

/// The kind of the type with this demangled name, and its size if it is built in.
TypeLevel classify_type(std::string_view name);

/// The readable name, or the size where there is none.
std::string parameter_text(const TypeLevel& type);
/// "saxpy(int, const float*)".
std::string signature_text(const KernelRecord& kernel);

}  // namespace cukiln::detail
