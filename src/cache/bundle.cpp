#include "cache/bundle.hpp"

#include "base/archive.hpp"
#include "base/text.hpp"
#include "cache/entry.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view magic = "cukilnB\n";
constexpr std::uint32_t version = 1;

}  // namespace

std::string write_bundle(const Bundle& bundle) {
  const std::string payload = encode(bundle);
  if (payload.size() > max_blob_bytes - 64)
    throw ArgumentError("a bundle may have 2 GiB: pack fewer files or targets into each");
  return std::string(magic).append(encode(version, hash_bytes(payload))).append(payload);
}

Bundle read_bundle(std::string_view bytes, std::string_view label) {
  if (!bytes.starts_with(magic))
    throw SetupError(
        fmt::format("{} is not a bundle, or is damaged: make one with `cukiln bundle`", label));
  try {
    bytes.remove_prefix(magic.size());
    if (const auto found = decode<std::uint32_t>(take_bytes(bytes, 4)); found != version) {
      throw SetupError(fmt::format(
          "{} is damaged, or a bundle of version {}, which needs a newer cukiln", label, found));
    }
    const auto sum = decode<Hash>(take_bytes(bytes, sizeof(Hash)));
    if (sum != hash_bytes(bytes)) throw CorruptData("its checksum is wrong");
    auto bundle = decode<Bundle>(bytes);
    for (const BundledFile& file : bundle.files) {
      if (!bundle.sources.empty() && !bundle.sources.contains(file.path))
        throw CorruptData("it lacks a source");
      for (const BundledBuild& build : file.builds) validate(build.artifact);
    }
    return bundle;
  } catch (const CorruptData& error) {
    throw SetupError(fmt::format("{} is damaged ({}): copy or make it again", label, error.what()));
  }
}

}  // namespace cukiln::detail
