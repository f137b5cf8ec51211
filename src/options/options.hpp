#pragma once

#include <cukiln/options.hpp>

#include "model/job.hpp"

namespace cukiln::detail {

/// Fills the job's task, settings and include folders, and its target if the options or their flags
/// name one. Returns the warnings about flags. Throws ArgumentError.
std::vector<std::string> apply_options(CompileOptions options, Job& job);

/// Refuses text that could be more than one expression once it stands in generated code.
void check_expression(std::string_view what, std::string_view expression);

}  // namespace cukiln::detail
