// The payload of a bundle of version 1: these members in this order, encoded as in
// support/archive.hpp. Nothing writes it, and its layout never changes.

#include "bundle/artifact_v1.hpp"
#include "bundle/format.hpp"
#include "support/archive.hpp"

namespace cukiln::detail {
namespace v1 {

struct File {
  std::string name;
  std::vector<std::string> options;
  std::string path;
  std::vector<std::string> include_dirs;
  std::vector<std::string> pre_includes;
  std::vector<std::string> link;
  std::map<std::string, Hash> inputs;
  /// Each after the expression of its constant.
  std::vector<std::pair<std::string, Code>> builds;

  static auto fields(auto& s) {
    return std::tie(s.name, s.options, s.path, s.include_dirs, s.pre_includes, s.link, s.inputs,
                    s.builds);
  }
};

struct Payload {
  std::vector<File> files;
  std::map<std::string, std::string> sources;

  static auto fields(auto& s) { return std::tie(s.files, s.sources); }
};

}  // namespace v1

Bundle read_payload_v1(std::string_view payload) {
  auto old = decode<v1::Payload>(payload);
  Bundle bundle{.sources = std::move(old.sources), .lost_flags = true};
  for (v1::File& one : old.files) {
    BundledFile file{.name = std::move(one.name),
                     .options = std::move(one.options),
                     .path = std::move(one.path),
                     .include_dirs = std::move(one.include_dirs),
                     .pre_includes = std::move(one.pre_includes),
                     .link = std::move(one.link),
                     .inputs = std::move(one.inputs)};
    for (auto& [constant, code] : one.builds)
      file.builds.push_back({constant, v1::upgrade(std::move(code))});
    bundle.files.push_back(std::move(file));
  }
  return bundle;
}

}  // namespace cukiln::detail
