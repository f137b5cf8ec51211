#pragma once

#include "model/artifact.hpp"

#include <span>

namespace cukiln::detail {

/// The container from which the driver takes the build that suits a GPU. Nothing is compressed.
/// tests/oracle/fatbin_test.cpp holds it to what the toolkit's own tool writes.
std::string write_fatbin(std::span<const Artifact> builds);

}  // namespace cukiln::detail
