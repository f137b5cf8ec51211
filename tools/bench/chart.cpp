#include "bench.hpp"
#include "support/text.hpp"

namespace bench {

std::string draw_chart(const std::vector<Speedups>& lists, const std::string& device) {
  constexpr double panel = 440;
  constexpr double label = 190;
  constexpr double line = 17;
  constexpr double top = 64;
  double most = 1;
  std::size_t rows = 0;
  for (const Speedups& list : lists) {
    rows = std::max(rows, list.kernels.size());
    for (const auto& kernel : list.kernels) most = std::max(most, kernel.second);
  }
  const double scale = (panel - label - 45) / most;
  const auto text = [](double x, double y, std::string_view style, std::string_view words) {
    using cukiln::detail::replace_all;
    return fmt::format("<text x='{:.0f}' y='{:.0f}' {}>{}</text>\n", x, y, style,
                       replace_all(replace_all(words, "&", "&amp;"), "<", "&lt;"));
  };
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{:.0f}' height='{:.0f}' "
      "font-family='sans-serif' font-size='11'>\n<rect width='100%' height='100%' fill='white'/>\n",
      panel * static_cast<double>(lists.size()), top + line * static_cast<double>(rows) + 12);
  svg += text(
      10, 20, "font-size='13'",
      fmt::format("Speed of unedited kernels against nvcc's build (the line), on an {}", device));
  double left = 0;
  for (Speedups list : lists) {
    svg += text(left + 10, top - 14, "font-size='13' font-weight='bold'",
                fmt::format("{}: {:.2f}× (geometric mean)", list.title, list.mean));
    std::ranges::sort(list.kernels, std::greater(),
                      [](const auto& kernel) { return kernel.second; });
    double y = top;
    for (const auto& [name, speedup] : list.kernels) {
      svg += text(left + label - 6, y + 10, "text-anchor='end'", name);
      svg +=
          fmt::format("<rect x='{:.0f}' y='{:.0f}' width='{:.1f}' height='13' fill='#c8551b'/>\n",
                      left + label, y, speedup * scale);
      svg += text(left + label + std::max(speedup, 1.0) * scale + 4, y + 10, "",
                  fmt::format("{:.2f}", speedup));
      y += line;
    }
    svg += fmt::format("<path d='M{:.1f} {:.0f}V{:.0f}' stroke='black'/>\n", left + label + scale,
                       top - 3, y);
    left += panel;
  }
  return svg + "</svg>\n";
}

}  // namespace bench
