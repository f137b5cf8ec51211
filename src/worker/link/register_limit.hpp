#pragma once

#include "model/job.hpp"

namespace cukiln::detail {

/// -maxrregcount is a flag of ptxas, which the driver runs on PTX with none. This writes the limit
/// into each kernel of `ptx` that has no launch bounds or limit of its own.
std::string with_register_limit(std::string ptx, const Settings& settings);

}  // namespace cukiln::detail
