#pragma once

namespace cukiln::detail::tuning {

/// The life of a worker that tries candidates. It answers each TrialRequest with a TrialReply, and
/// a Setup twice: once it has the addresses, and again after the snapshot's descriptor and an empty
/// message have come.
[[noreturn]] void serve_trials(int socket);

}  // namespace cukiln::detail::tuning
