#include "worker/dialect/literals.hpp"

#include "support/text.hpp"

#include <charconv>
#include <codecvt>
#include <locale>

namespace cukiln::detail {
namespace {

// The standard has nothing in its place.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
using Utf8 = std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>;
#pragma GCC diagnostic pop

bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }

/// With each run of UTF-8 as \U escapes, between `before` and `after`. Other bytes stay.
std::string with_universal_names(std::string_view text, std::string_view before = "",
                                 std::string_view after = "") {
  std::string result;
  for (const char* at = text.begin(); at != text.end();) {
    const char* const begin = std::find_if_not(at, text.end(), is_ascii);
    result.append(at, begin);
    at = std::find_if(begin, text.end(), is_ascii);
    if (begin == at) break;
    const std::u32string characters = Utf8("", U"?").from_bytes(begin, at);
    if (characters == U"?" || characters.empty()) {
      result.append(begin, at);
      continue;
    }
    result += before;
    for (const char32_t one : characters) result += fmt::format("\\U{:08X}", std::uint32_t{one});
    result += after;
  }
  return result;
}

/// With a number for \e, and in a narrow literal the bytes of each \u and \U.
std::string with_plain_escapes(std::string_view text, bool narrow) {
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    result += text[at];
    if (text[at] != '\\' || ++at == text.size()) continue;
    const std::string_view digits = text.substr(at + 1, text[at] == 'u' ? 4 : 8);
    std::uint32_t code = 0;
    if (text[at] == 'e' || text[at] == 'E') {
      result += "033";
    } else if (narrow && (text[at] == 'u' || text[at] == 'U') && !digits.empty() &&
               std::from_chars(digits.begin(), digits.end(), code, 16).ptr == digits.end()) {
      result.pop_back();
      for (const char byte : Utf8("?").to_bytes(char32_t{code}))
        result += fmt::format("\\{:03o}", static_cast<unsigned char>(byte));
      at += digits.size();
    } else {
      result += text[at];
    }
  }
  return result;
}

/// Such as "u8" for the literal at `at`, or for the name there that is a literal's prefix.
std::string_view encoding_at(const TokenRun& tokens, std::size_t at) {
  const std::string_view text = tokens[at].text;
  if (tokens[at].kind == Token::Kind::literal) return text.substr(0, text.find_first_of("R\"'"));
  const bool is_prefix = (text == "L" || text == "u" || text == "U" || text == "u8") &&
                         tokens.is_joined(at) && tokens[at + 1].kind == Token::Kind::literal;
  return is_prefix ? text : "";
}

std::string respelled(std::string_view literal, std::string_view encoding) {
  const auto quote = literal.find_first_of("\"'");
  if (quote == 0) {
    const std::string plain = with_plain_escapes(literal, encoding.empty());
    return encoding.empty() ? plain : with_universal_names(plain);
  }
  if (encoding.empty()) return std::string(literal);
  // A raw string is closed for the escapes, and opened again.
  const std::string_view opening = literal.substr(0, literal.find('(') + 1);
  const std::string_view delimiter = opening.substr(quote + 1, opening.size() - quote - 2);
  return with_universal_names(literal, fmt::format("){}\" {}\"", delimiter, encoding),
                              fmt::format("\" {}", opening));
}

/// The standard's are of one or two small letters, and those of users start with one underscore.
bool is_suffix(std::string_view name) {
  return name.starts_with('_') ? !name.starts_with("__") : name.size() <= 2 && name[0] >= 'a';
}

}  // namespace

void respell_literals(const TokenRun& tokens, Edits& edits) {
  const auto is_part = [&](std::size_t at) {
    return tokens[at].kind == Token::Kind::literal || !encoding_at(tokens, at).empty();
  };
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view text = tokens[at].text;
    if (tokens.is_name(at) && !std::ranges::all_of(text, is_ascii))
      edits.replace(text, with_universal_names(text));
    if (!is_part(at)) continue;

    // Strings that are joined share one prefix.
    std::size_t end = at;
    std::string_view encoding;
    for (; is_part(end); ++end) encoding = std::max(encoding, encoding_at(tokens, end));
    const bool is_named = tokens[at - 1] == "operator";
    for (; at < end; ++at) {
      if (tokens.is_name(at)) continue;
      if (std::string now = respelled(tokens[at].text, encoding); now != tokens[at].text)
        edits.replace(tokens[at].text, std::move(now));
    }
    --at;
    if (!is_named && tokens.is_joined(at) && tokens.is_name(end) && !is_suffix(tokens[end].text))
      edits.insert_after(tokens[at].text, " ");
  }
}

std::optional<std::string> without_long_raw_strings(std::string_view text, std::string_view joint) {
  if (!contains(text, "R\"")) return std::nullopt;
  Edits edits(text);
  for (const Token& token : tokenise(text, false)) {
    const auto quote = token.text.find('"');
    const auto open = token.text.find('(');
    if (token.kind != Token::Kind::literal || quote == 0 || open > token.text.rfind(')') ||
        !contains(token.text, "\n") || !token.text.substr(0, quote).ends_with('R'))
      continue;
    std::string plain = fmt::format("{}\"", token.text.substr(0, quote - 1));
    const std::string_view inner = token.text.substr(open + 1, token.text.rfind(')') - open - 1);
    for (const char c : replace_all(inner, "\r\n", "\n")) {
      if (c == '\\' || c == '"' || c == '?') plain += '\\';
      plain += c == '\n' ? "\\n" + std::string(joint) : std::string(1, c);
    }
    edits.replace(token.text, plain + '"');
  }
  return edits.count() == 0 ? std::nullopt : std::optional(edits.apply());
}

}  // namespace cukiln::detail
