#include "worker/reflect/definitions.hpp"

#include "support/text.hpp"

#include <set>

namespace cukiln::detail {
namespace {

/// The words that make no difference to bytes.
constexpr std::string_view idle_words =
    "const volatile mutable __restrict __restrict__ constexpr static inline typedef typename "
    "public protected private final __device__ __constant__ __managed__";

class DefinitionWriter {
public:
  DefinitionWriter(const Outline& outline, const std::vector<const Declaration*>& reached)
      : outline_(outline), text_(outline.text()), packings_(text_.packings()) {
    for (const Declaration* one : reached) {
      if (one->defines_type()) add_type(*one);
      if (one->parent != none && outline[one->parent].kind == Kind::enumeration) continue;
      for (const Declarator& declarator : one->declarators) {
        if (!outline.is_data_member(*one) && (one->tag != none || !one->defines_type()))
          add_name(*one, declarator);
      }
    }
  }

  Definitions finish() {
    std::multimap<std::string_view, std::string_view> by_last_name;
    for (const auto& one : all_) by_last_name.emplace(last_name(one.first), one.first);
    for (auto& [name, one] : all_) {
      std::set<std::string> uses(one.uses.begin(), one.uses.end());
      for (const std::string& written : mentions_[name]) {
        const auto [first, end] = by_last_name.equal_range(last_name(written));
        const std::string nearest = look_up(name, written);
        for (auto other = first; other != end; ++other) {
          if (nearest.empty() || other->second == nearest) uses.emplace(other->second);
        }
      }
      one.uses.assign(uses.begin(), uses.end());
    }
    return std::move(all_);
  }

private:
  static std::string_view last_name(std::string_view name) {
    return name.substr(name.rfind(':') + 1);
  }

  /// In the scopes around `user`, from the inside. Empty if none has it, as where a base does.
  [[nodiscard]] std::string look_up(const std::string& user, const std::string& written) const {
    for (std::string scope = user + "::";; scope.erase(scope.rfind(':', scope.size() - 3) + 1)) {
      if (all_.contains(scope + written)) return scope + written;
      if (scope.size() < 3) return {};
    }
  }

  void open(const std::string& name) {
    current_ = &all_[name];
    current_mentions_ = &mentions_[name];
    if (!current_->text.empty()) current_->text += " | ";
  }

  void say(std::string_view word) {
    std::string& text = current_->text;
    const auto is_wordy = [](char c) { return is_name_char(c) || c == '@'; };
    if (!text.empty() && (contains(";,", text.substr(text.size() - 1)) ||
                          (is_wordy(text.back()) && is_wordy(word.front()))))
      text += ' ';
    text += word;
  }

  /// `name` is left out, or with `is_member` noted as a member's.
  void write(std::size_t begin, std::size_t end, std::size_t name = none, bool is_member = false) {
    std::string written;
    for (std::size_t at = begin; at < end; ++at) {
      const std::string_view word = text_[at].text;
      if (at == name && is_member) {
        current_->members.emplace_back(word);
        say("@");
      }
      if (at == name || (text_.is_name(at) && is_among(word, idle_words))) continue;
      say(word == "class" ? "struct" : word);
      if (!text_.is_name(at)) continue;
      text_[at - 1] == "::" && text_.is_name(at - 2) ? written.append("::") : written.erase();
      written += word;
      current_mentions_->push_back(written);
    }
  }

  /// A class with no tag goes by its first alias or variable.
  [[nodiscard]] std::string name_of(const Declaration& type) const {
    const std::size_t name =
        type.tag != none || type.declarators.empty() ? type.tag : type.declarators.front().name;
    return name == none ? outline_.scope_of(type) + "(unnamed)" : outline_.full_name(type, name);
  }

  void add_type(const Declaration& one) {
    if (one.tag == none && one.kind == Kind::record && outline_.is_data_member(one)) return;
    open(name_of(one));
    write(one.begin, one.head);
    write_type(one);
    if (one.kind == Kind::enumeration) add_enumerators(one);
  }

  void write_type(const Declaration& one) {
    const std::size_t close = text_.after(one.body);
    unsigned traits = 0;
    write(one.key, one.body, one.tag);
    if (const std::size_t limit = std::prev(packings_.upper_bound(close - 1))->second)
      say(fmt::format("pack({})", limit));
    write(close, outline_.grammar().past_attributes(close, traits));
    if (one.kind != Kind::record) return;
    say("{");
    bool is_dynamic = false;
    for (const std::size_t child : outline_.children(outline_.index_of(one))) {
      const Declaration& member = outline_[child];
      if (member.has(trait::is_virtual) && !std::exchange(is_dynamic, true)) say("virtual;");
      if (member.kind == Kind::opaque) write(member.begin, member.end);
      if (outline_.is_data_member(member)) write_member(member);
    }
    say("}");
  }

  void write_member(const Declaration& member) {
    if (member.defines_type() && member.tag == none) write_type(member);
    if (member.kind == Kind::enumeration && member.tag == none)
      current_->uses.push_back(name_of(member));
    for (const Declarator& declarator : member.declarators) {
      if (!member.defines_type()) write(member.begin, member.declarators.front().begin);
      if (member.defines_type() && member.tag != none) write(member.tag, member.tag + 1);
      write(declarator.begin, declarator.type_end(), declarator.name, true);
      say(";");
    }
  }

  /// Each apart, so that one may be added where it changes no other.
  void add_enumerators(const Declaration& one) {
    const std::string type = name_of(one);
    std::size_t start = none;
    std::uint64_t steps = 0;
    for (const std::size_t child : outline_.children(outline_.index_of(one))) {
      if (outline_[child].declarators.front().value != none) {
        start = child;
        steps = 0;
      }
      const std::string name = fmt::format("{}::{}", type, text_[outline_[child].name()].text);
      all_[type].uses.push_back(name);
      open(name);
      const std::size_t value =
          start == none ? none : outline_[start].declarators.front().value + 1;
      const std::string_view first = start == none ? "0" : text_[value].text;
      if ((start == none || value + 1 == outline_[start].end) &&
          first == std::to_string(leading_number(first))) {
        say(std::to_string(leading_number(first) + steps++));
        continue;
      }
      write(value, outline_[start].end);
      if (steps++ != 0) say(fmt::format("+{}", steps - 1));
    }
  }

  /// An alias, a constant, or a function that may compute one.
  void add_name(const Declaration& one, const Declarator& declarator) {
    if (text_[declarator.name] == text_[one.tag].text) return;
    open(outline_.full_name(one, declarator.name));
    write(one.begin, one.head);
    if (one.kind == Kind::function) {
      write(one.parameters, one.end);
    } else if (text_[declarator.name - 1] == "using") {
      write(outline_.grammar().until(declarator.name, "=") + 1, one.end - 1);
    } else if (one.has(trait::is_typedef)) {
      one.defines_type() ? write(one.tag, one.tag + 1)
                         : write(one.head, one.declarators.front().begin);
      write(declarator.begin, declarator.end, declarator.name);
    } else if (declarator.value != none) {
      write(declarator.value + (text_[declarator.value] == "=" ? 1 : 0), declarator.end);
    }
  }

  const Outline& outline_;
  const Preprocessed& text_;
  const std::map<std::size_t, std::size_t> packings_;
  Definitions all_;
  /// By definition, the names in it as they are written.
  std::map<std::string, std::vector<std::string>> mentions_;
  Definition* current_ = nullptr;
  std::vector<std::string>* current_mentions_ = nullptr;
};

}  // namespace

Definitions read_definitions(const Outline& outline,
                             const std::vector<const Declaration*>& reached) {
  // In the order of the text, so that the specialisations of a template come as they did before.
  std::vector<const Declaration*> ordered = reached;
  std::sort(ordered.begin(), ordered.end());
  return DefinitionWriter(outline, ordered).finish();
}

}  // namespace cukiln::detail
