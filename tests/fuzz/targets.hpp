// What the fuzzers call, and the tests with seeded changes to the golden files. Each takes any
// bytes, and says whether it got to their end. Checksums are put right first, or few would.
#pragma once

#include "bundle/format.hpp"
#include "bundle/match.hpp"
#include "cache/manifest.hpp"
#include "cache/upkeep.hpp"
#include "harness/skipping.hpp"
#include "image/image.hpp"
#include "loader/names.hpp"
#include "model/type_name.hpp"
#include "support/archive.hpp"
#include "worker/unit/probes.hpp"

namespace test::fuzz {

using namespace cukiln::detail;

inline void use(const Artifact& artifact) {
  for (const cukiln::KernelInfo& kernel : kernel_infos(artifact))
    kernels_named(artifact, kernel.name);
  for (const KernelRecord& kernel : artifact.kernels) signature_text(kernel);
}

inline bool bundle(std::string_view bytes) {
  constexpr std::size_t header = 28;
  const std::string_view payload = bytes.substr(std::min(header, bytes.size()));
  try {
    const auto read = std::make_shared<const Bundle>(read_bundle(
        std::string(bytes.substr(0, 12)).append(encode(hash_bytes(payload))).append(payload), ""));
    for (const BundledFile& file : read->files) {
      const cukiln::CompileOptions options{.defines = {{"TILE", 4}}, .arch = "sm_90"};
      const auto request = std::make_shared<BundleRequest>(file.name, options, SearchPath({}));
      const Recipe recipe = match_bundled(read, file, request).recipe;
      if (const auto artifact = find_bundled(recipe)) use(*artifact);
      from_bundled_sources(recipe);
    }
    return true;
  } catch (const cukiln::Error&) {
    return false;
  }
}

inline bool entry(std::string_view bytes) {
  constexpr std::size_t header = 24;
  if (entry_payload({}, std::string(bytes))) return true;
  const std::string_view payload = bytes.substr(std::min(header, bytes.size()));
  bool any = false;
  for (const std::string_view kind : {"index", "stamps", "manifest", "code"}) {
    try {
      check_payload(kind, payload);
      if (kind == "code") use(stored_artifact(payload));
      any = true;
    } catch (const CorruptData&) {
    }
  }
  return any;
}

/// As a lowered name, as a type, and as a ready-made image.
inline bool signature(std::string_view bytes) {
  const std::string text(bytes);
  read_slot(text);
  read_constant(text);
  parse_symbol(text);
  classify_type(text);
  canonical_name(readable_type(text));
  try {
    use(read_image(bytes.starts_with("\177ELF") ? "k.cubin" : "k.ptx", text));
    return true;
  } catch (const cukiln::Error&) {
    return false;
  }
}

inline bool host_code(std::string_view bytes) {
  if (!Skipped(std::string(bytes)).broken_property().empty()) __builtin_trap();
  return true;
}

}  // namespace test::fuzz
