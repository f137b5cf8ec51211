#include "worker/host_code/namespaces.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

struct NamespaceBody {
  std::string_view name;
  /// That of the outermost one around it, or its own.
  std::string_view outermost;
  std::size_t begin;
  std::size_t end;

  [[nodiscard]] bool holds(std::size_t at) const { return begin <= at && at < end; }
};

/// The namespace that a macro opens, itself or by the macro that it starts with.
std::string_view opened_by(const Macro* macro, const Macros& macros) {
  for (int depth = 0; macro && !macro->words.empty() && depth < 8; ++depth) {
    const auto word = std::ranges::find(macro->words, "namespace");
    if (word != macro->words.end()) return word + 1 == macro->words.end() ? "" : word[1];
    macro = macros.find(macro->words.front());
  }
  return {};
}

/// Outer ones come before those in them. Unnamed and inline ones are left to those around them.
std::vector<NamespaceBody> namespace_bodies(const SplitFile& file, const Macros& macros) {
  std::vector<NamespaceBody> bodies;
  const auto& items = file.layout.items;
  std::size_t outer = 0;
  const auto add = [&](std::string_view name, std::size_t opener) {
    if (name.empty() || macros.find(name) || items[opener].close == opener) return;
    // In `namespace a::b {`, the two have one brace.
    const bool is_inner =
        !bodies.empty() && (bodies[outer].holds(opener) || bodies[outer].begin == opener + 1);
    if (!is_inner && items[opener].depth != 0) return;
    if (!is_inner) outer = bodies.size();
    bodies.push_back({name, is_inner ? bodies[outer].name : name, opener + 1, items[opener].close});
  };
  for (std::size_t at = 0; !file.layout.lost && !file.is_library && at < items.size(); ++at) {
    if (items[at].kind != Token::Kind::name) continue;
    if (items[at].close != at) add(opened_by(macros.find(items[at].text), macros), at);
    if (items[at] != "namespace" || (at > 0 && items[at - 1] == "inline" && items[at].depth == 0))
      continue;
    std::size_t brace = at + 1;
    while (brace < items.size() && (items[brace].kind == Token::Kind::name || items[brace] == "::"))
      ++brace;
    for (std::size_t name = at + 1; name < brace && brace < items.size(); name += 2) {
      if (items[brace] == "{") add(items[name].text, brace);
    }
  }
  return bodies;
}

/// Past the template arguments that start at `at`, if any do.
std::size_t past_arguments(const Layout& layout, std::size_t at) {
  const auto& items = layout.items;
  for (int angles = 0; at < items.size() && items[at] != ";"; at = layout.after(at)) {
    if (angles == 0 && items[at] != "<") break;
    angles += static_cast<int>(items[at] == "<") - static_cast<int>(items[at] == ">");
  }
  return at;
}

/// The names that go with the namespaces, and the declarations outside them that use those.
class LostNames {
public:
  LostNames(const std::vector<SplitFile>& files, const Macros& macros, const HostNamespaces& names)
      : macros_(macros), namespaces_(names) {
    for (const SplitFile& file : files) {
      for (const NamespaceBody& body : namespace_bodies(file, macros)) {
        if (names.contains(body.name) && !names.contains(body.outermost))
          namesakes_.emplace(body.outermost, body.name);
      }
      for (const auto& [begin, end] : file.emptied) learn_classes(file.layout, begin, end);
    }
    for (const SplitFile& file : files) {
      for (const auto& [begin, end] : file.emptied) {
        for (std::size_t at = begin; at < end; ++at) learn_alias(file.layout, at);
      }
    }
  }

  void add_alias(const SplitFile& file, const Declaration& one) {
    aliases_.insert(file.layout.items[one.names.back()].text);
    learn_alias(file.layout, one.begin);
  }

  /// Where the part of a declaration before its body has `name::` for one of them. `around` is
  /// the outermost namespace that it lies in.
  [[nodiscard]] std::vector<std::size_t> mentions(const SplitFile& file, const Declaration& one,
                                                  std::string_view around) const {
    const auto& items = file.layout.items;
    std::vector<std::size_t> found;
    for (std::size_t at = one.begin; at + 1 < one.body && items[at] != "{"; ++at) {
      if (items[at + 1] != "::") continue;
      const std::string_view name = items[at].text;
      const bool follows = at > one.begin && items[at - 1] == "::";
      const bool is_nested =
          follows ? at > one.begin + 1 && items[at - 2].kind == Token::Kind::name &&
                        !is_among(items[at - 2].text,
                                  "class const constexpr enum inline static struct typedef "
                                  "typename using volatile")
                  : namesakes_.contains({around, name});
      if (aliases_.contains(name) || (namespaces_.contains(name) && !is_nested))
        found.push_back(at);
    }
    return found;
  }

  /// Whether only code that has one of the lost classes can come to use the specialisation or
  /// function: it belongs to one, or has one as a template argument or a parameter with no default.
  /// A lost constant, trait or alias of `int` does not do, as any code may match what it stands
  /// for.
  [[nodiscard]] bool needs_class(const SplitFile& file, const Declaration& one,
                                 const std::vector<std::size_t>& mentions) const {
    const auto& items = file.layout.items;
    std::size_t at = one.begin;
    while (items[at] == "template" && at + 1 < one.body && items[at + 1] == "<")
      at = past_arguments(file.layout, at + 1);
    const auto is_name = [&](std::size_t i) { return std::ranges::count(one.names, i) != 0; };
    // From this depth on, the arguments are those of a trait.
    constexpr int no_trait = 1 << 20;
    int computed = no_trait;
    int angles = 0;
    bool after_name = false;
    bool found = false;
    for (; at < one.body && items[at] != "{" && items[at] != ";"; ++at) {
      const Token& item = items[at];
      const int depth = angles + items[at].depth - items[one.begin].depth;
      if (item == "=" && depth > 0) return false;
      if (found && (depth == 0 || (depth == 1 && item == ","))) return true;
      if (after_name && depth == 0 && (item == ":" || items[at - 1] == ")") && item != "(") break;
      after_name = after_name || (depth == 0 && (item == "operator" || is_name(at)));
      if (item == "<" && (depth > 0 || !one.is_operator || !after_name)) {
        const std::size_t end = past_arguments(file.layout, at);
        const std::string_view name = items[at - 1].text;
        if (name.ends_with("_t") || name.ends_with("_v") || (end < one.body && items[end] == "::"))
          computed = std::min(computed, angles + 1);
        ++angles;
      }
      if (item == ">" && angles > 0 && --angles < computed) computed = no_trait;
      if (computed != no_trait || std::ranges::count(mentions, at) == 0) continue;
      const std::size_t last = last_part(file.layout, at);
      if (depth == 0 && (is_name(last) || items[last] == "operator")) return true;
      if (depth == 0 && past_arguments(file.layout, last + 1) < one.body &&
          items[past_arguments(file.layout, last + 1)] == "::")
        found = items[last] == one.owner;
      found = found || (after_name && depth > 0 && is_class(file.layout, last));
    }
    return found;
  }

private:
  /// Of `a::b::c`.
  static std::size_t last_part(const Layout& layout, std::size_t at) {
    while (at + 2 < layout.items.size() && layout.items[at + 1] == "::") at += 2;
    return at;
  }

  [[nodiscard]] bool is_class(const Layout& layout, std::size_t at) const {
    std::string_view name = layout.items[at].text;
    if (const Macro* macro = macros_.find(name); macro && !macro->words.empty())
      name = macro->words.front();
    const std::size_t end = past_arguments(layout, at + 1);
    return classes_.contains(name) && end < layout.items.size() && layout.items[end] != "::";
  }

  void learn_classes(const Layout& layout, std::size_t at, std::size_t end) {
    for (const auto& items = layout.items; at + 2 < end; ++at) {
      if (!is_among(items[at].text, "class enum struct union")) continue;
      const std::size_t name = at + (macros_.find(items[at + 1].text) ? 2 : 1);
      if (name + 1 < end && is_among(items[name + 1].text, "{ : ; final"))
        classes_.insert(items[name].text);
    }
  }

  void learn_alias(const Layout& layout, std::size_t at) {
    const auto& items = layout.items;
    if (at + 4 >= items.size() || items[at] != "using" || items[at + 2] != "=") return;
    if (is_class(layout, last_part(layout, at + (items[at + 3] == "::" ? 4 : 3))))
      classes_.insert(items[at + 1].text);
  }

  const Macros& macros_;
  const HostNamespaces& namespaces_;
  /// Other namespaces with the name of a lost one, each after its outermost one.
  std::set<std::pair<std::string_view, std::string_view>> namesakes_;
  /// Those that are declared outside the namespaces.
  Reach::Names aliases_;
  /// With the enums, and the aliases of either.
  Reach::Names classes_;
};

/// The last word of the statement that starts at `at`.
std::string_view last_word(const Layout& layout, std::size_t at) {
  while (at + 1 < layout.items.size() && layout.items[at + 1] != ";") ++at;
  return layout.items[at].text;
}

/// The namespaces that using-directives name, also by way of aliases.
Reach::Names nominated_namespaces(const std::vector<SplitFile>& files) {
  std::vector<std::string_view> pending;
  std::multimap<std::string_view, std::string_view> aliases;
  for (const SplitFile& file : files) {
    const auto& items = file.layout.items;
    for (std::size_t at = 0; at + 2 < items.size(); ++at) {
      if (items[at] != "namespace") continue;
      if (items[at + 2] == "=") aliases.emplace(items[at + 1].text, last_word(file.layout, at));
      if (at > 0 && items[at - 1] == "using" && !is_within(file.emptied, at))
        pending.push_back(last_word(file.layout, at));
    }
  }
  Reach::Names nominated;
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (!nominated.insert(name).second) continue;
    for (auto [alias, end] = aliases.equal_range(name); alias != end; ++alias)
      pending.push_back(alias->second);
  }
  return nominated;
}

}  // namespace

std::string_view host_namespace_at(const std::vector<SplitFile>& files, const Macros& macros,
                                   const SplitFile& file, std::size_t at) {
  const std::vector<NamespaceBody> here = namespace_bodies(file, macros);
  const auto around = std::ranges::find_if(here, [&](const auto& one) { return one.holds(at); });
  if (around == here.end()) return {};
  for (const SplitFile& other : files) {
    // It may be opened where its end is not known.
    if (other.layout.lost && contains(other.layout.text, around->name)) return {};
    for (const NamespaceBody& body : namespace_bodies(other, macros)) {
      for (std::size_t i = body.begin; body.outermost == around->name && i < body.end; ++i) {
        if (other.layout.items[i].traits & trait::device) return {};
      }
    }
  }
  return around->name;
}

void leave_out_namespaces(std::vector<SplitFile>& files, const Macros& macros,
                          const HostNamespaces& names) {
  for (SplitFile& file : files) {
    file.emptied.clear();
    file.lost_overloads.clear();
    if (names.empty()) continue;
    for (const NamespaceBody& body : namespace_bodies(file, macros)) {
      if (body.name == body.outermost && names.contains(body.name))
        file.emptied.emplace_back(body.begin, body.end);
    }
  }
  if (names.empty()) return;
  LostNames lost(files, macros, names);
  for (SplitFile& file : files) {
    if (file.is_library) continue;
    const std::vector<NamespaceBody> bodies = namespace_bodies(file, macros);
    auto with_attributes = file.emptied;
    for (std::size_t i = 0; i < file.declarations.size(); ++i) {
      const Declaration& one = file.declarations[i];
      if (one.parent != none || one.has(trait::device)) continue;
      if (is_within(file.emptied, one.begin)) {
        file.at_least[i] = Fate::dropped;
        continue;
      }
      const auto around =
          std::ranges::find_if(bodies, [&](const auto& body) { return body.holds(one.begin); });
      const auto mentions = lost.mentions(file, one, around == bodies.end() ? "" : around->name);
      if (mentions.empty()) continue;
      if (one.is_specialisation || one.is_operator || one.kind == Kind::function) {
        // One that device code may use stays, and fails to compile if its name is in use.
        const bool is_for_host =
            (one.kind == Kind::function || one.is_operator) && !one.has(trait::constant);
        if (!lost.needs_class(file, one, mentions)) {
          if (!is_for_host) continue;
          file.lost_overloads.push_back(i);
        }
        file.at_least[i] = Fate::dropped;
        // With the macros before it, which stand for its attributes.
        std::size_t begin = one.begin;
        while (begin > 0 && !(file.layout.items[begin - 1].traits & trait::structure)) --begin;
        with_attributes.emplace_back(begin, one.end);
      } else if (one.kind == Kind::name && !one.is_template && !one.names.empty()) {
        // An alias still hides outer names, and declarations may mention it.
        file.at_least[i] = Fate::hidden;
        lost.add_alias(file, one);
      }
    }
    file.emptied = std::move(with_attributes);
  }
}

std::optional<LostName> name_lost_to_using(const std::vector<SplitFile>& files,
                                           const Macros& macros, const HostNamespaces& names,
                                           const Reach& reach) {
  if (names.empty()) return {};
  const Reach::Names nominated = nominated_namespaces(files);
  for (const SplitFile& file : files) {
    for (const NamespaceBody& body : namespace_bodies(file, macros)) {
      if (!names.contains(body.outermost)) continue;
      const bool is_nominated = nominated.contains(body.name);
      for (const Declaration& one : file.declarations) {
        if (one.parent != none || !body.holds(one.begin) || one.is_operator) continue;
        if (one.kind == Kind::function && !one.has(trait::constant)) continue;
        // A directive goes with the alias that it names, wherever that led.
        const bool is_alias = file.layout.items[one.begin] == "namespace";
        for (const std::size_t at : one.names) {
          const std::string_view name = file.layout.items[at].text;
          if ((is_nominated && reach.live.contains(name)) || (is_alias && nominated.contains(name)))
            return LostName{fmt::format("{}::{}", body.name, name), &file, file.layout.offset(at)};
        }
      }
    }
  }
  return {};
}

}  // namespace cukiln::detail
