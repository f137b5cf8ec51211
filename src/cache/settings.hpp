#pragma once

#include <cukiln/options.hpp>

#include <cstdint>

namespace cukiln::detail {

/// The cache's part of the options, with the environment filled in.
struct CacheSettings {
  /// Throws ArgumentError.
  explicit CacheSettings(const LoaderOptions& options = {});

  /// Empty if there is no home to put it in.
  std::string folder;
  std::vector<std::string> layers;
  /// 0 for none.
  std::uint64_t size_limit;
  std::string remote;
};

/// "4096", "500M" or "5G", in powers of 1024. Throws ArgumentError, which names `what`.
std::uint64_t parse_size(std::string_view text, std::string_view what);

}  // namespace cukiln::detail
