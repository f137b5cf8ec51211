#include "loader/calls.hpp"

#include "launch/plan.hpp"
#include "model/call.hpp"
#include "model/type_name.hpp"
#include "options/options.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

bool fits(const KernelRecord& kernel, const HostType* const* types) {
  try {
    return kernel.described && (make_plan(kernel, types), true);
  } catch (const ArgumentError&) {
    return false;
  }
}

/// What has internal linkage is mangled otherwise in each compile.
const KernelRecord* kernel_with(const Artifact& artifact, const std::string& symbol) {
  const SymbolName wanted = parse_symbol(symbol);
  const auto found = std::ranges::find_if(artifact.kernels, [&](const KernelRecord& kernel) {
    const SymbolName its = parse_symbol(kernel.symbol);
    return its.name == wanted.name && its.params == wanted.params;
  });
  return found == artifact.kernels.end() ? nullptr : &*found;
}

bool has_packed_call(Generation& from, std::string_view name) {
  const Recipe recipe = from.recipe_for(from.home());
  return recipe.bundled &&
         std::ranges::any_of(recipe.bundled->file->builds, [&](const auto& build) {
           return build.constant.starts_with(tidy_spelling(name) + std::string(call_mark));
         });
}

Resolved with_defaults(Generation& from, const Found& only, const HostType* const* types) {
  const KernelRecord& kernel = *only.record;
  const std::size_t count = count_types(types);
  if (count >= kernel.params.size() || from.recipe_for(from.home()).is_image()) return {only};
  std::string why;
  try {
    // Its own types, as a launch converts more than C++ does.
    Resolved made = ask_compiler(from, kernel.name, parameter_types(kernel, count));
    if (signature_text(*made.kernel.record) == signature_text(kernel))
      return {only, std::move(made.defaults)};
  } catch (const Error& error) {
    if (contains(error.what(), "default argument") || !dynamic_cast<const ArgumentError*>(&error))
      why = fmt::format("\n  If it has defaults, they cannot be had: {}", error.what());
  }
  try {
    make_plan(kernel, types);
  } catch (const ArgumentError& error) {
    throw ArgumentError(error.what() + why);
  }
  return {only};
}

std::size_t template_arguments(std::string_view name) {
  return name.ends_with('>') ? split_list(bracketed_tail(name)).size() : 0;
}

/// What an unscoped enum promotes to.
std::string promoted_text(const HostType& type) {
  const bool is_unsigned = type.promoted == Form::unsigned_integer && type.size >= sizeof(int);
  return fmt::format("{}{}", is_unsigned ? "unsigned " : "",
                     type.size > sizeof(int) ? "long" : "int");
}

/// The kernel's file need not know the host's enums.
Resolved ask_with_any_enums(Generation& from, std::string_view name, const HostType* const* types,
                            const std::vector<std::string>& spelled) {
  std::vector<std::string> promoted = spelled;
  for (std::size_t i = 0; i < promoted.size(); ++i) {
    if (types[i]->promoted != Form::value) promoted[i] = promoted_text(*types[i]);
  }
  try {
    return ask_compiler(from, name, spelled);
  } catch (const Error& error) {
    // A bundle has the one that worked.
    const bool is_unknown =
        dynamic_cast<const NotFoundError*>(&error) || contains(error.what(), "is undefined") ||
        contains(error.what(), "has no member") || contains(error.what(), "name followed by");
    if (promoted == spelled || !is_unknown) throw;
  }
  return ask_compiler(from, name, promoted);
}

}  // namespace

std::string spelled_for_device(HostType type) {
  if (type.form == Form::null) return "decltype(nullptr)";
  const Form form = std::exchange(type.form, Form::value);
  const std::size_t depth = std::exchange(type.depth, 0);
  const std::string text = host_type_text(type);
  const bool is_nameless = text.find_first_of(".{($") != std::string::npos;
  if (type.promoted != Form::value && is_nameless) return promoted_text(type);
  if (form == Form::view) return fmt::format("cukiln::View<{}>", text);
  if (depth == 0 || !text.ends_with(']')) return text + std::string(depth, '*');
  return std::string(text).insert(text.find('['), '(' + std::string(depth, '*') + ')');
}

std::vector<std::string> parameter_types(const KernelRecord& kernel, std::size_t count) {
  std::vector<std::string> types;
  for (const DeviceTypeInfo& param : std::span(kernel.params).first(count))
    types.push_back(readable_type(param.front().name));
  return types;
}

std::size_t count_types(const HostType* const* types) {
  std::size_t count = 0;
  while (types[count]) ++count;
  return count;
}

Overloads overloads_of(Generation& from, std::string_view name, bool is_image) {
  Overloads all{std::string(trim(name))};
  bool is_template =
      std::ranges::count(from.artifact().templates, canonical_name(template_name(name))) != 0;
  for (const KernelRecord* kernel : kernels_named(from.artifact(), name))
    all.kernels.push_back({kernel});
  if (all.kernels.empty() && (all.name.ends_with('>') || is_instance_signature(all.name)) &&
      !is_image) {
    check_expression("a kernel's name", name);
    try {
      const auto made = from.artifact({from.home().device, all.name});
      for (const KernelRecord* kernel : kernels_named(*made, name))
        all.kernels.push_back({kernel, all.name});
      // Only a template's name can be in part, even if macros hide that it is one.
      is_template = is_template || made->kernels.empty();
    } catch (const CompileError&) {
      // A name that is no template is better answered with those that there are.
      if (is_template) throw;
    } catch (const Error&) {
      if (!has_packed_call(from, name)) throw;
      is_template = true;
    }
  }
  const auto is_whole_name = [&](const Found& one) {
    return all.name.ends_with('>') &&
           template_arguments(one.record->name) == template_arguments(all.name);
  };
  all.has_more =
      is_template && !all.name.ends_with(')') && std::ranges::none_of(all.kernels, is_whole_name);
  return all;
}

Resolved ask_compiler(Generation& from, std::string_view name,
                      const std::vector<std::string>& types) {
  const std::string call = call_text(name, types);
  check_expression("a call", call);
  Resolved made;
  const Callee& callee = from.artifact({from.home().device, "", call})->callee;
  made.defaults = callee.defaults;
  made.kernel.record = kernel_with(from.artifact(), callee.symbol);
  if (!made.kernel.record && !callee.instance.empty()) {
    made.kernel = {
        kernel_with(*from.artifact({from.home().device, callee.instance}), callee.symbol),
        callee.instance};
  }
  if (!made.kernel.record) {
    throw ArgumentError(fmt::format("cannot call {}({}):\n  {}", name, join(types, ", "),
                                    callee.problem.empty() ? "that is no kernel" : callee.problem));
  }
  return made;
}

Resolved resolve(Generation& from, const Overloads& overloads, const HostType* const* types) {
  const std::size_t count = count_types(types);
  std::vector<std::string> spelled;
  for (const HostType* type : std::span(types, count)) spelled.push_back(spelled_for_device(*type));
  std::vector<Found> fitting;
  for (const Found& one : overloads.kernels) {
    if (!fits(*one.record, types)) continue;
    if (parameter_types(*one.record, count) == spelled) return {one};
    fitting.push_back(one);
  }
  const bool is_alone = overloads.kernels.size() == 1;
  if (is_alone && !overloads.has_more) return with_defaults(from, overloads.kernels[0], types);
  try {
    if (from.recipe_for(from.home()).is_image())
      throw ArgumentError(fmt::format("cannot call {}({}): no single overload fits", overloads.name,
                                      join(spelled, ", ")));
    return ask_with_any_enums(from, overloads.name, types, spelled);
  } catch (const Error&) {
    // A launch converts more than C++ does, and a bundle may not have the answer.
    const auto is_longer = [&](const Found& one) { return one.record->params.size() > count; };
    if (fitting.size() != 1 ||
        (!is_alone && (overloads.has_more || std::ranges::any_of(overloads.kernels, is_longer))))
      throw;
    return {fitting[0]};
  }
}

Completion::Completion(const KernelRecord& kernel, const HostType* const* given,
                       std::vector<std::string> defaults)
    : values_(std::move(defaults)), types_(given, given + count_types(given)) {
  described_.reserve(values_.size());
  for (std::string& value : values_) {
    const DeviceTypeInfo& param = kernel.params.at(types_.size());
    const TypeLevel& type = param.front();
    const bool is_address = type.kind > TypeKind::floating;
    if ((!value.empty() && value.size() != type.size) ||
        (is_address && value.find_first_not_of('\0') != std::string::npos)) {
      refuse_launch(kernel, {argument_label(kernel, types_.size()) +
                             " has a default that only the device could give"});
    }
    value.resize(type.size);
    constexpr std::array forms{
        Form::value,    Form::boolean, Form::signed_integer, Form::unsigned_integer,
        Form::floating, Form::null,    Form::null,           Form::view};
    const Form form = forms.at(static_cast<std::size_t>(type.kind));
    const TypeLevel& inner = form == Form::view ? param.at(1) : type;
    types_.push_back(
        &described_.emplace_back(HostType{form, false, form == Form::view, inner.size, inner.align,
                                          &typeid(void*), inner.name.c_str()}));
    slots_.push_back({is_address ? nullptr : value.data(), 0});
  }
  types_.push_back(nullptr);
  list_.types = types_.data();
}

}  // namespace cukiln::detail
