#include "model/type_name.hpp"

#include "model/long_names.hpp"
#include "support/text.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace cukiln::detail {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view unnamed = "(anonymous namespace)::";

int bracket_step(char c) {
  if (c == '<' || c == '(' || c == '[' || c == '{') return 1;
  return c == '>' || c == ')' || c == ']' || c == '}' ? -1 : 0;
}

/// Where the type that ends just before `end` starts, within a list of types.
std::size_t type_start(std::string_view text, std::size_t end) {
  for (int depth = 0; end > 0; --end) {
    depth -= bracket_step(text[end - 1]);
    if (depth < 0 || (depth == 0 && text[end - 1] == ',')) break;
  }
  return text.find_first_not_of(' ', end);
}

/// The inline namespaces in which libraries put their version or target.
bool is_version_namespace(std::string_view word) {
  return word == "__cxx11" || word == "_V2" ||
         (word.size() == 3 && word.starts_with("__") && is_digit(word[2])) ||
         word.starts_with("_INTERNAL_") || word.starts_with("_V_") ||
         ((word.starts_with("CUB_") || word.starts_with("THRUST_")) && word.ends_with("_NS"));
}

std::string without_hidden_scopes(std::string_view name) {
  const std::string text = replace_all(name, unnamed, "");
  static const std::string tag = fmt::format("[abi:{}", own_tag_prefix);
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_name_char(text[end])) ++end;
    if (text.compare(end, 2, "::") == 0 && is_version_namespace({&text[at], end - at})) {
      at = end + 2;
    } else if (std::string_view(text).substr(at).starts_with(tag)) {
      at = std::min(text.find(']', at), text.size() - 1) + 1;
    } else {
      end = std::max(end, at + 1);
      result.append(text, at, end - at);
      at = end;
    }
  }
  return result;
}

}  // namespace

std::optional<std::string> demangle(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!text) return demangle_long(mangled);
  return text.get();
}

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < list.size(); ++i) {
    depth += bracket_step(list[i]);
    if (depth == 0 && list[i] == ',') {
      items.push_back(trim(list.substr(start, i - start)));
      start = i + 1;
    }
  }
  if (const auto last = trim(list.substr(start)); !last.empty()) items.push_back(last);
  return items;
}

std::string_view bracketed_tail(std::string_view text) {
  if (text.empty() || bracket_step(text.back()) >= 0) return {};
  const char close = text.back();
  const char open = close == ')' ? '(' : '<';
  int depth = 0;
  for (std::size_t i = text.size(); i-- > 0;) {
    depth += static_cast<int>(text[i] == close) - static_cast<int>(text[i] == open);
    if (depth == 0) return text.substr(i + 1, text.size() - i - 2);
  }
  return {};
}

SymbolName parse_symbol(const std::string& symbol) {
  const auto demangled = symbol.starts_with("_Z") ? demangle(symbol) : std::nullopt;
  if (!demangled) return {symbol, std::nullopt};
  SymbolName parsed{without_hidden_scopes(*demangled), std::nullopt};
  if (const auto list = bracketed_tail(parsed.name); list.data() && parsed.name.ends_with(')')) {
    const auto params = split_list(list);
    parsed.params.emplace(params.begin(), params.end());
    parsed.name.resize(parsed.name.size() - list.size() - 2);
    // Only an instance has its return type in its symbol.
    int depth = 0;
    const auto space = std::find_if(parsed.name.rbegin(), parsed.name.rend(), [&](char c) {
      return (depth += bracket_step(c)) == 0 && c == ' ';
    });
    if (parsed.name.ends_with('>') && !contains(parsed.name, "operator"))
      parsed.name.erase(parsed.name.begin(), space.base());
    if (parsed.name.starts_with("void ")) parsed.name.erase(0, 5);
  }
  return parsed;
}

std::string readable_type(std::string_view name) {
  constexpr std::string_view qualifier = " const";
  std::string text = replace_all(without_hidden_scopes(name), renamed_namespace_prefix, "");
  text = replace_all(replace_all(text, "> >", ">>"), "> >", ">>");
  for (auto at = text.find(qualifier); at != npos; at = text.find(qualifier, at + 1)) {
    const std::size_t end = at + qualifier.size();
    if (at == 0 || (end < text.size() && is_name_char(text[end]))) continue;
    if (!is_name_char(text[at - 1]) && text[at - 1] != '>') continue;
    const std::size_t start = type_start(text, at);
    text.erase(at, qualifier.size()).insert(start, "const ");
  }
  return text;
}

std::string host_spelling(std::string_view name) {
  std::string text = readable_type(name);
  // The stand-ins for these are libcu++'s, which lays them out as the host does. Not so its tuple.
  for (const std::string_view twin : {"std::array<", "std::complex<", "std::pair<", "std::span<",
                                      "std::ratio<", "std::chrono::"}) {
    text = replace_all(text, fmt::format("cuda::{}", twin), twin);
  }
  return text;
}

std::string canonical_name(std::string_view name) {
  const std::string text = host_spelling(name);
  std::string result;
  std::string_view previous;
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at;
    while (end < text.size() && is_name_char(text[end])) ++end;
    std::string_view word(&text[at], std::max<std::size_t>(end - at, 1));
    at += word.size();
    if (is_digit(word.front())) word = word.substr(0, word.find_last_not_of("uUlL") + 1);
    if (word == " " || (word == "long" && previous == "long")) continue;
    if (!previous.empty() && is_name_char(previous.back()) && is_name_char(word.front())) {
      result += ' ';
    }
    result += previous = word;
  }
  return result.starts_with("::") ? result.substr(2) : result;
}

std::string canonical_symbol(std::string_view symbol) {
  const auto demangled = symbol.starts_with("_Z") ? demangle(std::string(symbol)) : std::nullopt;
  return demangled ? canonical_name(readable_type(*demangled)) : std::string(symbol);
}

TypeLevel classify_type(std::string_view name) {
  using enum TypeKind;
  struct Builtin {
    std::string_view name;
    TypeKind kind;
    std::uint64_t size;
  };
  constexpr TypeKind plain_char = std::is_signed_v<char> ? signed_integer : unsigned_integer;
  static constexpr auto builtins = std::to_array<Builtin>({
      {"bool", boolean, 1},
      {"char", plain_char, 1},
      {"signed char", signed_integer, 1},
      {"unsigned char", unsigned_integer, 1},
      {"char8_t", unsigned_integer, 1},
      {"char16_t", unsigned_integer, 2},
      {"char32_t", unsigned_integer, 4},
      {"wchar_t", signed_integer, 4},
      {"short", signed_integer, 2},
      {"unsigned short", unsigned_integer, 2},
      {"int", signed_integer, 4},
      {"unsigned int", unsigned_integer, 4},
      {"long", signed_integer, 8},
      {"unsigned long", unsigned_integer, 8},
      {"long long", signed_integer, 8},
      {"unsigned long long", unsigned_integer, 8},
      {"__int128", signed_integer, 16},
      {"unsigned __int128", unsigned_integer, 16},
      {"float", floating, 4},
      {"double", floating, 8},
  });

  TypeLevel level{.kind = value};
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (!name.ends_with(qualifier)) continue;
    name.remove_suffix(qualifier.size());
    level.is_const = qualifier == " const";
  }
  level.name = name;
  if (const auto* found = std::ranges::find(builtins, name, &Builtin::name);
      found != builtins.end()) {
    level.kind = found->kind;
    level.size = level.align = found->size;
  } else if (name.ends_with('*') || name.ends_with('&')) {
    level.kind = name.ends_with('*') ? pointer : reference;
    level.size = level.align = sizeof(void*);
  } else if (name.starts_with("cukiln::View<") && name.ends_with('>')) {
    level.kind = view;
    level.size = 2 * (level.align = sizeof(void*));
  }
  return level;
}

std::string parameter_text(const TypeLevel& type) {
  return type.name.empty() ? fmt::format("{} bytes", type.size) : readable_type(type.name);
}

std::string signature_text(const KernelRecord& kernel) {
  std::vector<std::string> types;
  types.reserve(kernel.params.size());
  for (const DeviceTypeInfo& param : kernel.params) types.push_back(parameter_text(param.front()));
  return fmt::format("{}({})", kernel.name, join(types, ", "));
}

}  // namespace cukiln::detail
