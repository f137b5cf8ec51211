// Users keep bundles, so every release reads every version. tests/golden has a file of each.
//
//     "cukilnB\n"   8 bytes
//     version       4 bytes, little-endian
//     checksum      16 bytes: XXH3-128 of the payload
//     payload       version 2: a Bundle, in the named sections of support/sections.hpp
//                   version 1: as format_v1.cpp lists it
//
// A new section needs no new version.
#pragma once

#include "model/bundle.hpp"

namespace cukiln::detail {

/// In the latest version. Throws ArgumentError if it is too large.
std::string write_bundle(const Bundle& bundle);
/// Throws SetupError, which calls it `label`.
Bundle read_bundle(std::string_view bytes, std::string_view label);

/// Throws CorruptData.
Bundle read_payload_v1(std::string_view payload);

}  // namespace cukiln::detail
