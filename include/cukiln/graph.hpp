#pragma once

#include <cukiln/stream.hpp>

#include <functional>
#include <memory>
#include <vector>

struct CUgraphExec_st;

namespace cukiln {

/// Launches that are recorded once and replayed at the cost of one. It keeps their code alive, and
/// their arguments' values; the memory that they point to is the caller's to keep. As with
/// any CUDA graph, only one thread at a time may use it.
class CUKILN_API Graph {
public:
  /// Calls `record`, whose launches, copy_async and fill_async must go to the stream that it is
  /// given, and do not run. Throws ArgumentError for one elsewhere, or a launch with a Vector, and
  /// DriverError.
  explicit Graph(const std::function<void(StreamView)>& record);

  /// Throws DriverError.
  void launch(StreamView stream = {}) const;
  [[nodiscard]] CUgraphExec_st* native() const noexcept { return graph_.get<CUgraphExec_st>(); }

private:
  std::vector<std::shared_ptr<const void>> code_;
  detail::Resource graph_;
};

}  // namespace cukiln
