#include "worker/specialise/injector.hpp"

#include "model/target.hpp"
#include "model/type_name.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"
#include "worker/source/heads.hpp"

#include <bit>

namespace cukiln::detail {
namespace {

constexpr std::string_view folded_mark = "// cukiln folded:";
constexpr std::string_view emptied_mark = "// cukiln emptied";

std::string mark(std::string_view text) { return fmt::format(" asm volatile(\"{}\");", text); }

std::uint64_t number_in(std::string_view bytes) {
  std::uint64_t number = 0;
  std::memcpy(&number, bytes.data(), std::min(bytes.size(), sizeof number));
  return number;
}

/// The body of a function that puts what is known into `__v`.
std::string statements_for(const KnownBits& known) {
  if (known.is_address) return fmt::format("__ck_align<{}>(__v);", number_in(known.mask) + 1);
  const std::size_t size = known.mask.size();
  std::string text = fmt::format("if (sizeof __v != {}) return;", size);
  for (std::size_t at = 0, width = 0; at < size; at += width) {
    width = std::min<std::size_t>(std::bit_floor(size - at), size == 8 ? 8 : 4);
    const std::uint64_t mask = number_in(known.mask.substr(at, width));
    const char* type = width == 8   ? "long long"
                       : width == 4 ? "int"
                       : width == 2 ? "short"
                                    : "char";
    if (mask != 0)
      text +=
          fmt::format("\n  __ck_know<unsigned {}>((char*)&(char&)__v + {}, {:#x}ull, {:#x}ull);",
                      type, at, mask, number_in(known.bits.substr(at, width)));
  }
  return text;
}

/// Overloads and other instances get the same edits, so all of it must compile for any type.
std::string header_for(const Folding& folding) {
  std::string text = "#include \"/__cukiln__/include/own/cukiln/detail/fold.h\"\n";
  for (std::size_t i = 0; i + 1 < folding.values.size(); ++i) {
    if (folding.values[i].mask.empty()) continue;
    text += fmt::format(
        "template <> struct __ck_known<{}> {{ template <class __T> static __CK_FOLDING void "
        "__put(__T& __v) {{\n  {}\n}} }};\n",
        i, statements_for(folding.values[i]));
  }
  const auto block = read_at<std::array<unsigned, 3>>(folding.values.back().bits, 0);
  return text + fmt::format("static __CK_FOLDING void __ck_enter() {{ __ck_block<{}>(); }}\n",
                            join(block, ", "));
}

std::size_t count_of(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

[[noreturn]] void no_variant(const std::string& why) { throw CompileError(why); }

}  // namespace

Injector::Injector(const CompileTask& task, std::string_view target)
    : task_(task),
      name_(parse_symbol(task.folding.symbol).name),
      aligns_restricted_(Target(std::string(target)).number >= 100),
      header_(header_for(task.folding)) {
  if (name_.ends_with('>')) name_.resize(name_.size() - bracketed_tail(name_).size() - 2);
  name_ = std::string(split(name_, ':').back());
}

std::string_view Injector::serve(const std::string& path, std::string_view text) {
  if (!contains(text, name_) && !contains(text, "__global__")) return text;
  Edits edits(text);
  const std::vector<Token> tokens = tokenise(text);
  edit(TokenRun(tokens), false, edits);
  for (const Token& token : tokens) {
    if (token.kind != Token::Kind::directive) continue;
    const std::vector<Token> words = tokenise(token.text.substr(1), false);
    if (TokenRun(words)[0] == "define") edit(TokenRun(words).from(2), true, edits);
  }
  // The compiler may still be reading it.
  if (std::string edited = edits.apply(); texts_[path] != edited) texts_[path] = std::move(edited);
  return texts_[path];
}

void Injector::edit(const TokenRun& tokens, bool in_macro, Edits& edits) {
  for (const KernelHead& head : function_heads(tokens)) {
    const bool is_disguised =
        in_macro || head.name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
    if (head.name != name_ && !head.is_global) continue;
    const std::vector<TokenRun> params = split_parameters(head.list);
    const std::size_t count = task_.folding.values.size() - 1;
    const bool fits = params.size() == count ||
                      (!params.empty() && is_pack(params.back()) && params.size() <= count + 1);
    if (fits && (head.name == name_ || is_disguised)) {
      edits.insert_after(head.brace, fold(params, head.list, edits));
    } else if (head.is_global) {
      edits.insert_after(head.brace, mark(emptied_mark) + " return;");  // to save time
    }
  }
}

std::string Injector::fold(const std::vector<TokenRun>& params, const TokenRun& list,
                           Edits& edits) const {
  const auto& values = task_.folding.values;
  std::string text = " ::__ck_enter();";
  std::string missed;
  if (!params.empty() && is_pack(params.back())) {
    // A macro among the others may stand for several, and each would then get another's value.
    const auto pack = parameter_name(params.back(), list);
    if (!pack || pack->empty()) return "";
    text += fmt::format(" if (sizeof...({}) + {} != {}) {{{} }}", *pack, params.size() - 1,
                        values.size() - 1, mark(emptied_mark));
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    const bool packs = is_pack(params[i]);
    const std::string spelling = params[i].spelling();
    const bool is_restricted = contains(spelling, "restrict") || contains(spelling, "RESTRICT");
    if (!packs &&
        (values[i].mask.empty() || (values[i].is_address && is_restricted && !aligns_restricted_)))
      continue;
    const std::optional<std::string_view> name = parameter_name(params[i], list);
    if (!name || (packs && contains(spelling, "const"))) {
      if (packs || !values[i].is_address) missed += fmt::format(" {}", i + 1);
    } else if (!name->empty() && packs) {
      text += fmt::format(" ::__ck_fold_each<{}>({}...);", i, *name);
    } else if (!name->empty()) {
      edits.replace(*name, fmt::format("__ck_{}", i));
      text += fmt::format(
          " typename ::__ck_fold<decltype(__ck_{0})>::__type {1} = "
          "::__ck_fold<decltype(__ck_{0})>::template __of<{0}>(__ck_{0});",
          i, *name);
    }
  }
  return text +
         mark(fmt::format("{}{}", folded_mark, missed.empty() ? "" : " but for argument" + missed));
}

const PtxItem& Injector::verify(const Ptx& ptx) const {
  // What has internal linkage may be mangled otherwise in each compile.
  const SymbolName wanted = parse_symbol(task_.folding.symbol);
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < ptx.items().size(); ++i) {
    const PtxItem& item = ptx.items()[i];
    if (item.kind != PtxItem::Kind::entry) continue;
    if (item.name == task_.folding.symbol) {
      found = {i};
      break;
    }
    const SymbolName its = parse_symbol(std::string(item.name));
    if (its.name == wanted.name && its.params == wanted.params) found.push_back(i);
  }
  if (found.size() != 1) no_variant("it cannot be told from the other kernels");
  const PtxItem& entry = ptx.items()[found[0]];
  std::size_t marks = 0;
  for (const std::size_t i : ptx.reachable(found))
    marks += count_of(ptx.items()[i].body, folded_mark) +
             2 * count_of(ptx.items()[i].body, emptied_mark);
  if (marks != 1 || !contains(entry.body, folded_mark))
    no_variant("macros or #if lines hide its parameters");
  const std::string_view rest =
      entry.body.substr(entry.body.find(folded_mark) + folded_mark.size());
  if (const std::string_view missed = trim(rest.substr(0, rest.find('\n')));
      task_.folding.requested && !missed.empty())
    no_variant(fmt::format("the way in which it declares {} hides the name",
                           missed.substr(std::size("but for"))));
  return entry;
}

}  // namespace cukiln::detail
