#include "worker/host_code/layout.hpp"

#include <algorithm>
#include <limits>

namespace cukiln::detail {
namespace {

class Pairer {
public:
  Pairer(Layout& layout, const Macros& macros) : layout_(layout), macros_(macros) {}

  void run() {
    for (const Token& token : tokenise(layout_.text)) {
      if (token.kind == Token::Kind::directive) {
        directive(Directive(token.text));
      } else if (!groups_.back().never) {
        add(token);
      }
    }
    if (!open_.empty()) lose(open_.back().at);
  }

private:
  struct Open {
    std::size_t at;
    char closer;
  };
  /// An #if, at its current branch.
  struct Group {
    std::uint32_t branch = 0;
    int depth_before = 0;
    /// The fewest brackets that were open within it.
    int lowest = 0;
    bool never = false;
    bool twin = false;
  };

  void lose(std::size_t at) { layout_.lost = layout_.lost.value_or(at); }

  void directive(const Directive& line) {
    const bool zero = line.rest.size() == 1 && line.rest[0] == "0";
    if (line.word.starts_with("if")) {
      const Group outer = groups_.back();
      groups_.push_back({++branches_, depth_, depth_, outer.never || zero, outer.twin});
    } else if (line.word.starts_with("el") && groups_.size() > 1) {
      Group& group = groups_.back();
      group.twin = group.twin || depth_ != group.depth_before || group.lowest < group.depth_before;
      group.never = groups_.end()[-2].never || zero;
      group.branch = ++branches_;
      depth_ = group.depth_before;
    } else if (line.word == "endif" && groups_.size() > 1) {
      const int lowest = groups_.back().lowest;
      groups_.pop_back();
      groups_.back().lowest = std::min(groups_.back().lowest, lowest);
      if (!groups_.back().twin) depth_ = static_cast<int>(open_.size());
    } else if (line.word.starts_with("include") && !groups_.back().never) {
      layout_.includes.push_back({line.included(), layout_.items.size()});
    }
  }

  /// Digraphs, and a name that a backslash divides, are not what they seem to the tokeniser.
  [[nodiscard]] bool is_disguised(const Token& token) const {
    if (layout_.items.empty()) return false;
    const Token& last = layout_.items.back();
    const std::string_view gap(last.text.data() + last.text.size(), token.text.data());
    if (gap.empty()) return (last == "<" && token == "%") || (last == "%" && token == ":");
    return last.kind == Token::Kind::name && token.kind != Token::Kind::mark &&
           (gap == "\\\n" || gap == "\\\r\n");
  }

  void add(const Token& token) {
    Group& group = groups_.back();
    const std::size_t at = layout_.items.size();
    if (is_disguised(token)) lose(at);
    layout_.items.push_back({token, macros_.traits(token), depth_, group.branch, at, group.twin});
    if (opens_attribute(token.text))
      attribute_depth_ = depth_;
    else if (depth_ <= attribute_depth_ && token != "(")
      attribute_depth_ = no_attribute;
    if (depth_ > attribute_depth_ && is_device_attribute(token.text))
      layout_.items.back().traits |= trait::device;

    const Macro* macro = token.kind == Token::Kind::name ? macros_.find(token.text) : nullptr;
    int change = macro ? macro->braces : 0;
    char closer = '}';
    constexpr std::string_view brackets = "([{)]}";
    if (const auto which = brackets.find(token.text[0]); which != std::string_view::npos) {
      change = which < 3 ? 1 : -1;
      closer = brackets[3 + which % 3];
    }
    depth_ = std::clamp(depth_ + change, 0, 1 << 30);
    if (group.twin) return;
    group.lowest = std::min(group.lowest, depth_);
    for (; change > 0; --change) open_.push_back({at, closer});
    for (; change < 0; ++change) {
      if (open_.empty() || open_.back().closer != closer) return lose(at);
      layout_.items[open_.back().at].close = at;
      open_.pop_back();
    }
  }

  Layout& layout_;
  const Macros& macros_;
  std::vector<Open> open_;
  std::vector<Group> groups_{1};
  static constexpr int no_attribute = std::numeric_limits<int>::max();
  int attribute_depth_ = no_attribute;
  std::uint32_t branches_ = 0;
  int depth_ = 0;
};

}  // namespace

Layout::Layout(std::string_view source, const Macros& macros) : text(source) {
  Pairer(*this, macros).run();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\n') line_starts.push_back(at + 1);
  }
  line_starts.push_back(text.size() + 1);
}

}  // namespace cukiln::detail
