// Where NVRTC and its headers lie: in a system install, a conda environment or NVIDIA's wheels.
#pragma once

#include "model/job.hpp"

#include <functional>

namespace cukiln::detail {

constexpr int oldest_major = 12;
constexpr int newest_major = 15;

/// The folders that may hold a toolkit. It reads the environment when it is made.
class Homes {
public:
  /// Only `home`, or the one that CUKILN_CUDA_HOME names, or else the usual places.
  explicit Homes(const std::filesystem::path& home);

  /// Gives each NVRTC to `take`, in the order of preference, until that returns true. One that has
  /// no built-ins has an empty path for them.
  void visit(const std::function<bool(Toolchain)>& take) const;
  [[nodiscard]] std::string listed() const;

private:
  /// Those before the toolkit of the nvcc on PATH, and those after it.
  std::vector<std::string> named_;
  std::vector<std::string> programs_;
  std::vector<std::string> usual_;
};

}  // namespace cukiln::detail
