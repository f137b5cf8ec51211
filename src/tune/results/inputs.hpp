// The files besides the main one that any candidate has read or looked for. One is named by the
// number of the folder that it is in and its path from there, as in "1/inc/sizes.h", so that a
// result holds wherever the folders are; or else by its absolute path. A missing one has the hash
// 0.
#pragma once

#include "recipe/recipe.hpp"
#include "tune/results/record.hpp"

namespace cukiln::detail::tuning {

/// What a search has so far no longer holds, and another would fare better.
struct StartAgain : Error {
  using Error::Error;
};

class InputNames {
public:
  explicit InputNames(const Recipe& recipe);

  /// Reads those of `paths` that the record lacks, but for the toolkit's. Whether there were any.
  bool add(Record& record, const std::vector<std::string>& paths,
           const std::vector<std::string>& toolkit);
  /// Throws StartAgain if the main file, or one that was added, has been written since, even if
  /// that was undone.
  void check_untouched() const;
  /// Whether the files are as the record has them.
  [[nodiscard]] bool hold(const Record& record) const;

private:
  std::string main_;
  std::vector<std::string> roots_;
  std::set<std::string> seen_;
  std::map<std::string, std::optional<Stamp>> stamps_;
};

/// As Record::source. Throws as read_main_file does.
std::string source_hash(const Recipe& recipe);

}  // namespace cukiln::detail::tuning
