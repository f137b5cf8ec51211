#include "worker/reflect/device_names.hpp"

#include "support/text.hpp"

namespace cukiln::detail {

DeviceNames::DeviceNames(const Outline& outline,
                         const std::function<bool(const Declaration&)>& counts) {
  for (const Declaration& one : outline.all()) {
    if (one.has(trait::local) || !outline.text().is_for_nvcc(one.begin) || !counts(one)) continue;
    if (one.kind == Kind::function && one.has(trait::global)) {
      if (one.body != none && !one.has(trait::specialisation)) add_kernel(outline, one);
    } else if (one.parent == none || outline[one.parent].kind == Kind::space) {
      add_variables(outline, one);
    }
  }
}

void DeviceNames::add_kernel(const Outline& outline, const Declaration& one) {
  const Preprocessed& text = outline.text();
  const std::string name = outline.full_name(one, one.name());
  if (!outline.scope_of(one).empty()) namespaces.insert(outline.scope_of(one));
  bool is_template = one.has(trait::is_template);
  std::vector<std::string> names;
  std::vector<std::string> types;
  for (const Declaration& parameter : outline.parameters(one.parameters)) {
    const bool is_read = parameter.kind != Kind::opaque;
    is_template = is_template || parameter.has(trait::deduced);
    names.emplace_back(is_read ? text[parameter.declarators.front().name].text : "");
    types.push_back(text.run(parameter.begin,
                             is_read ? parameter.declarators.front().type_end() : parameter.end)
                        .spelling());
  }
  const auto known = param_names.emplace(name, names).first;
  if (known->second != names) known->second.clear();
  if (is_template) {
    templates.insert(name);
  } else {
    kernels[name].push_back(join(types, ", "));
  }
}

void DeviceNames::add_variables(const Outline& outline, const Declaration& one) {
  if ((one.kind != Kind::variable && !one.defines_type()) ||
      one.has(trait::is_template | trait::specialisation | trait::is_typedef | trait::shared))
    return;
  for (const Declarator& declarator : one.declarators) {
    const std::string name = outline.full_name(one, declarator.name);
    if (one.has(trait::managed)) managed.insert(name);
    if (one.has(trait::device)) {
      variables.insert(name);
    } else {
      unmarked.emplace(name, true).first->second &=
          one.has(trait::constant) || (one.has(trait::is_const) && !declarator.is_indirect);
    }
  }
}

}  // namespace cukiln::detail
