#pragma once

#include "model/include_roots.hpp"

#include <functional>
#include <map>

namespace cukiln::detail {

/// Decides whose each file of one compile is. All that it goes by is in the cache's key or among
/// the compile's inputs, so a result holds wherever the cache serves it.
class Origins {
public:
  /// `exists` must note what it is asked among the inputs.
  Origins(const Job& job, std::function<bool(const std::string& path)> exists);

  [[nodiscard]] Origin of(std::string_view path) const;
  /// The part of `path` below its include folder, with the slash before it.
  [[nodiscard]] std::string_view below_root(std::string_view path) const;

private:
  [[nodiscard]] const IncludeRoot* root_of(std::string_view path) const;
  [[nodiscard]] Origin decide(std::string_view path) const;

  const std::string main_;
  const std::vector<IncludeRoot> roots_;
  const std::function<bool(const std::string&)> exists_;
  mutable std::map<std::string, Origin, std::less<>> decided_;
};

}  // namespace cukiln::detail
