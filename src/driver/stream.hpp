#pragma once

#include <cukiln/stream.hpp>

namespace cukiln::detail {

Resource create_event(unsigned flags);
bool is_capturing(CUstream_st* stream);

}  // namespace cukiln::detail
