#pragma once

#include <cukiln/stream.hpp>

#include "driver/api.hpp"

namespace cukiln::detail {

Resource create_stream(unsigned flags);
/// One from create_stream is destroyed only once each hold on it has been released too. For any
/// other, these do nothing.
void hold_stream(CUstream_st* stream);
void release_stream(CUstream_st* stream);

Resource create_event(unsigned flags);
bool is_capturing(CUstream_st* stream);
/// Whether the handle stands for another stream in each context: null, CU_STREAM_LEGACY or
/// CU_STREAM_PER_THREAD.
inline bool is_implicit(CUstream_st* stream) {
  return reinterpret_cast<std::uintptr_t>(stream) <= 2;
}
/// That of a stream which is not implicit, unless it is the current one; else null.
CUctx_st* other_context_of(CUstream_st* stream);
/// For copies that are waited for at once, in the current context. No other stream is ordered
/// against it, and the application never captures it.
CUstream_st* side_stream();

}  // namespace cukiln::detail
