#pragma once

#include <memory>
#include <vector>

namespace cukiln::detail {

/// While this thread records a Graph, where its launches leave the code that they need.
inline thread_local std::vector<std::shared_ptr<const void>>* captured_code = nullptr;

}  // namespace cukiln::detail
