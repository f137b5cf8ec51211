#pragma once

#include "tune/builder.hpp"

namespace cukiln::detail::tuning {

/// Finds a tuned macro that no file names and that changes no code. Either alone proves nothing:
/// ## can make its name, and two values may well give the same code.
class UnusedMacros {
public:
  explicit UnusedMacros(const Request& request) : request_(request) {}

  void note(const Built& built) {
    if (built.error) return;
    images_[request_.spec.space.code_of(built.point)] =
        hash_bytes(built.product.result.artifact->image);
    paths_.insert(built.paths.begin(), built.paths.end());
  }

  /// For the user; empty if there is none.
  [[nodiscard]] std::string problem() const {
    const Space& space = request_.spec.space;
    for (std::size_t i = 0; i < space.defines(); ++i) {
      if (changes_nothing(i) && !is_named(space.names()[i])) {
        return fmt::format(
            "{} never reads the macro {}, which is among TuneOptions::defines. Check its spelling, "
            "or put it in `choices` if only the launch uses it",
            request_.recipe.file(), space.names()[i]);
      }
    }
    return {};
  }

private:
  [[nodiscard]] bool changes_nothing(std::size_t axis) const {
    std::map<Point, Hash> by_others;
    for (const auto& [point, image] : images_) {
      Point others = point;
      others[axis] = 0;
      if (by_others.emplace(others, image).first->second != image) return false;
    }
    return by_others.size() < images_.size();
  }

  [[nodiscard]] bool is_named(const std::string& macro) const {
    const Job& job = request_.recipe.job;
    const auto file_names_it = [&](const std::string& path) {
      const auto content = stamp_file(path.c_str()) ? read_file(path) : std::nullopt;
      return content && has_word(content->bytes, macro);
    };
    return request_.recipe.bundled || has_word(job.source, macro) ||
           has_word(join(job.settings.flags, " "), macro) ||
           std::ranges::any_of(job.memory_files,
                               [&](const auto& file) { return has_word(file.second, macro); }) ||
           std::ranges::any_of(paths_, file_names_it);
  }

  const Request& request_;
  std::map<Point, Hash> images_;
  std::set<std::string> paths_;
};

}  // namespace cukiln::detail::tuning
