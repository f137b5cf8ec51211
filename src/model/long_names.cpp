// Follows the mangling of the Itanium C++ ABI.

#include "model/long_names.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

namespace cukiln::detail {
namespace {

/// What stands before and after the place of a declared name, as in "void (*" and ")(int)".
struct Spelled {
  std::string left;
  std::string right{};

  [[nodiscard]] std::string whole() const { return left + right; }
};

struct BuiltinType {
  std::string_view code;
  std::string_view name;
  /// Of its literals. Those of a type with none are shown with a cast.
  const char* suffix = nullptr;
};

// clang-format off
constexpr auto builtin_types = std::to_array<BuiltinType>({
    {"i", "int", ""}, {"j", "unsigned int", "u"}, {"l", "long", "l"}, {"m", "unsigned long", "ul"},
    {"x", "long long", "ll"}, {"y", "unsigned long long", "ull"}, {"v", "void"}, {"w", "wchar_t"},
    {"b", "bool"}, {"c", "char"}, {"a", "signed char"}, {"h", "unsigned char"}, {"s", "short"},
    {"t", "unsigned short"}, {"n", "__int128"}, {"o", "unsigned __int128"}, {"f", "float"},
    {"d", "double"}, {"e", "long double"}, {"z", "..."}, {"Dn", "decltype(nullptr)"},
    {"Du", "char8_t"}, {"Ds", "char16_t"}, {"Di", "char32_t"}});
// clang-format on

/// Throws std::invalid_argument at what it does not know.
class Demangler {
public:
  explicit Demangler(std::string_view mangled) : rest_(mangled) {}

  std::string run() {
    if (!take("_Z")) {
      std::string text = type().whole();
      require(rest_.empty());
      return text;
    }
    std::string function = name(false).left;
    template_arguments_ = last_arguments_;
    try {
      if (rest_.empty()) return function;
      const std::string result = function.ends_with('>') ? type().whole() + ' ' : "";
      return result + function + parameters();
    } catch (const std::invalid_argument&) {
      return function;
    }
  }

private:
  static void require(bool condition) {
    if (!condition) throw std::invalid_argument("not a name that can be read");
  }

  bool take(std::string_view code) {
    const bool found = rest_.starts_with(code);
    if (found) rest_.remove_prefix(code.size());
    return found;
  }

  std::string_view digits() {
    const std::string_view found(rest_.begin(), std::ranges::find_if_not(rest_, is_digit));
    rest_.remove_prefix(found.size());
    return found;
  }

  /// References can make the text grow exponentially.
  Spelled counted(Spelled spelled) {
    constexpr std::size_t most_bytes = std::size_t{256} << 20;
    require((bytes_ += spelled.left.size() + spelled.right.size()) < most_bytes);
    return spelled;
  }
  Spelled remember(Spelled spelled) { return seen_.emplace_back(counted(std::move(spelled))); }

  /// "_" is the first of `list`, "0_" the second, and so on.
  Spelled reference(const std::vector<Spelled>& list, std::size_t base) {
    const bool is_first = rest_.starts_with('_');
    std::size_t index = 0;
    for (; !take("_"); rest_.remove_prefix(1)) {
      const auto digit =
          std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ").find(rest_.substr(0, 1));
      require(!rest_.empty() && digit < base && index < list.size());
      index = index * base + digit;
    }
    index += is_first ? 0 : 1;
    require(index < list.size());
    return counted(list[index]);
  }

  std::string identifier() {
    take("L");
    const std::size_t size = leading_number(digits());
    require(size > 0 && size <= rest_.size());
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return std::string(text.starts_with("_GLOBAL__N") ? "(anonymous namespace)" : text);
  }

  /// Each prefix of a name can be referred to later, and so can the whole of a type's.
  Spelled name(bool is_type) {
    const bool nested = take("N");
    Spelled text;
    bool is_new = false;
    if (take("St")) {
      text.left = "std";
    } else if (take("Sa")) {
      text.left = "std::allocator";
    } else if (take("S")) {
      text = reference(seen_, 36);
    } else if (take("T")) {
      text = reference(template_arguments_, 10);
      is_new = true;
    }
    bool is_whole = !nested && !text.left.empty() && text.left != "std";
    while (nested ? !take("E")
                  : !is_whole || (rest_.starts_with('I') && !text.left.ends_with('>'))) {
      if (std::exchange(is_new, true)) remember(text);
      if (take("I")) {
        const std::string list = arguments();
        text.left += fmt::format("<{}{}>", list, list.ends_with('>') ? " " : "");
      } else {
        text.left += (text.left.empty() ? "" : "::") + identifier();
        while (take("B")) text.left += fmt::format("[abi:{}]", identifier());
      }
      is_whole = true;
    }
    return is_new && is_type ? remember(text) : text;
  }

  std::string arguments() {
    require(++depth_ < deepest);
    std::vector<Spelled> all;
    std::vector<std::string> shown;
    while (!take("E")) {
      all.push_back(take("J") ? Spelled{arguments()} : take("L") ? Spelled{literal()} : type());
      if (!all.back().left.empty()) shown.push_back(all.back().whole());
    }
    --depth_;
    last_arguments_ = std::move(all);
    return join(shown, ", ");
  }

  std::string literal() {
    const std::string of = type().whole();
    const std::string sign = take("n") ? "-" : "";
    const std::string value = sign + std::string(digits());
    require(take("E") && !value.empty());
    if (of == "bool") return value == "0" ? "false" : "true";
    const auto* builtin = std::ranges::find(builtin_types, of, &BuiltinType::name);
    return builtin != builtin_types.end() && builtin->suffix ? value + builtin->suffix
                                                             : fmt::format("({}){}", of, value);
  }

  std::string parameters() {
    std::vector<std::string> types;
    while (!rest_.empty() && !take("E")) types.push_back(type().whole());
    return types == std::vector<std::string>{"void"} ? "()" : '(' + join(types, ", ") + ')';
  }

  Spelled type() {
    require(++depth_ < deepest);
    Spelled found = any_type();
    --depth_;
    return found;
  }

  Spelled any_type() {
    for (const BuiltinType& builtin : builtin_types) {
      if (take(builtin.code)) return {std::string(builtin.name)};
    }
    std::string marks = take("r") ? " restrict" : "";
    if (take("V")) marks.insert(0, " volatile");
    if (take("K")) marks.insert(0, " const");
    if (!marks.empty()) {
      Spelled inner = type();
      inner.left += marks;
      return remember(std::move(inner));
    }
    if (marks = take("P") ? "*" : take("R") ? "&" : take("O") ? "&&" : ""; !marks.empty()) {
      const auto [left, right] = type();
      if (right.empty() || right.starts_with(')')) return remember({left + marks, right});
      return remember({left + (right.starts_with(' ') ? " (" : "(") + marks, ')' + right});
    }
    if (take("A")) {
      const std::string bound = fmt::format(" [{}]", digits());
      require(take("_"));
      const auto [left, right] = type();
      return remember({left, bound + std::string(trim(right))});
    }
    if (!take("F")) return name(true);
    const auto [left, right] = type();
    return remember({right.empty() ? left + ' ' : left, parameters() + right});
  }

  static constexpr int deepest = 256;

  std::string_view rest_;
  std::vector<Spelled> seen_;
  /// Those of the function, and of the list that was closed last.
  std::vector<Spelled> template_arguments_;
  std::vector<Spelled> last_arguments_;
  std::size_t bytes_ = 0;
  int depth_ = 0;
};

}  // namespace

std::optional<std::string> demangle_long(std::string_view mangled) {
  try {
    return Demangler(mangled).run();
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

}  // namespace cukiln::detail
