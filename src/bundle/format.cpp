#include "bundle/format.hpp"

#include "model/artifact_sections.hpp"
#include "support/text.hpp"

namespace cukiln::detail {

template <>
struct Sections<BundledBuild> {
  static void of(auto& build, auto section) {
    section("constant", build.constant);
    section("artifact", build.artifact);
    section("folding", build.folding);
    section("form", build.form);
    section("variant of", build.variant_of);
  }
};

template <>
struct Sections<BundledFile> {
  static void of(auto& file, auto section) {
    section("name", file.name);
    section("options", file.options);
    section("macros", file.macros);
    section("path", file.path);
    section("include dirs", file.include_dirs);
    section("pre-includes", file.pre_includes);
    section("link", file.link);
    section("inputs", file.inputs);
    section("searched", file.searched);
    section("nearby", file.nearby);
    section("builds", file.builds);
  }
};

template <>
struct Sections<Bundle> {
  static void of(auto& bundle, auto section) {
    section("files", bundle.files);
    section("sources", bundle.sources);
    section("tunings", bundle.tunings);
    section("host", bundle.host);
  }
};

namespace {

constexpr std::string_view bundle_magic = "cukilnB\n";
constexpr std::uint32_t bundle_version = 2;

}  // namespace

std::string write_bundle(const Bundle& bundle) {
  const std::string payload = encode_sections(bundle);
  if (payload.size() > max_blob_bytes - 64)
    throw ArgumentError("a bundle may have 2 GiB: pack fewer files or targets into each");
  return std::string(bundle_magic)
      .append(encode(bundle_version, hash_bytes(payload)))
      .append(payload);
}

Bundle read_bundle(std::string_view bytes, std::string_view label) {
  if (!bytes.starts_with(bundle_magic))
    throw SetupError(
        fmt::format("{} is not a bundle, or is damaged: make one with `cukiln bundle`", label));
  try {
    bytes.remove_prefix(bundle_magic.size());
    const auto version = decode<std::uint32_t>(take_bytes(bytes, 4));
    if (version == 0 || version > bundle_version) {
      throw SetupError(fmt::format(
          "{} is damaged, or a bundle of version {}, which needs a newer cukiln", label, version));
    }
    const auto sum = decode<Hash>(take_bytes(bytes, sizeof(Hash)));
    if (sum != hash_bytes(bytes)) throw CorruptData("its checksum is wrong");
    Bundle bundle = version == 1 ? read_payload_v1(bytes) : decode_sections<Bundle>(bytes);
    for (const BundledFile& file : bundle.files) {
      if (!bundle.sources.empty() && !bundle.sources.contains(file.path))
        throw CorruptData("it lacks a source");
      for (const BundledBuild& build : file.builds) validate(build.artifact);
    }
    return bundle;
  } catch (const UnknownSection& error) {
    throw SetupError(
        fmt::format("{} needs a newer cukiln, or is damaged: {}", label, error.what()));
  } catch (const CorruptData& error) {
    throw SetupError(fmt::format("{} is damaged ({}): copy or make it again", label, error.what()));
  }
}

}  // namespace cukiln::detail
