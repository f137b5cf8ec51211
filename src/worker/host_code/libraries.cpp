#include "worker/host_code/libraries.hpp"

#include "support/text.hpp"
#include "worker/source/edits.hpp"

#include <set>

namespace cukiln::detail {

std::optional<std::string_view> LeftOutHeaders::stand_in(const std::string& path,
                                                         std::string_view text, bool reads_cccl) {
  // Most programs have one of these, and they are slow to read.
  if (!reads_cccl &&
      (path.ends_with("/thrust/host_vector.h") || path.ends_with("/thrust/device_vector.h"))) {
    headers_.emplace(path,
                     Header{"it allocates with the host's library",
                            "#include <thrust/detail/config.h>\n#include <cub/version.cuh>\n"});
  } else if (!reads_cccl && path.ends_with("/cub/cub.cuh") && !headers_.contains(path)) {
    // Kernels use the parts of CUB that are not for the host, and often include them this way.
    Header& header = headers_[path] = {"only its block, warp and thread parts are for kernels", ""};
    for_each_directive(text, [&](const TokenRun& words) {
      if (words[0] == "include" && words[2] == "cub" &&
          is_among(words[4].text, "block warp thread"))
        header.stand_in += fmt::format("#{}\n", words.spelling());
    });
  }
  const auto found = headers_.find(path);
  return found == headers_.end() ? std::nullopt
                                 : std::optional<std::string_view>(found->second.stand_in);
}

bool LeftOutHeaders::leave_out(const std::string& path, std::string reason, const Texts& texts,
                               const Texts& users_texts) {
  if (headers_.contains(path)) return false;
  std::set<std::string_view> tested;
  for (const std::string_view text : users_texts) {
    for_each_directive(text, [&](const TokenRun& words) {
      for (std::size_t at = 1; contains(words[0].text, "if") && at < words.size(); ++at)
        tested.insert(words[at].text);
    });
  }
  Header& header = headers_[path] = {std::move(reason), ""};
  for (const std::string_view text : texts) {
    std::string opening;
    int count = 0;
    for_each_directive(text, [&](const TokenRun& words) {
      if (++count == 1) opening = words.spelling();
      const std::string_view name = words[1].text;
      if (words[0] != "define" || !tested.contains(name)) return;
      // An include guard is certain to be defined. Any other macro may depend on what is lost.
      const bool is_guard = count == 2 && words.size() == 2 && has_word(opening, name);
      header.stand_in += is_guard
                             ? fmt::format("#define {}\n", name)
                             : fmt::format(
                                   "#ifndef {0}\n#error this header needs a host compiler, and "
                                   "cannot be left out: an #if tests its macro {0}\n#endif\n",
                                   name);
    });
  }
  return true;
}

std::string LeftOutHeaders::notes() const {
  std::string notes;
  for (const auto& [path, header] : headers_)
    notes += fmt::format("note: {} was left out, as it needs a host compiler: {}\n", path,
                         header.reason);
  return notes;
}

}  // namespace cukiln::detail
