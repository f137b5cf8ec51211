#include "worker/source/locals.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

class ScopeReader {
public:
  ScopeReader(const Outline& outline, std::size_t token)
      : outline_(outline), text_(outline.text()), token_(token) {}

  std::vector<Local> run(const Declaration& function) {
    add_template_parameters(function);
    add_parameters(function.parameters);
    enter(function.body, function.end, 0);
    return std::move(found_);
  }

private:
  [[nodiscard]] bool holds_token(std::size_t begin, std::size_t end) const {
    return begin < token_ && token_ < end;
  }

  void add_template_parameters(const Declaration& one) {
    if (one.parent != none) add_template_parameters(outline_[one.parent]);
    for (std::size_t at = one.begin; at < one.head && one.head != none;
         at = outline_.grammar().step(at)) {
      if (text_[at] == "<" && text_[at - 1] == "template") add_parameters(at);
    }
  }

  void add_parameters(std::size_t open) {
    for (const Declaration& one : outline_.parameters(open)) {
      if (one.name() != none) found_.push_back({one, one.name(), text_[open] == "<"});
    }
  }

  void add_variable(std::size_t name) { found_.push_back({{.kind = Kind::variable}, name}); }

  /// If a declaration starts there. In the head of a `for` or an `if` it may end at ':' or ')'.
  void add_declared(std::size_t at, bool is_in_head) {
    if (is_among(text_[at].text, "return delete throw goto new co_return co_yield break continue"))
      return;
    std::size_t open = at;
    while (is_among(text_[open].text, "const auto & static")) ++open;
    if (open != at && text_[open] == "[") {
      for (std::size_t name = open + 1; name < text_.after(open); name += 2) add_variable(name);
      return;
    }
    Declaration one = read_declaration(text_, outline_.grammar(), at);
    if (one.kind == Kind::opaque && is_in_head)
      one = read_declaration(text_, outline_.grammar(), at, Setting::parameter);
    if (one.has(trait::untyped) || one.end > token_) return;
    if (one.kind == Kind::directive) found_.push_back({one, none});
    if (one.defines_type() && one.tag != none) found_.push_back({one, one.tag});
    for (std::size_t next = one.body; one.kind == Kind::enumeration && text_.is_name(next + 1);) {
      found_.push_back({one, next + 1});
      next = outline_.grammar().until(next + 1, ",");
      if (text_[next] != ",") break;
    }
    // `Timer timer(clock);` reads as a function.
    if (one.kind == Kind::function) one.kind = Kind::variable;
    for (const Declarator& declarator : one.declarators) {
      if (declarator.name != none && one.owner == none) found_.push_back({one, declarator.name});
    }
  }

  [[nodiscard]] std::size_t past_statement(std::size_t at, int depth) const {
    constexpr int deepest = 256;
    if (depth == deepest) return text_.size();
    const std::size_t head = at + (text_[at + 1] == "constexpr" ? 2 : 1);
    if (text_[at] == "{") return text_.after(at);
    if (is_among(text_[at].text, "do else try")) return past_statement(at + 1, depth + 1);
    if (is_among(text_[at].text, "if for while switch catch"))
      return past_statement(text_.after(head), depth + 1);
    while (!contains(";)]}", text_[at].text)) at = text_.after(at);
    return at + 1;
  }

  void read_statements(std::size_t at, std::size_t end, int depth) {
    while (at < end && at < token_) {
      const bool is_label = text_[at] == "case" || (text_.is_name(at) && text_[at + 1] == ":");
      const std::size_t next =
          is_label ? outline_.grammar().until(at, ":") + 1 : past_statement(at, 0);
      if (is_among(text_[at].text, "if for while switch catch")) {
        // What the head of an `if` declares is in scope after each `else` too.
        std::size_t last = next;
        while (text_[at] == "if" && text_[last] == "else") last = past_statement(last, 0);
        const std::size_t open = at + (text_[at + 1] == "constexpr" ? 2 : 1);
        if (!holds_token(at, last)) {
          at = last;
          continue;
        }
        for (std::size_t part = open; text_[part] == "(" || text_[part] == ";";) {
          add_declared(part + 1, true);
          for (++part; !contains(";)", text_[part].text);) part = text_.after(part);
        }
        if (holds_token(open, text_.after(open))) return enter(open, text_.after(open), depth);
        at = text_.after(open);
      } else if (is_among(text_[at].text, "do else try")) {
        at = holds_token(at, next) ? at + 1 : next;
      } else if (holds_token(at, next)) {
        return enter(at, next, depth);
      } else {
        if (!is_label && text_[at] != "{") add_declared(at, false);
        at = next;
      }
    }
  }

  /// Goes into the bracket that has the token, by way of any lambdas.
  void enter(std::size_t at, std::size_t end, int depth) {
    constexpr int deepest = 256;
    std::size_t captures = none;
    for (; at < end && !holds_token(at, text_.after(at)); at = text_.after(at)) {
      if (text_[at] == "[") captures = at;
      if (text_[at] == "," || text_[at] == "{") captures = none;
    }
    if (at >= end || depth == deepest) return;
    if (text_[at] != "{") return enter(at + 1, text_.after(at), depth + 1);
    if (captures != none) {
      for (std::size_t i = captures + 1; i < text_.after(captures); i = text_.after(i)) {
        if (text_.is_name(i) && text_[i + 1] == "=") add_variable(i);
      }
      std::size_t open = text_.after(captures);
      while (open < at && text_[open] != "(") open = text_.after(open);
      if (open < at) add_parameters(open);
    }
    read_statements(at + 1, text_.after(at) - 1, depth + 1);
  }

  const Outline& outline_;
  const Preprocessed& text_;
  const std::size_t token_;
  std::vector<Local> found_;
};

}  // namespace

std::vector<Local> locals_at(const Outline& outline, const Declaration& function,
                             std::size_t token) {
  return ScopeReader(outline, token).run(function);
}

}  // namespace cukiln::detail
