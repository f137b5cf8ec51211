// An edit to host code or to a comment leaves the edited source as it was, but for the numbers of
// its lines. So what NVRTC made of that source is kept in the host's cache, under a hash of the
// rest.
#pragma once

#include "worker/compiler/nvrtc.hpp"
#include "worker/source/draft.hpp"

#include <functional>

namespace cukiln::detail {

class Memo {
public:
  /// Gives what the cache has under that key; empty if it has nothing.
  using Recall = std::function<std::string(const Hash& key)>;

  explicit Memo(Recall recall) : recall_(std::move(recall)) {}

  /// What `compile` gives. `setting` is all that this depends on besides the rendering. With
  /// `has_lines`, the image tells where its code came from.
  NvrtcOutput run(const Hash& setting, const Rendering& rendering, bool has_lines,
                  const std::function<NvrtcOutput()>& compile);
  /// For the cache.
  std::vector<CompilerStep> take_news() { return std::move(news_); }

private:
  Recall recall_;
  std::vector<CompilerStep> news_;
};

}  // namespace cukiln::detail
