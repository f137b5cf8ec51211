#include "worker/host_code/remedy.hpp"

#include "worker/compiler/messages.hpp"

#include <algorithm>
#include <span>

namespace cukiln::detail {
namespace {

/// Its type is that of its body, unless "->" gives it.
bool is_deduced(const SplitFile& file, const Declaration& one) {
  const auto& items = file.layout.items;
  bool deduced = false;
  for (std::size_t i = one.begin; i < one.body; i = file.layout.after(i)) {
    if (items[i] == "-" && items[i + 1] == ">" && items[i - 1] != "operator") deduced = false;
    if (items[i].traits & trait::deduced) deduced = true;
    if (items[i] == "decltype" && i + 2 < one.body && items[i + 2] == "auto") deduced = true;
  }
  return deduced;
}

bool is_static_member(const SplitFile& file, const Declaration& one) {
  const auto& items = file.layout.items;
  return one.parent != none && !one.is_template && !one.indivisible &&
         (items[one.begin] == "static" || items[one.begin + 1] == "static");
}

/// `TEST(name) { ... }`: a macro stands for the head of a host function.
bool is_macro_function(const SplitFile& file, const Declaration& one) {
  const auto& items = file.layout.items;
  if (one.kind != Kind::opaque || one.parent != none || one.indivisible ||
      one.end - one.begin < 5 || items[one.begin + 1] != "(")
    return false;
  const std::size_t body = file.layout.after(one.begin + 1);
  if (body >= one.end || items[body] != "{" || file.layout.after(body) != one.end) return false;
  // What the macro opens may be a class or a namespace.
  if (one.end < items.size() && items[one.end] == ";") return false;
  for (std::size_t at = one.begin; at < one.end; ++at) {
    const unsigned matter = trait::constant | trait::opens_scope | trait::pragma;
    if (items[at].traits & (trait::device | (at < body ? matter : 0U))) return false;
  }
  return items[one.begin].text.find_first_of("abcdefghijklmnopqrstuvwxyz") ==
         std::string_view::npos;
}

/// `DEFINE_FLAG(name);`: a macro stands for host variables and functions, and for nothing else.
bool is_macro_variable(const SplitFile& file, const Declaration& one) {
  const auto& items = file.layout.items;
  if (one.kind != Kind::opaque || one.parent != none || one.indivisible ||
      one.end - one.begin < 3 || items[one.begin + 1] != "(" ||
      !(items[one.begin].traits & (trait::structure | trait::pastes)))
    return false;
  const std::size_t end = file.layout.after(one.begin + 1);
  const auto matters = [](const Layout::Item& item) {
    return (item.traits & (trait::shares | trait::device | trait::pragma)) != 0;
  };
  return (end >= one.end || items[end] == ";") &&
         std::ranges::none_of(std::span(items).subspan(one.begin, one.end - one.begin), matters);
}

}  // namespace

bool any_named(const SplitFile& file, const Declaration& one, const Reach::Names& names) {
  return std::ranges::any_of(
      one.names, [&](std::size_t at) { return names.contains(file.layout.items[at].text); });
}

bool is_constexpr_helper(const Declaration& one) {
  return one.kind == Kind::function && one.has(trait::constant) && !one.has(trait::device) &&
         one.parent == none && one.owner.empty() && !one.is_operator && !one.is_specialisation;
}

Fate without_body(const SplitFile& file, const Declaration& one) {
  if (one.kind == Kind::record || one.body == one.end || one.body == one.begin || one.indivisible ||
      one.has(trait::constant) || (one.names.empty() && !one.is_operator) ||
      file.layout.items[one.end - 1] != "}" || file.layout.items[one.begin] == "-" ||
      is_deduced(file, one))
    return Fate::kept;
  // A definition outside its class cannot be turned into a declaration, and needs none.
  return one.owner.empty() || one.is_specialisation ? Fate::declared : Fate::dropped;
}

Fate without_value(const Declaration& one) {
  if (one.parent != none || one.is_template || one.indivisible) return Fate::kept;
  return one.owner.empty() ? Fate::hidden : Fate::dropped;
}

std::optional<std::size_t> foldable_const(const SplitFile& file, const Declaration& one) {
  std::optional<std::size_t> found;
  if (one.kind != Kind::variable || one.parent != none || one.has(trait::constant | trait::device))
    return found;
  for (std::size_t i = one.begin; i < one.end; i = file.layout.after(i)) {
    const Token& token = file.layout.items[i];
    if (token == "=" || token == "{") return found;
    if (token == "*" || token == "&" || token == "<" || token == "extern") break;
    if (token == "const") found = i;
  }
  return std::nullopt;
}

Fate remedy_for(const SplitFile& file, std::size_t index, const Reach& reach,
                std::string_view error) {
  const Declaration& one = file.declarations[index];
  const Fate now = file.fates[index];
  if (now == Fate::dropped) return now;
  if (const Fate less = without_body(file, one); less > now && !one.has(trait::device)) return less;
  const bool used = any_named(file, one, reach.live);
  if (file.is_library) {
    const bool matters = used || one.is_specialisation || one.is_operator || one.names.empty();
    return matters || one.parent != none ? now : Fate::dropped;
  }
  const bool runs = is_about(error, Topic::dynamic_initialiser);
  if (runs && one.kind == Kind::record && one.body != one.end && one.parent == none &&
      !one.indivisible && !(file.layout.items[one.begin].traits & trait::device) &&
      !reach.live.contains(file.layout.items[one.body].text))
    return Fate::declared;
  if (one.has(trait::device)) return now;
  if ((is_macro_function(file, one) && !is_about(error, Topic::failed_assertion)) ||
      (runs && is_macro_variable(file, one)))
    return Fate::dropped;
  // An instantiation of a host function, by a macro. It fails since the body is gone.
  if (one.kind == Kind::opaque && is_about(error, Topic::missing_template_body)) {
    const auto items = std::span(file.layout.items).subspan(one.begin, one.end - one.begin);
    const auto matters = [](const Layout::Item& item) {
      return (item.traits & (trait::defines | trait::device)) != 0;
    };
    if (std::ranges::none_of(items, matters)) return Fate::dropped;
  }
  if (runs && now == Fate::kept && foldable_const(file, one)) return Fate::folded;
  switch (one.kind) {
    case Kind::variable:
      return std::max(now, runs && is_static_member(file, one) ? Fate::hidden : without_value(one));
    case Kind::nameless: return is_about(error, Topic::failed_assertion) ? now : Fate::dropped;
    case Kind::instantiation: return any_named(file, one, reach.on_device) ? now : Fate::dropped;
    case Kind::function: {
      // `Timer timer(clock);` reads as a function.
      if (runs && one.body == one.end) return std::max(now, without_value(one));
      // A constructor's name is its class's, and so is used.
      const bool matters = used || any_named(file, one, reach.members) || one.is_operator ||
                           one.has(trait::is_virtual);
      return one.parent != none && !matters ? Fate::dropped : now;
    }
    default: return now;
  }
}

}  // namespace cukiln::detail
