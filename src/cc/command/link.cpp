#include "cc/command/link.hpp"

#include "cc/command/tables.hpp"
#include "cc/device/builds.hpp"

namespace cukiln::detail {
namespace {

/// The archives that -l names in the folders of -L. The toolkit's have nothing of ours.
Command named_archives(const Command& flags) {
  Command paths;
  for (const std::string& library : flags) {
    for (const std::string& folder : library.starts_with("-l") ? flags : Command()) {
      if (!folder.starts_with("-L")) continue;
      const std::string path = fmt::format("{}/lib{}.a", folder.substr(2), library.substr(2));
      if (!stamp_file(path.c_str())) continue;
      paths.push_back(path);
      break;
    }
  }
  return paths;
}

std::vector<ImageRecord> unlinked_objects(const Session& session, const Command& paths) {
  std::vector<ImageRecord> all;
  std::set<std::string> linked;
  for (const std::string& path : paths) {
    auto file = path.ends_with(".so") ? std::nullopt : read_file(path, max_blob_bytes);
    if (file && file->bytes.starts_with("!<thin>"))
      file->bytes = session.run({session.request.archiver, "p", path});
    // An object that needs no link may be from any release.
    if (!file || !contains(file->bytes, relocatable_section)) continue;
    for (ImageRecord& record : find_records(file->bytes, path)) {
      for (const UnitRecord& unit : record.units) {
        if (!record.is_relocatable) linked.insert(unit.id);
      }
      if (record.is_relocatable) all.push_back(std::move(record));
    }
  }
  std::erase_if(all,
                [&](const ImageRecord& one) { return !linked.insert(one.units[0].id).second; });
  return all;
}

}  // namespace

bool link_device_code(Session& session, const Command& inputs, const std::string& output) {
  const Request& request = session.request;
  const std::vector<ImageRecord> objects =
      unlinked_objects(session, inputs + named_archives(request.libraries));
  if (objects.empty() && request.goal != Request::Goal::device_link) return false;
  const std::string stem = session.stem_for("device_link");
  ImageRecord image;
  for (const ImageRecord& object : objects) image.units.push_back(object.units.at(0));
  // The objects decide, since a link often repeats none of the compile's flags.
  Command targets;
  for (const ImageRecord& object : objects) {
    for (const Artifact& build : object.builds) {
      const auto suits = [&](const ImageRecord& one) { return build_to_link(one, build.arch); };
      if (std::ranges::all_of(objects, suits)) targets.push_back(build.arch);
    }
  }
  if (targets.empty() && !objects.empty()) targets = {objects.front().builds.front().arch};
  for (const std::string& target : sorted_targets(targets)) {
    Artifact linked = link_objects(session.pipeline, objects, target);
    session.warn(std::exchange(linked.log, ""));
    image.builds.push_back(std::move(linked));
  }
  replace_file(stem + ".s",
               {objects.empty() ? "" : image_table(image, stem),
                fmt::format(".section {},\"e\"\n.section .note.GNU-stack,\"\",%progbits\n",
                            relocatable_section)},
               0644);
  session.run({request.compiler, "-c", stem + ".s", "-o", output});
  return true;
}

void link_program(Session& session, Command inputs, const std::string& output) {
  const Request& request = session.request;
  const std::string joined = session.stem_for("dlink") + ".o";
  if (request.links_device_code && link_device_code(session, inputs, joined))
    inputs.push_back(joined);
  const Command folders = session.library_folders();
  const auto has = [&](const std::string& name) {
    return std::ranges::any_of(folders, [&](const std::string& flag) {
      return stamp_file((flag.substr(2) + '/' + name).c_str()).has_value();
    });
  };
  Command runtime;
  if (request.runtime == "static" && has("libcudart_static.a")) {
    runtime = {"-lcudart_static", "-lrt", "-lpthread", "-ldl"};
  } else if (request.runtime == "static" || request.runtime == "shared") {
    // NVIDIA's wheels have only the file with the version.
    runtime = {
        has("libcudart.so") ? "-lcudart" : fmt::format("-l:libcudart.so.{}", session.major()),
        "-ldl"};
  } else if (request.runtime != "none") {
    throw ArgumentError("-cudart takes static, shared or none");
  }
  session.run(Command{request.compiler} + request.host + request.linking +
              Command{"-Wl,--start-group"} + inputs + request.libraries + folders + runtime +
              Command{"-Wl,--end-group", "-o", output});
}

}  // namespace cukiln::detail
