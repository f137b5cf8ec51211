// Which of this machine's files a load would read in place of the packed ones, and whether they
// differ. One that is missing here never does: the bundle is there to stand in for it.
#pragma once

#include "model/bundle.hpp"

#include <set>

namespace cukiln::detail {

/// The system's libraries differ between machines, which must not turn a bundle down.
bool is_system_folder(const std::string& folder);
/// How many names the two paths end in alike.
std::size_t common_ending(std::string_view a, std::string_view b);
/// By how many names a packed include folder ends most like this one, and its index. If by none,
/// that is past the last.
std::pair<std::size_t, std::size_t> likest_folder(const std::string& folder,
                                                  const BundledFile& file);

class LocalFiles {
public:
  LocalFiles(const Bundle& bundle, const BundledFile& file) : bundle_(bundle), file_(file) {}

  /// Whether `here` can be taken for the file that was packed from `packed`. If it is a copy of
  /// that, its folder is compared too.
  bool is_same(const std::string& here, const std::string& packed);
  /// The same, and all the inputs that lie around it as they did are unchanged.
  bool is_same_tree(const std::string& here, const std::string& packed);
  /// The same for the main file, where the bundle says what that was.
  bool is_source_of_main(const std::string& here) {
    return file_.inputs.contains(file_.path) && is_same_tree(here, file_.path);
  }
  /// Looks for each header in a load's include folders, as a compile would.
  void search(const std::vector<std::string>& folders);
  /// Then in those of CPATH, which come after the toolkit's.
  void search_last(const std::vector<std::string>& folders);

  /// A header that keeps the packed builds from answering; empty if none was met.
  std::string other_header{};
  /// The packed sources whose folder has an edited copy here, each with its path in that copy.
  std::map<std::string, std::string> edited{};
  /// All that these answers depend on.
  std::set<std::string> looked_at{};

private:
  const std::optional<Hash>& hash_at(const std::string& path);
  bool differs(const std::string& path, const Hash& packed);
  bool has(const std::string& folder, const std::string& name);
  [[nodiscard]] bool is_header(const std::string& packed) const;
  [[nodiscard]] std::map<std::string, Hash> guess_searches() const;
  [[nodiscard]] std::size_t origin_of(const std::string& name) const;
  void find_main_file(const std::string& folder);
  void note_missing(const std::string& path, std::size_t start, const Hash& packed);
  void compare_copy(const std::string& here, const std::string& packed);

  const Bundle& bundle_;
  const BundledFile& file_;
  std::map<std::string, std::optional<Hash>> hashes_;
  std::map<std::string, bool> subfolders_;
  /// The headers that are gone from beside the files that may include them, by the name that those
  /// would use. A compile then looks for them in the include folders.
  std::map<std::string, Hash> missing_;
  std::set<std::pair<std::string, std::string>> compared_;
};

}  // namespace cukiln::detail
