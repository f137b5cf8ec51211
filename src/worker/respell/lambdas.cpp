#include "worker/respell/lambdas.hpp"

#include "support/archive.hpp"
#include "support/text.hpp"
#include "worker/source/locals.hpp"

#include <set>

namespace cukiln::detail {
namespace {

using Names = std::set<std::string_view>;

/// In a closure that has such a capture: gives a constant's value, if the host knew it for one.
constexpr std::string_view known_values =
    "template <class _T, long long, bool> struct __cukiln_known { __host__ __device__ static _T "
    "get(); }; template <class _T, long long _V> struct __cukiln_known<_T, _V, true> { __host__ "
    "__device__ static constexpr _T get() { return _T(_V); } }; ";

/// The parts of one closure's template, and of the expression that makes its object.
struct ClosureParts {
  std::vector<std::string> parameters{"class"};
  std::vector<std::string> arguments{"void"};
  /// '@' stands for the closure's type.
  std::vector<std::string> values;
  std::string members;
  /// The declarations with which its body starts.
  std::string repeated;

  void add_parameter(std::string parameter, std::string argument) {
    parameters.push_back(std::move(parameter));
    arguments.push_back(std::move(argument));
  }

  void capture(std::string_view name, const std::string& value) {
    add_parameter(fmt::format("class __cukiln_type{}", values.size()),
                  fmt::format("decltype(::__cukiln::__copied({}))", value));
    members += fmt::format("__cukiln_type{} {}; ", values.size(), name);
    values.push_back(value);
  }

  /// Only as a member of a struct can it be copied.
  void capture_array(const std::string& name) {
    add_parameter("class __cukiln_type_" + name,
                  fmt::format("typename ::__cukiln::__whole<decltype({})>::__type", name));
    members += fmt::format(
        "struct __cukiln_array_{0} {{ __cukiln_type_{0} all; }} __cukiln_held_{0}; ", name);
    repeated.insert(0, fmt::format("auto& {0} = __cukiln_held_{0}.all; ", name));
    values.push_back(
        fmt::format("reinterpret_cast<const typename @::__cukiln_array_{0}&>({0})", name));
  }

  /// Only a compiler can tell whether a `const` variable is a constant, as an array's size must be.
  void capture_const(const std::string& name, const std::string& expression) {
    if (!contains(members, known_values)) members += known_values;
    const std::string value = fmt::format("::__cukiln::__integer({}, 0)", expression);
    add_parameter("bool __cukiln_is_" + name, fmt::format("bool(__builtin_constant_p({}))", value));
    add_parameter("long long __cukiln_value_" + name,
                  fmt::format("(__builtin_constant_p({0}) ? {0} : 0)", value));
    repeated.insert(0, fmt::format("const __cukiln_type{1} {0} = __cukiln_is_{0} ? "
                                   "__cukiln_known<__cukiln_type{1}, __cukiln_value_{0}, "
                                   "__cukiln_is_{0}>::get() : __cukiln_held_{0}; ",
                                   name, values.size()));
    capture("__cukiln_held_" + name, expression);
  }
};

class LambdaLifter {
public:
  LambdaLifter(const Outline& outline, const Declaration& function, std::size_t begin, Draft& draft)
      : outline_(outline),
        text_(outline.text()),
        function_(function),
        begin_(begin),
        draft_(draft) {}

  /// Gives the token after the lambda.
  std::size_t run(std::map<std::string, int>& namesakes) {
    const std::size_t after_marks =
        outline_.grammar().past_attributes(text_.after(begin_), traits_);
    parameters_ = text_[after_marks] == "(" ? after_marks : none;
    body_ = outline_.grammar().until(after_marks, "{");
    const std::size_t end = text_.after(body_);
    if (text_[body_] != "{") return end;
    add_names(after_marks, end, used_);
    for (const Declaration& one : own_parameters()) used_.erase(text_[one.name()].text);
    read_captures();
    take_locals();
    take_members();
    parts_.parameters.insert(parts_.parameters.end(), outer_parameters_.rbegin(),
                             outer_parameters_.rend());
    parts_.arguments.insert(parts_.arguments.end(), outer_arguments_.rbegin(),
                            outer_arguments_.rend());

    const std::string key =
        encode(outline_.full_name(function_, function_.name()), signature(), captured_);
    const std::string name =
        fmt::format("{}{}", closure_prefix, hash_of(key, namesakes[key]++).hex().substr(0, 12));
    const Declaration* outermost = &function_;
    while (outermost->parent != none && outline_[outermost->parent].kind != Kind::space)
      outermost = &outline_[outermost->parent];
    const std::string call = call_operator(after_marks, end);
    draft_.insert_before(
        outermost->begin,
        fmt::format("extern \"C++\" {{ namespace {{ template <{}> struct {} {{ {}{} }}; }} }}{}",
                    join(parts_.parameters, ", "), name, parts_.members, call,
                    place(outermost->begin)));
    draft_.drop(begin_, end);
    const std::string type = fmt::format("{}<{}>", name, join(parts_.arguments, ", "));
    for (std::string& value : parts_.values) {
      if (value.starts_with("reinterpret_cast<const typename @"))
        value.replace(value.find('@'), 1, type);
    }
    draft_.replace(begin_, fmt::format("({}{{{}}})", type, join(parts_.values, ", ")));
    if (!refusal_.empty()) draft_.refuse(begin_, refusal_);
    return end;
  }

private:
  [[nodiscard]] std::vector<Declaration> own_parameters() const {
    return parameters_ == none ? std::vector<Declaration>() : outline_.parameters(parameters_);
  }

  /// The words of the function's parameters that both preprocessors leave alike.
  [[nodiscard]] std::vector<std::string_view> signature() const {
    std::vector<std::string_view> words;
    for (const Declaration& one : outline_.parameters(function_.parameters)) {
      const std::size_t end = one.declarators.empty() ? one.end : one.declarators[0].type_end();
      for (std::size_t at = one.begin; at < end; ++at) {
        const std::string_view word = text_[at].text;
        if (word == "__attribute__") at = text_.after(at + 1) - 1;
        if (!word.starts_with("__")) words.push_back(word);
      }
    }
    return words;
  }

  [[nodiscard]] std::string place(std::size_t at) const {
    return fmt::format("\n#line {} {}\n", text_.line_of(at).number, text_.line_of(at).file->quoted);
  }

  /// With its lines and pragmas.
  [[nodiscard]] std::string moved(std::size_t begin, std::size_t end) const {
    std::string text;
    auto pragma =
        std::ranges::upper_bound(text_.pragmas(), begin, {}, &Preprocessed::Pragma::before);
    for (std::size_t at = begin; at < end; ++at) {
      bool starts_line = at == begin || text_.line_of(at).begin == at;
      for (; pragma != text_.pragmas().end() && pragma->before == at; ++pragma, starts_line = true)
        text += "\n#pragma " + pragma->words;
      text.append(starts_line ? place(at) : "").append(text_[at].text);
      if (!text_.run().is_joined(at) || at + 1 == end) text += ' ';
    }
    return text;
  }

  /// Those that are looked up where they stand.
  void add_names(std::size_t begin, std::size_t end, Names& names) const {
    for (std::size_t at = begin; at < end; ++at) {
      const bool is_member = (text_[at - 1] == "." && text_[at - 2] != ".") ||
                             text_[at - 1] == "::" ||
                             (text_.spells(at - 2, "->") && (at < begin_ || at > body_));
      if (text_.is_name(at) && !is_member) names.insert(text_[at].text);
    }
  }

  void read_captures() {
    for (std::size_t at = begin_ + 1; at + 1 < text_.after(begin_);) {
      const std::size_t end = outline_.grammar().until(at, ",");
      if (text_[at] == "&") refusal_ = "a lambda for the device cannot capture by reference";
      if (text_.is_name(at) && text_[at + 1] == "=") {
        parts_.capture(text_[at].text, text_.run(at + 2, end).spelling());
        used_.erase(*captured_.insert(text_[at].text).first);
      }
      at = end + 1;
    }
    if (used_.contains("this")) refusal_ = member_refusal("this");
  }

  static std::string member_refusal(std::string_view name) {
    return fmt::format(
        "a lambda for the device cannot use {} here, which belongs to the class or namespace "
        "around it: copy what it needs to a local variable or alias first",
        name);
  }

  /// Whether the body names it anywhere that it has not declared it itself.
  [[nodiscard]] bool is_free(std::string_view name) const {
    bool is_named = false;
    for (std::size_t at = text_.after(begin_); at < text_.after(body_); ++at) {
      Names here;
      if (text_[at] == name) add_names(at, at + 1, here);
      if (here.empty()) continue;
      if (at < body_) return true;
      is_named = true;
      const auto is_own = [&](const Local& one) {
        return one.name > body_ && text_[one.name] == name;
      };
      std::size_t end = at;
      while (!contains(";}", text_[end].text)) end = text_.after(end);
      if (text_[end + 1] == ";") ++end;  // that of an enum
      if (std::ranges::none_of(locals_at(outline_, function_, at), is_own) &&
          std::ranges::count(locals_at(outline_, function_, end + 1), at, &Local::name) == 0)
        return true;
    }
    // Else a declaration that it repeats has named it.
    return !is_named || needed_.contains(name);
  }

  void need(std::size_t begin, std::size_t end) {
    add_names(begin, end, used_);
    add_names(begin, end, needed_);
  }

  void capture(const Local& local) {
    const std::string name(*captured_.insert(text_[local.name].text).first);
    const Declaration& one = local.declaration;
    const auto own = std::ranges::find(one.declarators, local.name, &Declarator::name);
    const bool is_parameter = own == one.declarators.end() || text_[one.end - 1] != ";";
    const std::string type =
        is_parameter ? "" : text_.run(one.begin, one.declarators[0].begin).spelling();
    if (!is_parameter && text_[local.name + 1] == "[") {
      parts_.capture_array(name);
    } else if (!is_parameter && one.has(trait::is_const) && !own->is_indirect &&
               !contains(type, "<")) {
      parts_.capture_const(name, name);
    } else {
      parts_.capture(name, name);
    }
  }

  /// From the innermost, which hides the others of its name and may use those before it.
  void take_locals() {
    const std::vector<Local> locals = locals_at(outline_, function_, begin_);
    std::size_t last_repeated = none;
    for (std::size_t index = locals.size(); index-- > 0;) {
      const auto& [one, at, is_template_parameter] = locals[index];
      const std::string name(text_[at].text);
      if (at != none && (used_.erase(name) == 0 || !is_free(name))) continue;
      if (is_template_parameter) {
        const Declarator& only = one.declarators.front();
        need(one.begin, at);
        outer_parameters_.push_back(text_.run(one.begin, only.type_end()).spelling());
        outer_arguments_.push_back(text_[at - 1] == "." ? name + "..." : name);
      } else if (one.has(trait::is_typedef) && !one.defines_type()) {
        parts_.add_parameter("class " + name, name);
      } else if (one.kind == Kind::record && at == one.tag) {
        refusal_ = fmt::format("a lambda for the device cannot use the local type {}", name);
      } else if (at == none || one.has(trait::constant) ||
                 (one.kind == Kind::enumeration && at < text_.after(one.body)) ||
                 (one.kind == Kind::name && !one.has(trait::is_typedef))) {
        if (std::exchange(last_repeated, one.begin) == one.begin) continue;
        parts_.repeated.insert(0, moved(one.begin, one.end));
        need(one.begin, one.end);
        used_.erase(name);
      } else if (one.has(trait::is_static | trait::is_extern) && !one.has(trait::is_const)) {
        refusal_ = fmt::format("{} is a host variable, which device code cannot use", name);
      } else {
        capture(locals[index]);
      }
    }
  }

  /// Types and constants come as the function sees them, like its own.
  void take_member(const Declaration& member, std::size_t at) {
    const std::string name(text_[at].text);
    if (!used_.contains(name) || !is_free(name)) return;
    const bool is_type = at == member.tag || member.has(trait::is_typedef);
    // Which of its namesakes is meant is the compiler's choice, so each must be fit to copy.
    const auto is_on_device = [&](const Declaration& one) {
      return one.kind == Kind::variable && one.has(trait::device) &&
             std::ranges::any_of(one.declarators, [&](auto& it) { return text_[it.name] == name; });
    };
    const Declaration& owner = outline_[member.parent];
    const bool is_enumerator = owner.kind == Kind::enumeration;
    const bool is_static_constant = member.kind == Kind::variable && member.has(trait::is_static) &&
                                    member.has(trait::constant | trait::is_const) &&
                                    text_[at + 1] != "[";
    const bool is_constant =
        (is_enumerator || is_static_constant) && std::ranges::none_of(outline_.all(), is_on_device);
    if (member.has(trait::is_template | trait::specialisation) || (!is_type && !is_constant)) {
      refusal_ = member_refusal(name);
    } else if (captured_.insert(text_[at].text).second) {
      if (is_type) return parts_.add_parameter("class " + name, name);
      // An enum that has no name can be no template's argument, so its value comes as an integer.
      parts_.capture_const(name, is_enumerator && owner.tag == none ? '+' + name : name);
    }
  }

  /// The template stands outside the function's class, where such a name would mean another thing.
  void take_members() {
    Names scopes{text_[function_.owner].text};
    for (const Declaration* one = &function_; outline_.is_member(*one);) {
      one = &outline_[one->parent];
      scopes.insert(text_[one->tag].text);
    }
    scopes.erase("");
    // From the last, so that a class comes before its bases.
    for (auto one = outline_.all().rbegin(); one != outline_.all().rend() && !scopes.empty();
         ++one) {
      const bool is_scope = one->kind == Kind::record || one->kind == Kind::space;
      if (!is_scope || one->name() == none || !scopes.contains(text_[one->name()].text)) continue;
      add_names(one->bases, one->body, scopes);
      for (std::size_t index = outline_.index_of(*one) + 1; index < one->next; ++index) {
        const Declaration& member = outline_[index];
        if (member.has(trait::local | trait::untyped)) continue;
        for (const Declarator& declarator : member.declarators)
          take_member(member, declarator.name);
        if (member.defines_type()) take_member(member, member.tag);
      }
    }
  }

  [[nodiscard]] std::string call_operator(std::size_t after_marks, std::size_t end) const {
    std::vector<std::string> types;
    std::vector<std::string> parameters;
    for (const Declaration& one : own_parameters()) {
      std::size_t at = one.begin;
      while (at < one.end && text_[at] != "auto") ++at;
      parameters.push_back(moved(one.begin, at));
      if (at == one.end) continue;
      const bool is_pack = !one.declarators.empty() && one.declarators[0].is_pack;
      parameters.back() += fmt::format("__cukiln_auto{}{}", types.size(), moved(at + 1, one.end));
      types.push_back(fmt::format("class{} __cukiln_auto{}", is_pack ? "..." : "", types.size()));
    }
    std::size_t rest = parameters_ == none ? after_marks : text_.after(parameters_);
    const bool is_mutable = text_[rest] == "mutable";
    while (is_among(text_[rest].text, "mutable constexpr")) ++rest;
    const bool has_result = contains(text_.run(rest, body_).spelling(), "->");
    const int kind = (traits_ & trait::host) != 0 ? 1 : has_result ? 3 : 2;
    return fmt::format(
        "static constexpr int __cukiln_kind() {{ return {}; }} {} {}__device__ auto operator()({}) "
        "{} {} {{ {} {} }}",
        kind, types.empty() ? "" : fmt::format("template <{}>", join(types, ", ")),
        kind == 1 ? "__host__ " : "", join(parameters, ", "), is_mutable ? "" : "const",
        moved(rest, body_), parts_.repeated, moved(body_, end));
  }

  const Outline& outline_;
  const Preprocessed& text_;
  const Declaration& function_;
  const std::size_t begin_;
  Draft& draft_;
  unsigned traits_ = 0;
  std::size_t parameters_ = none;
  std::size_t body_ = none;
  /// The names in it that are not yet known to be its own or the function's.
  Names used_;
  /// Those that the declarations which it repeats have.
  Names needed_;
  Names captured_;
  ClosureParts parts_;
  /// Those of the templates around it, from the innermost. They go last, since one may be a pack.
  std::vector<std::string> outer_parameters_;
  std::vector<std::string> outer_arguments_;
  std::string refusal_;
};

}  // namespace

bool lift_lambdas(const Outline& outline, Draft& draft) {
  const Preprocessed& text = outline.text();
  std::map<std::string, int> namesakes;
  for (const Declaration& one : outline.all()) {
    if (one.kind != Kind::function || one.body == none || !text.is_for_nvcc(one.body) ||
        one.has(trait::device | trait::global | trait::local))
      continue;
    for (std::size_t at = one.body; at < one.end;) {
      unsigned traits = 0;
      if (text[at] == "[") std::ignore = outline.grammar().past_attributes(text.after(at), traits);
      const bool is_lambda = (traits & trait::device) != 0 && text[at + 1] != "[";
      at = is_lambda ? LambdaLifter(outline, one, at, draft).run(namesakes) : at + 1;
    }
  }
  return !namesakes.empty();
}

}  // namespace cukiln::detail
