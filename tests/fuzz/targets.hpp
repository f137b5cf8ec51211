// What the fuzzers call, and the tests with seeded changes to the golden files. Each takes any
// bytes, and says whether it got to their end. Checksums are put right first, or few would.
#pragma once

#include "bundle/format.hpp"
#include "bundle/match.hpp"
#include "cache/manifest.hpp"
#include "cache/upkeep.hpp"
#include "harness/skipping.hpp"
#include "image/image.hpp"
#include "image/own_addresses.hpp"
#include "image/statements.hpp"
#include "loader/names.hpp"
#include "model/type_name.hpp"
#include "support/archive.hpp"
#include "worker/link/sharing.hpp"
#include "worker/unit/probes.hpp"
#include "worker/variant/approximate.hpp"
#include "worker/variant/body.hpp"
#include "worker/variant/comparisons.hpp"
#include "worker/variant/join.hpp"
#include "worker/variant/lifter.hpp"
#include "worker/variant/pin.hpp"
#include "worker/variant/registers.hpp"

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
  for (const std::string_view kind : {"index", "stamps", "manifest", "code", "history"}) {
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

/// Through all the steps towards a variant that need no compiler, with every parameter known.
inline bool ptx(std::string_view bytes) {
  try {
    const std::string bare = bare_ptx(bytes);
    const Ptx module(bare);
    reveals_own_addresses(module);
    Artifact artifact = outline_ptx(module);
    const PtxItem& kernel = only_kernel(module);
    Folding folding;
    for (const TypeLevel& param : kernel.params) {
      const std::size_t size = std::min<std::size_t>(param.size, 64);
      folding.values.push_back({std::string(size, '\xff'), std::string(size, '\3'), size == 8});
    }
    folding.values.push_back({std::string(12, '\xff'), encode(32U, 2U, 1U)});

    const std::string part =
        with_hidden_calls(reached_parts(std::vector<Assembly>{{bare}}, kernel.name).at(0));
    const std::string text = with_hidden_comparisons(
        with_literal_operands(without_fusing(joined_ptx(std::vector{part}, {}))));
    share_with_plain(Ptx(with_registers(with_hidden_operands(text), 64, {})), bytes.size() % 2 == 0,
                     artifact);
    lifted_source(text, folding);
    return true;
  } catch (const cukiln::Error&) {
    return false;
  } catch (const std::out_of_range&) {
    return false;  // as take_step does
  }
}

inline bool host_code(std::string_view bytes) {
  const Skipped skipped(bytes);
  if (!skipped.broken_property().empty()) __builtin_trap();
  skipped.exercise();
  return true;
}

}  // namespace test::fuzz
