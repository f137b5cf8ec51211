#include "tune/space/space.hpp"

#include "support/text.hpp"

#include <charconv>
#include <cmath>
#include <set>

namespace cukiln {

struct detail::CandidateAccess {
  static auto& values(auto& candidate) { return candidate.values_; }
};

const std::string& Candidate::text(std::string_view name) const {
  const auto found = std::ranges::find(values_, name, &detail::Chosen::name);
  if (found == values_.end())
    throw ArgumentError(fmt::format("the candidate {} has no choice {}", text(), name));
  return found->text;
}

std::string Candidate::text() const {
  std::string all;
  for (const detail::Chosen& one : values_)
    all += fmt::format("{}{}={}", all.empty() ? "" : " ", one.name, one.text);
  return all;
}

void Candidate::refuse(std::string_view name) const {
  throw ArgumentError(
      fmt::format("the choice {0} is {1}, which is no int: use text(\"{0}\")", name, text(name)));
}

namespace detail::tuning {
namespace {

template <class T>
std::optional<T> whole_number(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// `kernel`, with each word of its template arguments as `replace` gives it.
std::string with_arguments(std::string_view kernel, auto replace) {
  std::size_t at = std::min(kernel.find('<'), kernel.size());
  std::string made(kernel.substr(0, at));
  while (at < kernel.size()) {
    std::size_t end = at + 1;
    while (is_name_char(kernel[at]) && end < kernel.size() && is_name_char(kernel[end])) ++end;
    made += replace(std::string(kernel.substr(at, end - at)));
    at = end;
  }
  return made;
}

}  // namespace

Space::Space(const TuneOptions& options, std::string_view kernel)
    : defines_(static_cast<std::uint32_t>(options.defines.size())) {
  std::set<std::string> words;
  with_arguments(kernel, [&](const std::string& word) { return *words.insert(word).first; });
  for (const Choice& choice : options.defines) {
    if (std::ranges::count(options.compile.defines, choice.name, &Define::name) != 0)
      throw ArgumentError(choice.name + " is a choice, and is defined for all candidates too");
    add(choice, true);
  }
  for (const Choice& choice : options.choices) add(choice, words.contains(choice.name));
  if (axes_.empty()) add({"block", {256, 128, 512, 1024, 64, 32}}, false);
}

void Space::add(const Choice& choice, bool changes_code) {
  const std::string& name = choice.name;
  if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_name_char))
    throw ArgumentError(fmt::format("\"{}\" cannot name a choice: it must be an identifier", name));
  if (std::ranges::count(names_, name) != 0)
    throw ArgumentError(fmt::format("the choice {} is given twice", name));
  if (choice.values.empty()) throw ArgumentError(fmt::format("the choice {} has no values", name));
  names_.push_back(name);
  changes_code_.push_back(changes_code);
  std::vector<Chosen>& axis = axes_.emplace_back();
  std::set<std::string_view> seen;
  for (const std::string& value : choice.values) {
    if (seen.insert(value).second) axis.push_back({name, value, whole_number<int>(value)});
  }
}

bool Space::changes_code() const { return std::ranges::count(changes_code_, true) != 0; }

Point Space::code_of(Point point) const {
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = changes_code_[i] ? point[i] : 0;
  return point;
}

Hash Space::hash() const {
  std::string all = encode(names_, defines_);
  for (const auto& axis : axes_) {
    all += encode(axis.size());
    for (const Chosen& one : axis) all += encode(one.text);
  }
  return hash_bytes(all);
}

Candidate Space::candidate(const Point& point) const {
  Candidate made;
  std::vector<Chosen>& all = CandidateAccess::values(made);
  all.reserve(axes_.size());
  for (std::size_t i = 0; i < axes_.size(); ++i) all.push_back(axes_[i][point[i]]);
  return made;
}

Values Space::values(const Point& point) const {
  Values all;
  for (std::size_t i = 0; i < axes_.size(); ++i) all.push_back(axes_[i][point[i]].text);
  return all;
}

std::optional<Point> Space::find(const Values& wanted) const {
  Point point = likest(names_, wanted);
  return values(point) == wanted ? std::optional(std::move(point)) : std::nullopt;
}

Point Space::likest(const std::vector<std::string>& names, const Values& wanted) const {
  Point point = origin();
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto there =
        static_cast<std::size_t>(std::ranges::find(names, names_[i]) - names.begin());
    if (there >= wanted.size()) continue;
    const auto same = std::ranges::find(axes_[i], wanted[there], &Chosen::text);
    if (same != axes_[i].end()) point[i] = static_cast<std::uint32_t>(same - axes_[i].begin());
  }
  return point;
}

bool Space::advance(Point& point) const {
  for (std::size_t i = axes_.size(); i-- > 0; point[i] = 0) {
    if (++point[i] < axes_[i].size()) return true;
  }
  return false;
}

double Space::size() const {
  double product = 1;
  for (const auto& axis : axes_) product *= static_cast<double>(axis.size());
  return product;
}

std::vector<std::vector<double>> Space::numbers() const {
  std::vector<std::vector<double>> all;
  for (const auto& axis : axes_) {
    all.emplace_back();
    for (const Chosen& one : axis) {
      const auto number = whole_number<std::int64_t>(one.text);
      all.back().push_back(number ? static_cast<double>(*number) : std::nan(""));
    }
  }
  return all;
}

std::optional<int> block_of(const Candidate& candidate) {
  if (std::ranges::count(CandidateAccess::values(candidate), "block", &Chosen::name) == 0)
    return std::nullopt;
  return candidate["block"];
}

Code code_for(Code code, const std::vector<std::string>& names, std::size_t defines,
              const Values& values) {
  for (std::size_t i = 0; i < defines; ++i) code.options.defines.emplace_back(names[i], values[i]);
  code.kernel = with_arguments(trim(code.kernel), [&](const std::string& word) {
    const auto at = static_cast<std::size_t>(std::ranges::find(names, word) - names.begin());
    return at < values.size() ? values[at] : word;
  });
  return code;
}

}  // namespace detail::tuning
}  // namespace cukiln
