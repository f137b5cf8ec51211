#include "cc/host/host_half.hpp"

#include <cukiln/error.hpp>

#include "cc/host/launches.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/text.hpp"
#include "worker/dialect/literals.hpp"
#include "worker/respell/lambdas.hpp"

#include <unordered_map>

namespace cukiln::detail {
namespace {

constexpr std::string_view never_on_host = " ::__cukiln::__never_on_host(__func__);";

void throw_refusals(const Preprocessed& text, const Rendering& rendering) {
  std::string log;
  for (const auto& [at, reason] : rendering.refusals)
    log += fmt::format("{}: error: {}\n", text.place_of(at), reason);
  if (!log.empty()) throw CompileError("the host's half does not compile:", log);
}

std::unique_ptr<Outline> read_host_text(std::string_view output,
                                        const std::vector<std::string>& toolkit_dirs,
                                        std::vector<std::string>& paths) {
  // Builds often name the toolkit's folder themselves, by way of some link.
  const auto real = [](std::string_view path) {
    std::error_code ignored;
    return std::filesystem::canonical(path, ignored).native();
  };
  std::vector<std::string> folders(toolkit_dirs.size());
  std::ranges::transform(toolkit_dirs, folders.begin(), real);
  const auto origin_of = [&](std::string_view path) {
    const auto holds = [file = real(path)](const std::string& folder) {
      return !folder.empty() && lies_under(file, folder);
    };
    return std::ranges::any_of(folders, holds) ? Origin::toolkit : Origin::user;
  };
  const std::optional<std::string> plain = without_long_raw_strings(output, "\"\n\"");
  auto outline = std::make_unique<Outline>(plain ? *plain : output, origin_of);
  for (const auto& [quoted, file] : outline->text().files()) {
    if (file.quoted.ends_with('"')) paths.push_back(file.path);
  }
  if (Draft draft(outline->text()); lift_lambdas(*outline, draft)) {
    const Rendering lifted = draft.render();
    throw_refusals(outline->text(), lifted);
    return std::make_unique<Outline>(lifted.text, origin_of);
  }
  return outline;
}

/// A function as a template's argument is demangled in brackets, with its parameters and perhaps
/// its result: `(int f<int>(int))`.
void keep_function_name(const TokenRun& tokens, Edits& edits) {
  std::size_t name = 1;
  std::size_t at = 1;
  for (; at < tokens.size() && tokens[at] != "(";
       at = tokens[at] == "<" ? tokens.closer(at) + 1 : at + 1) {
    if (tokens.is_name(at) && tokens[at - 1] != "::") name = at;
  }
  for (const TokenRun& part : {tokens.upto(name), tokens.from(at)}) edits.take(part);
}

/// Before C++20, g++ needs the `typename` in `template <class T> typename S<T>::type S<T>::f()`.
void mark_result_as_type(const Outline& outline, const Declaration& one, Draft& draft) {
  const Preprocessed& text = outline.text();
  std::size_t at = one.head;
  for (unsigned traits = 0; is_among(text[at = outline.grammar().past_attributes(at, traits)].text,
                                     "inline __inline__ constexpr const");)
    ++at;
  const Grammar::Name result = outline.grammar().name_at(at);
  if (result.last != none && result.owner != none && result.end <= one.declarators.front().begin)
    draft.insert_before(at, " typename ");
}

}  // namespace

HostHalf::HostHalf(std::string_view preprocessed, const std::vector<std::string>& toolkit_dirs,
                   bool is_relocatable)
    : is_relocatable_(is_relocatable),
      outline_(read_host_text(preprocessed, toolkit_dirs, paths_)),
      text_(outline_->text()),
      spaces_(*outline_),
      draft_(text_) {
  for (std::size_t at = 0; at < text_.size(); ++at) {
    const std::string_view word = text_[at].text;
    if (!word.starts_with("__") || !word.ends_with("__")) continue;
    if (word == "__attribute__" &&
        is_among(text_[at + 3].text, "launch_bounds maxnreg local_maxnreg cluster_dims block_size"))
      draft_.drop(at, text_.after(at + 1));
    const bool is_space = is_among(word, "__global__ __device__ __constant__ __managed__");
    if (is_space || is_among(word, "__host__ __shared__ __grid_constant__ __inline_hint__") ||
        (word == "__noinline__" && !contains("(,", text_[at - 1].text)))
      draft_.replace(at, "");
    has_device_code_ = has_device_code_ || (is_space && text_.is_for_nvcc(at));
  }
  for (const Declaration& one : outline_->all()) {
    if (one.kind == Kind::space && one.has(trait::is_inline) && !one.declarators.empty())
      inline_namespaces_.insert(text_[one.declarators.back().name].text);
    if (one.has(trait::local)) continue;
    if ((one.kind == Kind::space || one.has(trait::global | trait::device)) && one.name() != none &&
        text_.is_for_nvcc(one.name())) {
      for (std::size_t at = one.begin; at < std::min(one.body, one.end); ++at) {
        if (is_among(text_[at].text, "visibility __visibility__") && text_[at + 1] == "(")
          with_visibility_.insert(text_[one.name()].text);
      }
    }
    if (one.kind == Kind::function) edit_function(one);
    const bool declares = one.kind == Kind::variable || one.defines_type();
    const bool is_named = std::ranges::count(one.declarators, none, &Declarator::name) == 0;
    if (declares && is_named && one.has(trait::device)) edit_variable(one);
    if (one.kind == Kind::opaque && text_.is_for_nvcc(one.begin) && text_[one.end - 1] == "}" &&
        has_word(text_.run(one.begin, one.end).spelling(), "__global__"))
      draft_.refuse(one.begin, "this kernel's declaration is not understood");
  }
  if (text_.is_paired()) rewrite_launches(*outline_, draft_);
  rendering_ = draft_.render();
  throw_refusals(text_, rendering_);
}

bool HostHalf::has_own_visibility(std::string_view expression) const {
  return std::ranges::any_of(with_visibility_, std::bind_front(has_word, expression));
}

std::string HostHalf::name_of(const Declaration& one, std::size_t name) {
  std::string whole = outline_->full_name(one, name);
  return whole_names_.emplace(text_[name].text, std::move(whole))->second;
}

void HostHalf::edit_function(const Declaration& one) {
  const bool is_kernel = one.has(trait::global);
  if (!one.has(trait::specialisation)) functions_.insert(text_[one.name()].text);
  // The toolkit declares the standard library's functions again, only to mark them for the device.
  if (one.body == none && one.has(trait::device) && !text_.is_for_nvcc(one.end - 1) &&
      outline_->scope_of(one) == "std::")
    draft_.drop(one.begin, one.end);
  if (one.body == none) return;
  if (one.has(trait::is_template) && one.owner != none && text_.is_for_nvcc(one.head))
    mark_result_as_type(*outline_, one, draft_);
  if (is_kernel) {
    std::ignore = name_of(one, one.name());
    draft_.drop(one.body, one.end);
    draft_.replace(one.body, stub_body(*outline_, one, draft_));
    for (std::size_t at = one.head; at < one.body; ++at) {
      if (text_[at] == "__global__") draft_.replace(at, "__attribute__((__noipa__))");
    }
    return;
  }
  const bool is_for_device_only = spaces_.of(one) == trait::device;
  // The runtime's header has the device's version of a call under the name of the host's.
  if (one.has(trait::device) && !is_for_device_only &&
      has_word(text_.run(one.head, one.name()).spelling(), "cudart_builtin"))
    return draft_.drop(one.begin, one.end);
  // The host may need a constexpr function's value, and the type that `auto` stands for.
  if (!is_for_device_only || one.has(trait::constant)) return;
  std::size_t braces = one.body;
  while (text_.after(braces) != one.end) braces = text_.after(braces);
  if (one.has(trait::deduced)) return draft_.insert_after(braces, std::string(never_on_host));
  // Initialisers may call what the host lacks, so there must be no code for them.
  if (braces != one.body && one.owner != none && !one.has(trait::is_inline))
    draft_.insert_before(one.head, "inline ");
  draft_.drop(braces, one.end);
  // The shadow of a device variable is constructed and destroyed.
  const bool has_result = !one.has(trait::untyped) || one.has(trait::is_operator);
  draft_.replace(braces, fmt::format("{{{}}}", has_result ? never_on_host : ""));
}

void HostHalf::edit_variable(const Declaration& one) {
  Space space = one.has(trait::managed) ? Space::managed : Space::device;
  for (std::size_t at = one.head; at < one.end && space == Space::device; at = text_.after(at)) {
    if (text_[at] == "__constant__") space = Space::constant;
  }
  if (one.has(trait::shared) || !text_.is_for_nvcc(one.end - 1)) space = Space::unregistered;
  for (const Declarator& declarator : one.declarators)
    variables_[plain_name(name_of(one, declarator.name))] = space;
  if (space == Space::managed) add_managed(one);
}

/// The variable's name becomes a reference to managed memory. It is a thread's own, so that CUDA
/// starts at its first use, and not before `main`.
void HostHalf::add_managed(const Declaration& one) {
  if (one.has(trait::is_template | trait::specialisation) || one.owner != none) {
    return draft_.refuse(one.begin,
                         "a __managed__ variable cannot be a template or have a qualified name "
                         "here: use cudaMallocManaged");
  }
  std::string added;
  for (const Declarator& declarator : one.declarators) {
    const std::string_view name = text_[declarator.name].text;
    const bool is_own = !is_relocatable_ || one.has(trait::is_static);
    draft_.replace(declarator.name, fmt::format("__cukiln_like_{}", name));
    if (one.has(trait::is_extern) && declarator.value == none) {
      added += fmt::format(" extern thread_local decltype(__cukiln_like_{0})& {0};", name);
      continue;
    }
    variables_[plain_name(outline_->scope_of(one) + fmt::format("__cukiln_like_{}", name))] = {};
    added += fmt::format(
        " static void* volatile {1}{0}; __attribute__((__unused__)) {2}thread_local "
        "decltype(__cukiln_like_{0})& {0} = "
        "*(decltype(__cukiln_like_{0})*)::__cukiln::__managed_at({1}{0});",
        name, managed_prefix, is_own ? "static " : "");
  }
  draft_.insert_after(one.end - 1, added);
}

std::string HostHalf::plain_name(std::string_view demangled) const {
  const std::string text = replace_all(demangled, "(anonymous namespace)::", "");
  const std::vector<Token> all = tokenise(text, false);
  const TokenRun tokens(all);
  Edits edits(text);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at + 1] == "::" && inline_namespaces_.contains(tokens[at].text))
      edits.take(tokens.upto(at + 2).from(at));
    if (tokens[at] == "[" && tokens[at + 1] == "abi")
      edits.take(tokens.upto(tokens.closer(at) + 1).from(at));
    if (tokens[at] == "&" && tokens[at + 1] == "(" && tokens[tokens.closer(at + 1) - 1] == ")")
      keep_function_name(tokens.upto(tokens.closer(at + 1) + 1).from(at + 1), edits);
    // Without its sign it fits no signed type.
    if (tokens[at] == "-" && tokens[at + 1].text.starts_with("9223372036854775808l"))
      edits.replace(tokens[at + 1].text, "9223372036854775807l - 1");
    if (tokens[at] == "restrict") edits.insert_before(tokens[at].text, "__");
  }
  const auto [first, last] = whole_names_.equal_range(demangled);
  const bool is_in_namespace =
      first != last && std::none_of(first, last, [&](auto& one) { return one.second == text; });
  return is_in_namespace ? plain_name(first->second) : edits.apply();
}

std::vector<HostHalf::Line> HostHalf::lines_that_count() const {
  std::vector<bool> counts(text_.size(), true);
  std::unordered_map<std::string_view, std::size_t> uses;
  for (std::size_t at = 0; at < text_.size(); ++at) ++uses[text_[at].text];
  const auto leave_out = [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; ++at) {
      if (counts[at]) --uses[text_[at].text];
      counts[at] = false;
    }
  };
  const std::vector<Declaration>& all = outline_->all();
  for (const Declaration& one : all) {
    const bool is_device_code =
        one.has(trait::global) || (spaces_.of(one) == trait::device && !one.has(trait::constant));
    if (one.kind == Kind::function && is_device_code) leave_out(one.body, one.end);
  }
  // From the last, since each can only name those before it.
  for (auto one = all.rbegin(); one != all.rend(); ++one) {
    const bool is_function = one->kind == Kind::function;
    const bool is_passive =
        is_function ? one->has(trait::device | trait::constant) &&
                          !one->has(trait::is_operator | trait::untyped | trait::is_virtual)
        : one->kind == Kind::variable
            ? one->has(trait::constant | trait::is_const) && !one->has(trait::device) &&
                  !outline_->is_data_member(*one) &&
                  (one->parent == none || all[one->parent].kind != Kind::enumeration)
            : one->kind == Kind::name || (one->kind == Kind::record && one->declarators.empty());
    if (!is_passive || one->has(trait::local | trait::specialisation) || one->name() == none ||
        one->declarators.size() > 1 || !text_.is_for_nvcc(one->begin))
      continue;
    const std::string_view name = text_[one->name()].text;
    std::size_t own = 0;
    for (std::size_t at = one->begin; at < one->end; ++at) own += counts[at] && text_[at] == name;
    if (uses[name] == own) leave_out(one->begin, one->end);
  }
  std::vector<Line> lines;
  for (auto line = text_.lines().begin(); line != text_.lines().end(); ++line) {
    if (text_.origin_of(line->begin) == Origin::toolkit) continue;
    std::string words;
    const std::size_t end = line + 1 == text_.lines().end() ? text_.size() : line[1].begin;
    for (std::size_t at = line->begin; at < end; ++at) {
      if (counts[at]) words.append(text_[at].text) += ' ';
    }
    if (!words.empty())
      lines.push_back({static_cast<std::uint32_t>(hash_bytes(words).low), text_.place_of(end - 1)});
  }
  return lines;
}

}  // namespace cukiln::detail
