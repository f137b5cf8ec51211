#include "compile/ptx.hpp"

#include "base/archive.hpp"
#include "base/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// Takes the next word, ".directive", string or mark off `rest`; empty at the end.
std::string_view next_token(std::string_view& rest) {
  const auto skip_past = [&](std::string_view end, std::size_t from) {
    const auto at = rest.find(end, from);
    return take_bytes(rest, at == std::string_view::npos ? rest.size() : at + end.size());
  };
  while (!rest.empty()) {
    if (rest.starts_with("//")) {
      skip_past("\n", 2);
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

/// Reads such as ".align 8 .b8 name[16]", up to the mark that follows it.
struct Declarator {
  explicit Declarator(std::string_view& rest) {
    std::uint64_t count = 1;
    for (end = next_token(rest); !end.empty(); end = next_token(rest)) {
      if (!name.empty() && (end == "," || end == ")" || end == ";" || end == "=")) break;
      if (end == "[") {
        count *= leading_number(next_token(rest));
        type.kind = TypeKind::unknown;
      } else if (is_name(end)) {
        name = end;
      } else if (end.size() > 2 && end[0] == '.' && is_digit(end[2]) && end[1] != 'v') {
        type.size = leading_number(end.substr(2)) / 8;
        type.kind = end[1] == 'f' ? TypeKind::floating : TypeKind::unknown_bits;
        if (end[1] == 'b') type.kind = TypeKind::unknown;
      } else if (end == ".v2" || end == ".v4") {
        count *= leading_number(end.substr(2));
      }
    }
    type.size *= count;
    if (type.kind == TypeKind::floating) type.name = type.size == 8 ? "double" : "float";
  }

  std::string_view name;
  std::string_view end;
  TypeLevel type;
};

void read_function(std::string_view rest, PtxItem& item) {
  int depth = 0;
  for (auto token = next_token(rest); !token.empty() && item.name.empty();
       token = next_token(rest)) {
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (depth != 0 || !is_name(token)) continue;
    item.name = token;
    if (item.kind != PtxItem::Kind::entry || next_token(rest) != "(") return;
    while (next_token(rest) == ".param") {
      const Declarator param(rest);
      item.params.push_back(param.type);
      if (param.end != ",") break;
    }
  }
}

}  // namespace

Ptx::Ptx(std::string_view text) : text_(text) {
  std::string_view rest = text;
  for (auto first = next_token(rest); !first.empty(); first = next_token(rest)) {
    if (first == ".version" || first == ".target" || first == ".address_size" || first == ".file") {
      if (first == ".target") target_ = next_token(rest);
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      continue;
    }
    int depth = 0;
    bool initialiser = false;
    for (auto token = first; depth > 0 || token != ";"; token = next_token(rest)) {
      if (token.empty()) throw CorruptData("it ends within a declaration");
      initialiser = initialiser || (depth == 0 && token == "=");
      if (token == "{") ++depth;
      if (token == "}" && --depth <= 0 && !initialiser) break;
    }
    add({first.data(), rest.data()});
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

void Ptx::add(std::string_view text) {
  PtxItem item{.text = text};
  std::string_view rest = text;
  for (auto token = next_token(rest); token.starts_with('.'); token = next_token(rest)) {
    if (token == ".extern") item.external = true;
    if (token == ".visible") item.visible = true;
    if (token == ".weak" || token == ".common") item.visible = item.weak = true;
    if (token == ".entry" || token == ".func") {
      item.kind = token == ".entry" ? PtxItem::Kind::entry : PtxItem::Kind::function;
      read_function(rest, item);
      break;
    }
    if (token == ".global" || token == ".const") {
      const Declarator variable(rest);
      item.kind = PtxItem::Kind::variable;
      item.name = variable.name;
      item.size = variable.type.size;
      break;
    }
  }
  if (item.name.empty()) return;
  // A definition replaces the forward declaration before it.
  const auto [known, added] = by_name_.emplace(item.name, items_.size());
  if (added) {
    items_.push_back(std::move(item));
  } else if (!item.external) {
    items_[known->second] = std::move(item);
  }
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
