// The device's half of a source, and of a program whose sources are linked on the device too.
#pragma once

#include "cc/program/record.hpp"
#include "pipeline/pipeline.hpp"

namespace cukiln::detail {

/// To build the unit again.
Recipe unit_recipe(const UnitRecord& unit, const std::string& arch);

/// One for each target. Throws as Loader::compile does.
std::vector<Product> build_for_targets(Pipeline& pipeline, const Recipe& recipe,
                                       const std::vector<std::string>& targets);

/// The best of an object's builds for a link for `arch`; null if none suits it.
const Artifact* build_to_link(const ImageRecord& object, const std::string& arch);

/// Joins those. Throws CompileError.
Artifact link_objects(Pipeline& pipeline, const std::vector<ImageRecord>& objects,
                      const std::string& arch);

}  // namespace cukiln::detail
