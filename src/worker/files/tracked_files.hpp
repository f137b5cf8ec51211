// NVRTC reaches headers through fopen and __xstat. The worker defines both, and so sees every path
// that is tried, and decides what bytes are behind it.
#pragma once

#include "model/artifact.hpp"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// With a descriptor's number added, a path to that descriptor's file, which seems not to exist
/// until it is opened. NVRTC deletes a file before it writes it anew, which /proc/self/fd does not
/// allow.
constexpr std::string_view new_file_at_descriptor = "/proc/cukiln/";

/// Keeps one view of the files for a whole job. A path is looked at once and then answered from
/// memory, so an edit in mid-compile cannot make the result differ from what was hashed.
class TrackedFiles {
public:
  /// Gives the text of a path under virtual_folder, or nothing.
  using VirtualFiles = std::function<std::optional<std::string_view>(std::string_view path)>;
  /// Turns a real file's bytes into those to compile. Throws Error to refuse the file.
  using Adapter = std::function<std::string(const std::string& path, std::string bytes)>;

  /// Has the last word on the text of any file, each time that it is opened.
  using Filter = std::function<std::string_view(const std::string& path, std::string_view text)>;

  /// Is told of each path that is tried, with the text if it is opened and there is one.
  using Listener = std::function<void(const std::string& path, std::string_view text)>;

  struct File {
    Observation observation;
    std::string text;
  };

  TrackedFiles(VirtualFiles virtual_files, Adapter adapter);

  /// Receives the process's file calls for as long as it lives.
  class Watch {
  public:
    explicit Watch(TrackedFiles& tracked);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
  };

  /// Makes `path` read as `bytes`, which the host has read and hashed, whatever is there by now.
  void preset(const std::string& path, std::string_view bytes);
  void set_filter(Filter filter) { filter_ = std::move(filter); }
  void listen(Listener listener) { listener_ = std::move(listener); }
  /// Takes over what an earlier job saw, which the caller has found to hold still.
  void inherit(const std::vector<File>& files);

  std::optional<std::string_view> open(const std::string& path);
  /// Nothing if there is no such file.
  std::optional<Stamp> look(const std::string& path);

  /// Real files by path, with those that were only looked for.
  [[nodiscard]] const std::map<std::string, File>& files() const { return files_; }
  /// In the order of first sight.
  [[nodiscard]] std::vector<Observation> inputs() const;
  /// Why a file was refused; empty if none was. The compiler was told that it is missing.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }

private:
  File& visit(const std::string& path);
  void read(File& file);
  std::optional<std::string_view> text_of(const std::string& path);

  VirtualFiles virtual_files_;
  Adapter adapter_;
  Filter filter_;
  Listener listener_;
  std::string preset_path_;
  std::string_view preset_bytes_;
  std::map<std::string, File> files_;
  std::vector<const File*> order_;
  std::string refusal_;
};

}  // namespace cukiln::detail
