#include "worker/instance/caller.hpp"

#include "model/call.hpp"
#include "model/type_name.hpp"
#include "worker/dialect/stand_ins.hpp"

namespace cukiln::detail {
namespace {

/// A Buffer or Vector comes as a pointer, but suits a View or a reference too, and NULL comes as a
/// long. The first that leads to a kernel counts.
std::vector<std::string> stand_ins_for(std::string_view type) {
  std::vector all{std::string(type)};
  const std::string_view view = "cukiln::View<";
  const bool is_view = type.starts_with(view) && type.ends_with('>');
  const std::string_view element = is_view ? bracketed_tail(type) : type.substr(0, type.size() - 1);
  if (type == "long") all.emplace_back("decltype(nullptr)");
  if ((!is_view && !type.ends_with('*')) || element.ends_with("void")) return all;
  all.push_back(fmt::format("{}{}{}", is_view ? "" : view, element, is_view ? "*" : ">"));
  all.push_back(fmt::format("{}const __ck_same<{}>>", view, element));
  all.emplace_back(element);
  // A nested Vector suits a View of Views.
  if (const std::size_t leaf = type.find_last_not_of('*') + 1; type.size() - leaf > 1) {
    std::string views(type.substr(0, leaf));
    for (std::size_t i = leaf; i < type.size(); ++i) views = fmt::format("{}{}>", view, views);
    all.push_back(std::move(views));
  }
  return all;
}

std::string report_of(const Outline& outline, const Declaration& kernel, std::size_t given) {
  const std::vector<Declaration> params = outline.parameters(kernel.parameters);
  const auto is_unclear = [](const Declaration& param) {
    return param.kind == Kind::opaque || param.declarators.front().is_pack;
  };
  const std::size_t count = std::ranges::any_of(params, is_unclear) ? 0 : params.size();
  std::string text = fmt::format("{{ asm volatile(\"{}{}\");", called_mark, count);
  for (std::size_t i = given; i < count; ++i) {
    const std::size_t name = params[i].declarators.front().name;
    if (name == none) continue;
    text += fmt::format(
        " _Pragma(\"unroll\") for (int __ck_at = 0; __ck_at < (int)sizeof {0}; ++__ck_at) "
        "asm volatile(\"{1}{2} %0 %1\" :: \"r\"(__ck_at), "
        "\"r\"((int)(&reinterpret_cast<const unsigned char&>({0}))[__ck_at]));",
        outline.text()[name].text, default_mark, i);
  }
  return text + " }";
}

}  // namespace

Caller::Caller(std::string_view call) : callee_(call.substr(0, call.find(call_mark))) {
  for (std::string_view type : split_list(bracketed_tail(call))) {
    if (type.ends_with('&')) type.remove_suffix(1);
    if (!type.empty()) types_.emplace_back(type);
  }
}

void Caller::edit(const Outline& outline, Draft& draft) const {
  const Preprocessed& text = outline.text();
  for (const Declaration& one : outline.all()) {
    if (!one.has(trait::global) || one.parameters == none || draft.is_dropped(one.name()) ||
        text[one.name()] == call_entry)
      continue;
    for (std::size_t at = one.begin; at < std::min(one.body, one.end); ++at) {
      const std::string_view attribute = text[at] == "__attribute__" ? text[at + 3].text : "-";
      if (text[at] == "__global__" || attribute == "global")
        draft.replace(at, shows_defaults_ ? "__device__ __attribute__((always_inline))"
                                          : "__device__ __noinline__");
      if (text[at] == "__grid_constant__") draft.drop(at);
      if (attribute == "global") draft.drop(at + 1, text.after(at + 1));
      if (is_among(attribute, "launch_bounds cluster_dims maxnreg block_size"))
        draft.drop(at, text.after(at + 1));
    }
    if (one.body != none) draft.replace(one.body, report_of(outline, one, types_.size()));
  }
}

std::string Caller::ending() const {
  // Each has up to five stand-ins, and a call that fits no kernel tries them all.
  constexpr int most_with_stand_ins = 6;
  int with_stand_ins = 0;
  std::string choices;
  for (const std::string& type : types_) {
    std::vector<std::string> all = stand_ins_for(type);
    if (all.size() > 1 && ++with_stand_ins > most_with_stand_ins) all.resize(1);
    choices += fmt::format(", __ck_list<{}>", join(all, ", "));
  }
  return fmt::format(
      "\n\n#line 1 \"{0}\"\n#include \"{1}/cukiln/detail/call.h\"\n"
      "struct __ck_callee {{\n"
      "template <class... __Args> static __device__ auto __fits(__ck_list<__Args...>*) -> "
      "decltype({2}(*(__Args*)0 ...), char()); static __device__ long __fits(...);\n"
      "template <class... __Args> static __device__ __forceinline__ void "
      "__run(__ck_list<__Args...>, char* __ck_at) {{ {2}(*(__Args*)__ck_at...); }} }};\n"
      "extern \"C\" __global__ void {3}(char* __ck_at) {{ __ck_callee::__run(__ck_choice<"
      "__ck_find<__ck_callee, __ck_list<>{4}>, __ck_list<{5}>>(), __ck_at); }}\n",
      call_file, header_folder, callee_, call_entry, choices, join(types_, ", "));
}

}  // namespace cukiln::detail
