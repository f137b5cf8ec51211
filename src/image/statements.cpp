#include "image/statements.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::string_view ptx_blanks = " \t\r\n";

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n[{("));
  text = trim(text.substr(word.size()));
  return word;
}

Statement read_statement(std::string_view text) {
  Statement one{text.starts_with('.') ? Statement::Kind::directive : Statement::Kind::instruction,
                text};
  if (text.starts_with('@')) {
    text = trim(text.substr(1));
    one.guard = take_word(text);
  }
  one.opcode = take_word(text);
  int depth = 0;
  for (std::size_t start = 0, at = 0; !text.empty() && at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : ',';
    depth += static_cast<int>(c == '[' || c == '{' || c == '(') -
             static_cast<int>(c == ']' || c == '}' || c == ')');
    if (c != ',' || (depth > 0 && at < text.size())) continue;
    one.operands.push_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  return one;
}

}  // namespace

bool Statement::is(std::string_view names) const {
  return kind == Kind::instruction && !opcode.empty() &&
         is_among(opcode.substr(0, opcode.find('.')), names);
}

bool Statement::has(std::string_view modifiers) const {
  for (auto at = opcode.find('.'); at != std::string_view::npos;) {
    const auto next = opcode.find('.', at + 1);
    if (next != at + 1 && is_among(opcode.substr(at + 1, next - at - 1), modifiers)) return true;
    at = next;
  }
  return false;
}

bool Statement::has_result() const {
  return kind == Kind::instruction && !operands.empty() && !operands[0].starts_with('[') &&
         !is("bra brx call nanosleep pmevent cp") && (!is("bar barrier") || has("red"));
}

std::string bare_ptx(std::string_view text) {
  std::string bare;
  bare.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const auto past = [&](std::string_view end, std::size_t from) {
      return std::min(rest.find(end, from), rest.size() - end.size()) + end.size();
    };
    const auto opens = [&](std::string_view word) {
      return rest.starts_with(word) && rest.size() > word.size() &&
             contains(" \t", rest.substr(word.size(), 1));
    };
    if (rest.starts_with("/*")) {
      at += past("*/", 2);
      bare += ' ';
    } else if (rest.starts_with("//") || (rest[0] == '.' && (opens(".loc") || opens(".file")))) {
      at += std::min(rest.find('\n'), rest.size());
    } else if (rest[0] == '.' && opens(".section")) {
      at += past("}", 0);
    } else {
      const std::size_t size = rest[0] == '"' ? past("\"", 1) : 1;
      bare += rest.substr(0, size);
      at += size;
    }
  }
  return bare;
}

std::vector<Statement> statements_of(std::string_view body) {
  std::vector<Statement> all;
  while (true) {
    body.remove_prefix(std::min(body.find_first_not_of(" \t\r\n;"), body.size()));
    if (body.empty()) return all;
    const auto name = static_cast<std::size_t>(
        std::ranges::find_if_not(body, [](char c) { return is_name_char(c) || c == '%'; }) -
        body.begin());
    const std::size_t next = body.find_first_not_of(ptx_blanks, name);
    if (body[0] == '{' || body[0] == '}') {
      all.push_back(
          {body[0] == '{' ? Statement::Kind::open : Statement::Kind::close, body.substr(0, 1)});
    } else if (next != std::string_view::npos && body[next] == ':' &&
               !body.substr(next).starts_with("::")) {
      all.push_back({Statement::Kind::label, body.substr(0, next + 1), {}, body.substr(0, name)});
    } else {
      all.push_back(read_statement(body.substr(0, body.find(';'))));
    }
    body.remove_prefix(all.back().text.size());
  }
}

std::vector<std::string_view> names_in(std::string_view operand) {
  std::vector<std::string_view> names;
  for (std::size_t at = 0; at < operand.size(); ++at) {
    if (!is_name_char(operand[at]) && operand[at] != '%') continue;
    const std::size_t start = at;
    while (at + 1 < operand.size() && (is_name_char(operand[at + 1]) || operand[at + 1] == '.'))
      ++at;
    const std::string_view name = operand.substr(start, at + 1 - start);
    if (!is_digit(name[0]) && name != "_") names.push_back(name);
  }
  return names;
}

}  // namespace cukiln::detail
