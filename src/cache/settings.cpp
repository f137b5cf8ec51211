#include "cache/settings.hpp"

#include "support/files.hpp"
#include "support/text.hpp"

#include <charconv>

namespace cukiln::detail {
namespace {

std::string cache_folder(const std::filesystem::path& chosen) {
  if (!chosen.empty()) return absolute_path(chosen);
  if (const auto set = environment("CUKILN_CACHE_DIR"); !set.empty()) return absolute_path(set);
  if (const auto xdg = environment("XDG_CACHE_HOME"); xdg.starts_with('/')) return xdg + "/cukiln";
  const std::string home = environment("HOME");
  return home.empty() ? "" : absolute_path(home) + "/.cache/cukiln";
}

std::uint64_t limit_from_environment() {
  constexpr const char* name = "CUKILN_CACHE_SIZE_LIMIT";
  const std::string text = environment(name);
  return text.empty() ? std::uint64_t{5} << 30 : parse_size(text, name);
}

}  // namespace

CacheSettings::CacheSettings(const LoaderOptions& options)
    : folder(cache_folder(options.cache_dir)),
      layers(path_list(options.cache_layers, "CUKILN_CACHE_LAYERS")),
      size_limit(options.cache_size_limit ? *options.cache_size_limit : limit_from_environment()),
      remote(options.remote.value_or(environment("CUKILN_REMOTE"))) {}

std::uint64_t parse_size(std::string_view text, std::string_view what) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const std::string_view unit(end, text.data() + text.size());
  const auto letter = unit.empty() ? 0 : std::string_view("  KkMmGgTt").find(unit[0], 2);
  const std::string_view rest = unit.substr(unit.empty() ? 0 : 1);
  const std::size_t shift = letter / 2 * 10;
  if (error != std::errc() || shift > 40 || (!rest.empty() && rest != "B" && rest != "iB") ||
      count > ~std::uint64_t{0} >> shift) {
    throw ArgumentError(fmt::format(
        "{} is \"{}\"; write a whole number of bytes, or such as 500M or 5G", what, text));
  }
  return count << shift;
}

}  // namespace cukiln::detail
