#include "model/history.hpp"

#include <algorithm>

namespace cukiln::detail {

void add_to_histories(std::vector<KernelHistory>& all, KernelHistory news) {
  constexpr std::size_t most_kernels = 256;
  constexpr std::size_t most_variants = 64;
  const auto old =
      std::ranges::find_if(all, [&](const auto& one) { return one.is_about_same(news); });
  if (old != all.end()) {
    news.seconds += old->seconds;
    if (news.launch_seconds == 0) news.launch_seconds = old->launch_seconds;
    for (VariantRecord& record : old->variants) {
      if (news.variants.size() < most_variants &&
          std::ranges::count(news.variants, record.folding, &VariantRecord::folding) == 0)
        news.variants.push_back(std::move(record));
    }
    all.erase(old);
  }
  all.insert(all.begin(), std::move(news));
  all.resize(std::min(all.size(), most_kernels));
}

}  // namespace cukiln::detail
