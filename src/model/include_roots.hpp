// Whose a file is goes by the include folder that it was found in, and never by a folder's name.
#pragma once

#include "model/job.hpp"
#include "model/origin.hpp"

namespace cukiln::detail {

struct IncludeRoot {
  std::string folder;
  Origin origin;
};

/// Every folder that a compile searches, in the order of Job::roots() and then the system's. One of
/// the user's options is a library's if it is really within the toolkit's or the system's folders.
std::vector<IncludeRoot> include_roots(const Job& job);

}  // namespace cukiln::detail
