#include "worker/link/register_limit.hpp"

#include "image/ptx.hpp"

#include <algorithm>

namespace cukiln::detail {

std::string with_register_limit(std::string ptx, const Settings& settings) {
  constexpr std::string_view name = "--maxrregcount=";
  unsigned long long limit = 0;
  for (const std::string& flag : settings.flags) {
    // ptxas raises a limit that is too low, but refuses this directive with 0.
    if (flag.starts_with(name)) limit = std::max(leading_number(flag.substr(name.size())), 1ULL);
  }
  if (limit == 0) return ptx;

  std::vector<std::size_t> bodies;
  const Ptx parsed(ptx);
  for (const PtxItem& item : parsed.items()) {
    if (item.kind == PtxItem::Kind::entry && !item.body.empty() && !item.has_bounds)
      bodies.push_back(static_cast<std::size_t>(item.body.data() - ptx.data()));
  }
  std::ranges::sort(bodies, std::greater());
  for (const std::size_t at : bodies) ptx.insert(at, fmt::format(".maxnreg {}\n", limit));
  return ptx;
}

}  // namespace cukiln::detail
