#pragma once

#include "pipeline/pipeline.hpp"
#include "tune/results/record.hpp"

namespace cukiln::cli {

/// What a bundle needs of a file, so that its Tuners never tune.
struct TunedFile {
  std::vector<detail::tuning::Record> records;
  /// For the winners and the defaults: one for each set of macros, with all its instances.
  std::vector<CompileOptions> builds;
};

/// From the finished results in the cache that hold for `recipe`, which `options` gave.
/// Throws NotFoundError if there are results, and none holds.
TunedFile tuned_file(detail::Pipeline& pipeline, const detail::Recipe& recipe,
                     const CompileOptions& options);

}  // namespace cukiln::cli
