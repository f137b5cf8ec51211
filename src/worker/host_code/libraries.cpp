#include "worker/host_code/libraries.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {

bool Libraries::learn(const std::string& path, std::string_view text) {
  const auto [entry, added] = headers_.try_emplace(path, Header{text, {}});
  if (!added) return false;
  const auto note = [&](const Token& token) {
    if (token.text.size() == 2 && token.text[0] == '_') short_names_.insert(token.text);
  };
  for (const Token& token : tokenise(text)) {
    note(token);
    if (token.kind == Token::Kind::directive)
      std::ranges::for_each(entry->second.directives.emplace_back(token.text).rest, note);
  }
  return true;
}

std::string Libraries::unused_name(std::string other) const {
  do --other[1];
  while (other[1] > 'A' && short_names_.contains(other));
  return other;
}

void Libraries::start_compile() {
  tops_.clear();
  top_.clear();
  with_ends_.clear();
  has_stopped_ = false;
}

std::string_view Libraries::open(const std::string& path, std::string_view text) {
  if (path.starts_with(end_of_library)) {
    if (!with_ends_[top_].ends_with(path + "\"\n")) return text;
    has_stopped_ = std::exchange(top_, "") == last_top_;
    return has_stopped_ ? "#include <__cukiln_stop>\n" : text;
  }
  // Finding this out would take several slow tries, and most programs have one.
  if (top_.empty() &&
      (path.ends_with("/thrust/host_vector.h") || path.ends_with("/thrust/device_vector.h"))) {
    left_out_.emplace(path,
                      LeftOut{"it allocates with the host's library",
                              {},
                              "#include <thrust/detail/config.h>\n#include <cub/version.cuh>\n"});
  }
  if (const auto out = left_out_.find(path); out != left_out_.end()) return out->second.stand_in;
  const bool first = tops_.emplace(path, top_.empty() ? path : top_).second;
  if (first && top_.empty()) {
    top_ = path;
    with_ends_[path] = fmt::format("{}\n\n#include \"{}{}\"\n", text, end_of_library, tops_.size());
  }
  // In deep nests the compiler closes a file, and later opens it again to read on.
  return with_ends_.contains(path) ? with_ends_[path] : text;
}

bool Libraries::is_near_top(const std::string& path) const {
  const std::string& top = top_of(path);
  return top == path || std::ranges::any_of(headers_.at(top).directives, [&](const auto& line) {
           return path.ends_with('/' + line.included());
         });
}

void Libraries::leave_out(const std::string& top, std::string reason,
                          const std::set<std::string_view>& tested) {
  LeftOut entry{std::move(reason), {}};
  for (const auto& [path, its_top] : tops_) {
    if (its_top != top || !headers_.contains(path)) continue;
    entry.files.push_back(path);
    const std::vector<Directive>& lines = headers_.at(path).directives;
    for (const Directive& line : lines) {
      if (line.word != "define" || line.rest.empty() || !tested.contains(line.rest[0].text))
        continue;
      const std::string_view name = line.rest[0].text;
      // An include guard is certain to be defined. Any other macro may depend on what is lost.
      const bool guard = line.rest.size() == 1 && &line - lines.data() == 1 &&
                         std::ranges::count(lines[0].rest, name, &Token::text) != 0;
      entry.stand_in += guard ? fmt::format("#define {}\n", name)
                              : fmt::format(
                                    "#ifndef {0}\n#error this header needs a host compiler, and "
                                    "cannot be left out: an #if tests its macro {0}\n#endif\n",
                                    name);
    }
  }
  // Kernels use the parts of CUB that are not for the host, and often include them this way.
  for (const Directive& line : headers_.at(top).directives) {
    const std::string name = line.included();
    if (top.ends_with("/cub/cub.cuh") &&
        (name.starts_with("cub/block/") || name.starts_with("cub/warp/") ||
         name.starts_with("cub/thread/")))
      entry.stand_in += fmt::format("#include <{}>\n", name);
  }
  left_out_.emplace(top, std::move(entry));
}

}  // namespace cukiln::detail
