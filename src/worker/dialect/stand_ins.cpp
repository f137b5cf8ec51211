#include "worker/dialect/stand_ins.hpp"

#include "support/text.hpp"
#include "worker/dialect/host_macros.hpp"

#include <algorithm>
#include <cstdarg>
#include <string>

// From the file that cmake/Embed.cmake generates: a name and a text for each header, all ending in
// a zero byte, and then an empty name.
extern "C" const char cukiln_headers[];

namespace cukiln::detail {
namespace {

/// The stored texts include each other in this folder, where they bring no macros with them.
constexpr std::string_view own_folder = "own/";
/// One in this folder is a stored text with no macros.
constexpr std::string_view bare_folder = "bare/";
constexpr std::string_view unasked_header = "cukiln/detail/unasked.h";

/// Standard headers with no text of their own that are not for the host only.
constexpr std::string_view built_in =
    "alloca.h cerrno cfloat ciso646 climits cstdalign cstdbool initializer_list version";

/// Those of POSIX, glibc and g++ that hold nothing for a device.
constexpr std::string_view system_headers =
    "aio.h byteswap.h cpuid.h cxxabi.h dirent.h dlfcn.h endian.h err.h error.h execinfo.h fcntl.h "
    "features.h fnmatch.h ftw.h getopt.h glob.h grp.h libgen.h netdb.h poll.h pwd.h regex.h "
    "sched.h semaphore.h spawn.h strings.h syslog.h termios.h utime.h wordexp.h";
constexpr std::string_view system_header_folders =
    "arpa asm experimental ext linux net netinet sys";

/// <intrin.h> itself is Microsoft's.
bool is_intrinsics(std::string_view name) {
  return name.ends_with("intrin.h") && name != "intrin.h" && !contains(name, "/");
}

/// C headers are often included within extern "C", where templates cannot stand.
std::string forward(std::string_view to) {
  const std::string line = fmt::format("#include \"{}/{}{}\"\n", header_folder, own_folder, to);
  return to == "cassert" ? line : fmt::format("extern \"C++\" {{\n{}}}\n", line);
}

/// `users_macros` are left out where one stand-in leads to another, as by way of libcu++.
std::string entry_text(const Dialect& dialect, const std::string& users_macros,
                       const std::string& text) {
  std::string outermost = text;
  for (const std::string& macro : dialect.set_aside)
    outermost = MacroStacks::without(macro, outermost);
  return fmt::format(
      "#ifdef __CK_WITHIN\n{}#else\n{}#define __CK_WITHIN\n{}#undef __CK_WITHIN\n#endif\n", text,
      users_macros, outermost);
}

/// The headers that only declare, and so have each name in one sense.
constexpr std::string_view declaring_headers = "cukiln/detail/host_only.h stdexcept";

/// Without the macro calls that bring `name` into namespace std, or with it under another name.
std::string without_name(std::string_view header, std::string_view text, std::string_view name) {
  const std::vector<Token> all = tokenise(text, false);
  const TokenRun tokens(all);
  Edits edits(text);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != name) continue;
    if (is_among(header, declaring_headers)) {
      edits.insert_before(tokens[at].text, "__ck_");
    } else if (is_among(tokens[at - 2].text, "__CK_USE __CK_OWN __CK_VALUE __CK_TYPE")) {
      edits.take(tokens.upto(at + 2).from(at - 2));
    }
  }
  return edits.apply();
}

std::string_view text_for(std::string_view header) {
  if (stored_header(header)) return header;
  if (header == "exception") return "stdexcept";
  if (header == "ccomplex" || header == "ctgmath") return "complex";
  if (header == "cinttypes") return "cstdint";
  if (header == "memory.h") return "cstring";
  if (header == "malloc.h") return "cstdlib";
  return is_among(header, built_in) ? "cukiln/detail/std.h" : "cukiln/detail/host_only.h";
}

/// With the macros that their definitions use.
NameSet with_used_macros(const NameSet& names) {
  NameSet all = names;
  for (std::vector<std::string_view> pending(names.begin(), names.end()); !pending.empty();) {
    const auto macro = find_host_macro(pending.back());
    pending.pop_back();
    for (const Token& token : tokenise(macro ? macro->rest : "", false)) {
      if (all.emplace(token.text).second) pending.push_back(token.text);
    }
  }
  return all;
}

class MacroWriter {
public:
  MacroWriter(const Dialect& dialect, const Rewriter& rewriter)
      : dialect_(dialect), rewriter_(rewriter) {}

  /// For the user's files: all that `source` has, or those of them that are `wanted`.
  [[nodiscard]] std::string for_user(std::string_view source, bool known,
                                     const NameSet* wanted = nullptr) const {
    std::string text;
    std::string constants;
    for (const MacroGroup& group : host_macros(dialect_.standard, source, known)) {
      std::string lines;
      for (const HostMacro& macro : group.macros) {
        if (!wanted || wanted->contains(macro.name)) lines += definition(macro);
        if (!dialect_.demoted.contains(macro.name) || !macro.rest.starts_with(' ')) continue;
        constants += once(macro.name, fmt::format("namespace __ck_c {{ constexpr auto {} ={}; }}\n",
                                                  macro.name, macro.rest));
      }
      if (!lines.empty()) text += once(std::to_string(group.number), lines);
    }
    return rewriter_.respell_words(text + constants);
  }

  /// The limits that `source` has, under their real names.
  [[nodiscard]] std::string for_toolkit(std::string_view source) const {
    std::string text;
    for (const MacroGroup& group : host_macros(dialect_.standard, source, true)) {
      std::string lines;
      for (const auto& [name, rest] : group.macros) {
        // These two stand on macros that the user may not have.
        const std::string_view body = name == "WCHAR_MIN"   ? " __WCHAR_MIN__"
                                      : name == "WCHAR_MAX" ? " __WCHAR_MAX__"
                                                            : rest;
        if (!header_of_limit(name).empty())
          lines += definition({name, rewriter_.respell_words(body)});
      }
      if (!lines.empty()) text += once(fmt::format("real{}", group.number), lines);
    }
    return text;
  }

private:
  static std::string once(std::string_view key, std::string_view lines) {
    return fmt::format("#ifndef __CK_{0}\n#define __CK_{0}\n{1}#endif\n", key, lines);
  }

  [[nodiscard]] std::string definition(const HostMacro& macro) const {
    if (rewriter_.given().contains(macro.name) || dialect_.withheld.contains(macro.name) ||
        (macro.name == "NULL" && !dialect_.nvcc_defaults))
      return {};
    // INT64_C and its like make the constants of those types.
    const bool widens =
        dialect_.has_long_long() && macro.name.ends_with("_C") && macro.rest.ends_with('L');
    return fmt::format("#define {}{}{}\n", macro.name, macro.rest, widens ? "L" : "");
  }

  const Dialect& dialect_;
  const Rewriter& rewriter_;
};

bool is_unneeded(std::string_view line, const NameSet* mentioned) {
  if (!mentioned || !line.starts_with("__CK_IF_NAMED ")) return false;
  return std::ranges::none_of(tokenise(line, false), [&](const Token& word) {
    return word.kind == Token::Kind::name &&
           (mentioned->contains(word.text) || mentioned->contains(std::string(word.text) + 'f'));
  });
}

std::optional<std::string> own_text(std::string_view name, const Dialect& dialect,
                                    const NameSet* mentioned) {
  const auto stored = stored_header(name);
  if (!stored) return std::nullopt;
  std::string kept;
  for (const std::string_view line : split(*stored, '\n')) {
    if (!dialect.withheld.contains(typedef_name(line)) && !is_unneeded(line, mentioned))
      kept += line;
    kept += '\n';
  }
  for (const std::string& own : dialect.left_out) kept = without_name(name, kept, own);
  return kept;
}

}  // namespace

std::optional<std::string_view> stored_header(std::string_view name) {
  for (const char* at = cukiln_headers; *at != '\0';) {
    const std::string_view key = at;
    const std::string_view text = at + key.size() + 1;
    if (key == name) return text;
    at = text.data() + text.size() + 1;
  }
  return std::nullopt;
}

bool is_stored_text(std::string_view path) {
  return path.starts_with(fmt::format("{}/{}", header_folder, own_folder));
}

bool can_leave_out(std::string_view name) {
  for (const char* at = cukiln_headers; *at != '\0';) {
    const std::string_view header = at;
    const std::string_view text = at + header.size() + 1;
    if (has_word(text, name) && without_name(header, text, name) != text) return true;
    at = text.data() + text.size() + 1;
  }
  return false;
}

std::string header_with(std::string_view name) {
  for (const char* at = cukiln_headers; *at != '\0' && name.size() > 2;) {
    const std::string_view header = at;
    const std::string_view text = at + header.size() + 1;
    at = text.data() + text.size() + 1;
    if (!has_word(text, name) || (contains(header, "/") && !is_among(header, declaring_headers)))
      continue;
    const std::vector<Token> all = tokenise(text);
    const TokenRun tokens(all);
    for (std::size_t i = 2; i < tokens.size(); ++i) {
      const bool is_defined = is_among(tokens[i - 1].text, "class struct") && tokens[i + 1] != "<";
      if (tokens[i] == name &&
          (is_defined || (tokens[i - 2].text.starts_with("__CK_") && tokens[i - 1] == "(")))
        return fmt::format("{}{}", bare_folder, header);
    }
  }
  return {};
}

std::string_view typedef_name(std::string_view line) {
  if (!line.starts_with("typedef ") || line.find(';') + 1 != line.size()) return {};
  line.remove_suffix(1);
  return line.substr(line.rfind(' ') + 1);
}

bool comes_with_host_compiler(std::string_view name) {
  return contains(host_header_names(), fmt::format("\n{}\n", name));
}

std::optional<std::string> system_header(std::string_view name) {
  if (name == "bits/stdc++.h")
    return "#include <cfloat>\n#include <cinttypes>\n#include <iostream>\n#include <stdexcept>\n"
           "#include <cukiln/detail/prelude_heavy.h>\n";
  const auto slash = name.find('/');
  const bool known = slash == std::string_view::npos
                         ? is_among(name, system_headers) || is_intrinsics(name)
                         : is_among(name.substr(0, slash), system_header_folders);
  return known ? std::optional(forward("cukiln/detail/host_only.h")) : std::nullopt;
}

std::vector<std::string> prelude_flags(const Dialect& dialect) {
  std::vector<std::string> flags{
      dialect.has_long_long() ? "-D__CK_LONG=long long" : "-D__CK_LONG=long",
      fmt::format("-D__CK_STANDARD={}", dialect.standard)};
  const auto include = [&](std::string_view name) {
    flags.push_back(fmt::format("--pre-include={}/{}", header_folder, name));
  };
  if (dialect.nvcc_defaults) {
    flags.push_back(fmt::format("-D__CK_VA_LIST_SIZE={}", sizeof(std::va_list)));
    include(unasked_header);
    include("cukiln/detail/prelude.h");
  }
  std::ranges::for_each(dialect.supplied, include);
  return flags;
}

std::optional<std::string> stand_in(std::string_view name, const Dialect& dialect,
                                    const Rewriter& rewriter, const NameSet* mentioned) {
  if (name.starts_with(own_folder))
    return own_text(name.substr(own_folder.size()), dialect, mentioned);
  const MacroWriter macros(dialect, rewriter);
  if (name == unasked_header) {
    const NameSet used = mentioned ? with_used_macros(*mentioned) : NameSet();
    const NameSet* wanted = mentioned ? &used : nullptr;
    return entry_text(dialect, "", forward("cukiln/detail/gnu.h")) +
           macros.for_user(predefined_macros, false, wanted) +
           macros.for_user(unasked_macros, false, wanted);
  }
  if (name.starts_with(bare_folder))
    return entry_text(dialect, "", forward(name.substr(bare_folder.size())));
  if (name.starts_with("cukiln/"))
    return stored_header(name) ? std::optional(entry_text(dialect, "", forward(name)))
                               : std::nullopt;

  // <math.h> is <cmath>, and so on.
  std::string header(name);
  if (!is_host_header(name) && name.ends_with(".h"))
    header = 'c' + header.substr(0, name.size() - 2);
  if (!is_host_header(header) ||
      (header != name &&
       is_among(header, "ccomplex charconv chrono codecvt compare complex concepts")))
    return std::nullopt;
  const std::string users_macros =
      dialect.nvcc_defaults
          ? macros.for_user(header, true)
          : macros.for_user(predefined_macros, false) + macros.for_user(header, false);
  const std::string gnu = dialect.nvcc_defaults ? "" : forward("cukiln/detail/gnu.h");
  return entry_text(dialect, users_macros,
                    gnu + macros.for_toolkit(header) + forward(text_for(header)));
}

}  // namespace cukiln::detail
