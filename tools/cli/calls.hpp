// A --kernel may be a call: a name and the types of its arguments, as in "scale(float*, int)".
#pragma once

#include "model/call.hpp"
#include "model/type_name.hpp"
#include "pipeline/pipeline.hpp"

#include <span>

namespace cukiln::cli {

/// Removes the calls, and gives each by its call_text.
inline std::map<std::string, std::string> take_calls(std::vector<std::string>& kernels) {
  const auto calls =
      std::stable_partition(kernels.begin(), kernels.end(), [](const std::string& name) {
        return !name.ends_with(')') || name.starts_with("static_cast") || name.starts_with('(');
      });
  std::map<std::string, std::string> taken;
  for (const std::string& given : std::span(calls, kernels.end())) {
    const std::string_view types = detail::bracketed_tail(given);
    taken[detail::call_text(given.substr(0, given.size() - types.size() - 2),
                            detail::split_list(types))] = given;
  }
  kernels.erase(calls, kernels.end());
  return taken;
}

/// With the instance that each call leads to in its place. Throws ArgumentError if one leads to
/// none.
inline CompileOptions with_callees(const std::filesystem::path& file, CompileOptions options) {
  for (const auto& [call, given] : take_calls(options.kernels)) {
    detail::Pipeline pipeline({});
    const detail::Callee callee =
        pipeline.build(constant_recipe(pipeline.resolve(file, options), call))
            .result.artifact->callee;
    if (callee.symbol.empty())
      throw ArgumentError(fmt::format("cannot call {}:\n  {}", given, callee.problem));
    if (!callee.instance.empty()) options.kernels.push_back(callee.instance);
  }
  return options;
}

}  // namespace cukiln::cli
