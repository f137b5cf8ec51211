#include "image/ptx.hpp"

#include "support/archive.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace cukiln::detail {
namespace {

constexpr std::size_t shared_declaration = ~std::size_t{0};

/// Takes the next word, ".directive", string or mark off `rest`; empty at the end. As for ptxas,
/// a string has no escapes.
std::string_view next_token(std::string_view& rest) {
  const auto skip_past = [&](std::string_view end, std::size_t from) {
    const auto at = rest.find(end, from);
    return take_bytes(rest, at == std::string_view::npos ? rest.size() : at + end.size());
  };
  while (!rest.empty()) {
    if (rest.starts_with("//") || rest[0] == '#' || rest.starts_with("@@")) {
      skip_past("\n", 1);
    } else if (rest.starts_with("/*")) {
      skip_past("*/", 2);
    } else if (static_cast<unsigned char>(rest[0]) <= ' ') {
      rest.remove_prefix(1);
    } else if (rest[0] == '"') {
      return skip_past("\"", 1);
    } else {
      std::size_t size = 1;
      if (rest[0] == '.' || rest[0] == '%' || is_name_char(rest[0])) {
        while (size < rest.size() && is_name_char(rest[size])) ++size;
      }
      return take_bytes(rest, size);
    }
  }
  return rest;
}

bool is_name(std::string_view token) {
  return !token.empty() && is_name_char(token[0]) && !is_digit(token[0]);
}

std::string_view peek_token(std::string_view rest) { return next_token(rest); }

/// An array's extent is a literal in one of four bases, and no expression.
std::uint64_t ptx_integer(std::string_view token) {
  if (token == "WARP_SZ") return 32;
  int base = token.starts_with('0') ? 8 : 10;
  if (token.starts_with("0x") || token.starts_with("0X")) base = 16;
  if (token.starts_with("0b") || token.starts_with("0B")) base = 2;
  if (base == 16 || base == 2) token.remove_prefix(2);
  std::uint64_t number = 0;
  std::from_chars(token.data(), token.data() + token.size(), number, base);
  return number;
}

/// Takes tokens up to the "," or closing mark that ends a declarator, and returns that.
/// `items` is how many the outermost braces among them held.
std::string_view skip_to_end(std::string_view& rest, std::uint64_t& items) {
  int depth = 0;
  for (auto token = next_token(rest); !token.empty(); token = next_token(rest)) {
    if (depth == 0 && (token == "," || token == ")" || token == ";")) return token;
    if (token == "{" || token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (depth == 1 && (token == "{" || token == ",")) ++items;
  }
  return {};
}

/// Reads such as ".align 8 .v2 .b32", up to the name that follows it. A texture has no size.
TypeLevel read_ptx_type(std::string_view& rest) {
  TypeLevel type;
  std::uint64_t lanes = 1;
  for (auto token = peek_token(rest); !token.empty() && !is_name(token) && token[0] != '%';
       token = peek_token(rest)) {
    next_token(rest);
    const std::size_t digits = token.starts_with(".bf") ? 3 : 2;
    if (token[0] != '.' || token.size() <= digits || !is_digit(token[digits])) continue;
    const std::uint64_t number = leading_number(token.substr(digits));
    if (token[1] == 'v') {
      lanes = number;
      continue;
    }
    type.size = number / 8 * (token.ends_with("x2") ? 2 : 1);
    if (token[1] == 'u' || token[1] == 's') type.kind = TypeKind::unknown_bits;
    if (token == ".f32" || token == ".f64")
      type = {TypeKind::floating, token == ".f32" ? "float" : "double", false, type.size};
  }
  return lanes == 1 ? type : TypeLevel{.size = type.size * lanes};
}

/// Reads such as "name[][16] = {...}", and the mark that follows it.
struct Declarator {
  Declarator(std::string_view& rest, TypeLevel element)
      : name(next_token(rest)), type(std::move(element)) {
    bool is_open = false;
    while (peek_token(rest) == "[") {
      next_token(rest);
      const std::string_view extent = next_token(rest);
      is_open = is_open || extent == "]";
      type = {.size = type.size * (extent == "]" ? 1 : ptx_integer(extent))};
      if (extent != "]") next_token(rest);
    }
    // "name<3>" stands for name0 to name2, and is no variable itself.
    if (peek_token(rest) == "<") name = {};
    std::uint64_t items = 0;
    end = skip_to_end(rest, items);
    if (is_open) type.size *= items;
  }

  std::string_view name;
  TypeLevel type;
  std::string_view end;
};

void read_function(std::string_view rest, PtxItem& item) {
  int depth = 0;
  for (auto token = next_token(rest); !token.empty(); token = next_token(rest)) {
    if (token == "{") {
      item.body = {token.data(), rest.data() + rest.size()};
      return;
    }
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (token == ".maxnreg" || token == ".maxntid" || token == ".reqntid") item.has_bounds = true;
    if (depth == 0 && item.name.empty() && (is_name(token) || token[0] == '%')) item.name = token;
    if (token == ".param" && item.kind == PtxItem::Kind::entry) {
      TypeLevel type = read_ptx_type(rest);
      const Declarator param(rest, std::move(type));
      item.params.push_back(param.type);
      item.param_names.push_back(param.name);
    }
  }
}

/// Takes the rest of a statement that starts with `first` off `rest`. Throws CorruptData.
void skip_statement(std::string_view first, std::string_view& rest) {
  // These have no semicolon, and the next directive may share their line.
  if (first == ".version" || first == ".target" || first == ".address_size" || first == ".file" ||
      first == ".loc") {
    const auto is_operand = [](std::string_view token) {
      return !token.empty() && (token[0] != '.' || token.size() == 1 || is_digit(token[1]));
    };
    while (is_operand(peek_token(rest))) next_token(rest);
    return;
  }
  int depth = 0;
  bool initialiser = false;
  bool is_entry = false;
  bool in_pragma = false;
  for (auto token = first;; token = next_token(rest)) {
    if (token.empty()) throw CorruptData("it ends within a declaration");
    if (token == "{") ++depth;
    if (token == "}" && --depth <= 0 && !initialiser) return;
    if (depth > 0) continue;
    initialiser = initialiser || token == "=";
    is_entry = is_entry || token == ".entry";
    in_pragma = in_pragma || (is_entry && token == ".pragma");
    if (token == ";" && !std::exchange(in_pragma, false)) return;
  }
}

}  // namespace

Ptx::Ptx(std::string_view text) : text_(text) {
  std::string_view rest = text;
  for (auto first = next_token(rest); !first.empty(); first = next_token(rest)) {
    if (first == ".target") target_ = peek_token(rest);
    skip_statement(first, rest);
    read_declaration({first.data(), rest.data()});
  }
  if (target_.empty()) throw CorruptData("it has no .target");

  for (const PtxItem& item : items_) {
    auto& uses = uses_.emplace_back();
    rest = item.text;
    for (auto token = next_token(rest); !token.empty(); token = next_token(rest)) {
      const auto found = is_name(token) ? by_name_.find(token) : by_name_.end();
      if (found != by_name_.end()) uses.push_back(found->second);
    }
  }
}

void Ptx::read_declaration(std::string_view text) {
  PtxItem item{.text = text};
  std::string_view rest = text;
  for (auto token = next_token(rest); !token.empty() && token != "{"; token = next_token(rest)) {
    if (token == ".extern") item.external = true;
    if (token == ".visible") item.visible = true;
    if (token == ".weak" || token == ".common") item.visible = item.weak = true;
    if (token == ".entry" || token == ".func") {
      item.kind = token == ".entry" ? PtxItem::Kind::entry : PtxItem::Kind::function;
      read_function(rest, item);
      return add(std::move(item));
    }
    if (token != ".global" && token != ".const") continue;
    item.kind = PtxItem::Kind::variable;
    const TypeLevel type = read_ptx_type(rest);
    for (bool more = type.size != 0; more;) {
      const Declarator variable(rest, type);
      item.name = variable.name;
      item.size = variable.type.size;
      add(item);
      more = variable.end == ",";
    }
    return;
  }
}

void Ptx::add(PtxItem item) {
  if (item.name.empty()) return;
  // A definition replaces the forward declaration before it.
  const auto [known, added] = by_name_.emplace(item.name, items_.size());
  if (!declarations_.empty() && declarations_.back().first.data() == item.text.data()) {
    declarations_.back().second = shared_declaration;
  } else {
    declarations_.emplace_back(item.text, known->second);
  }
  if (added) {
    items_.push_back(std::move(item));
  } else if (!item.external && items_[known->second].body.empty()) {
    items_[known->second] = std::move(item);
  }
}

std::string Ptx::only(const std::function<bool(const PtxItem&)>& keeps) const {
  std::string kept;
  const char* copied = text_.data();
  for (const auto& [text, index] : declarations_) {
    if (index == shared_declaration || keeps(items_[index])) continue;
    kept.append(std::exchange(copied, text.end()), text.begin());
  }
  return kept.append(copied, text_.end());
}

std::set<std::size_t> Ptx::reachable(std::vector<std::size_t> roots) const {
  std::set<std::size_t> reached(roots.begin(), roots.end());
  while (!roots.empty()) {
    const std::size_t item = roots.back();
    roots.pop_back();
    for (const std::size_t used : uses_[item]) {
      if (reached.insert(used).second) roots.push_back(used);
    }
  }
  return reached;
}

}  // namespace cukiln::detail
