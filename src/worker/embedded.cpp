#include "worker/embedded.hpp"

// From the file that cmake/Embed.cmake generates: a name and a text for each header, all ending in
// a zero byte, and then an empty name.
extern "C" const char cukiln_headers[];

namespace cukiln::detail {

std::optional<std::string_view> embedded_header(std::string_view name) {
  for (const char* at = cukiln_headers; *at != '\0';) {
    const std::string_view key = at;
    const std::string_view text = at + key.size() + 1;
    if (key == name) return text;
    at = text.data() + text.size() + 1;
  }
  return std::nullopt;
}

}  // namespace cukiln::detail
