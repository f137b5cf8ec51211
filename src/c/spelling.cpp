#include "c/spelling.hpp"

#include <cukiln/error.hpp>

#include "support/text.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

using TypeWords = std::vector<std::string_view>;

struct TypeAliases {
  std::string_view type;
  std::string_view names;
};

constexpr auto type_aliases = std::to_array<TypeAliases>({
    {"bool", "_Bool"},
    {"signed char", "int8_t int8"},
    {"unsigned char", "uint8_t uint8 uchar"},
    {"short", "int16_t int16"},
    {"unsigned short", "uint16_t uint16 ushort"},
    {"int", "int32_t int32"},
    {"unsigned int", "uint32_t uint32 uint"},
    {"long", "int64_t int64 ptrdiff_t intptr_t ssize_t"},
    {"unsigned long", "uint64_t uint64 ulong size_t uintptr_t"},
    {"unsigned long long",
     "CUdeviceptr CUtexObject CUsurfObject cudaTextureObject_t cudaSurfaceObject_t"},
    {"__int128", "__int128_t"},
    {"unsigned __int128", "__uint128_t"},
    {"float", "float32"},
    {"double", "float64"},
    {"__half", "half nv_half __nv_half float16"},
    {"__half2", "half2 nv_half2 __nv_half2 complex32"},
    {"__nv_bfloat16", "nv_bfloat16 bfloat16"},
    {"__nv_bfloat162", "nv_bfloat162"},
    {"float2", "cuComplex cuFloatComplex complex64"},
    {"double2", "cuDoubleComplex complex128"},
    {"__nv_fp8_e4m3", "float8_e4m3fn"},
    {"__nv_fp8_e5m2", "float8_e5m2"},
    {"__nv_fp8_e8m0", "float8_e8m0fnu"},
    {"CUtensorMap_st", "CUtensorMap"},
});

bool is_type_word(std::string_view token) { return is_name_char(token[0]) || token[0] == ':'; }

/// Qualified names, numbers, and single marks.
TypeWords type_tokens(std::string_view text) {
  TypeWords tokens;
  while (!(text = trim(text)).empty()) {
    std::size_t length = 0;
    while (length < text.size() && is_type_word(text.substr(length))) ++length;
    tokens.push_back(text.substr(0, std::max<std::size_t>(length, 1)));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

/// From the words that name one type, without its qualifiers.
std::string plain_type(TypeWords words, const TypeWords& own) {
  if (words.size() == 1 && std::ranges::count(own, words[0]) == 0) {
    std::string_view bare = words[0];
    for (const std::string_view scope : {"::", "cuda::", "std::"}) {
      if (bare.starts_with(scope)) bare.remove_prefix(scope.size());
    }
    for (const auto& [type, names] : type_aliases) {
      if (is_among(bare, names)) return std::string(type);
    }
  }
  // The words of an integer's name come in any order, and some go without saying.
  const auto is_integer_word = [](std::string_view word) {
    return is_among(word, "signed unsigned char short int long __int128");
  };
  if (words.empty() || !std::ranges::all_of(words, is_integer_word)) return join(words, " ");
  const bool is_unsigned = std::erase(words, "unsigned") != 0;
  const bool is_signed = std::erase(words, "signed") != 0;
  if (is_signed && is_unsigned) return "signed unsigned";
  std::erase(words, "int");
  const std::string width = words.empty() ? "int" : join(words, " ");
  return (is_unsigned ? "unsigned " : is_signed && width == "char" ? "signed " : "") + width;
}

/// Removes a qualifier of the type itself: one outside all brackets, and after the last `*`.
bool take_outer(std::string_view qualifier, TypeWords& tokens) {
  bool found = false;
  int depth = 0;
  for (auto at = tokens.end(); at != tokens.begin();) {
    const std::string_view token = *--at;
    depth += static_cast<int>(is_among(token, "> )")) - static_cast<int>(is_among(token, "< ("));
    if (depth != 0) continue;
    if (token == "*") break;
    if (token == qualifier) {
      found = true;
      at = tokens.erase(at);
    }
  }
  return found;
}

}  // namespace

SpelledType read_type(std::string_view text, std::string_view own_types) {
  TypeWords tokens = type_tokens(text);
  std::erase_if(tokens, [](std::string_view token) {
    return is_among(token, "struct class union enum restrict __restrict __restrict__");
  });
  take_outer("volatile", tokens);
  SpelledType type{"", take_outer("const", tokens)};
  if (tokens.empty() || !std::ranges::all_of(tokens, [](std::string_view token) {
        return is_type_word(token) || is_among(token, "< > ( ) [ ] , * & -");
      }))
    throw ArgumentError(fmt::format("\"{}\" is not the name of a type", text));

  const TypeWords own = type_tokens(own_types);
  for (auto at = tokens.begin(); at != tokens.end();) {
    const auto mark = std::find_if_not(at, tokens.end(), is_type_word);
    TypeWords words(at, mark);
    const bool is_const = std::erase(words, "const") != 0;
    const bool is_volatile = std::erase(words, "volatile") != 0;
    if (is_const) type.name += words.empty() ? " const" : "const ";
    type.name += plain_type(std::move(words), own);
    if (is_volatile) type.name += " volatile";
    if (mark == tokens.end()) break;
    type.name += *mark == "," ? ", " : *mark;
    at = mark + 1;
  }
  return type;
}

}  // namespace cukiln::detail
