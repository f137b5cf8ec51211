// Assembly for the tables of program/tables.h.
#pragma once

#include "cc/host/assembly.hpp"
#include "cc/program/record.hpp"

namespace cukiln::detail {

/// An object has this section if it waits for a device link, or is one.
constexpr std::string_view relocatable_section = ".cukiln.relocatable";

/// In quotes, as the assembler and C++ both read it.
std::string assembly_string(std::string_view text);

/// Defines the unit, and refers to its image. Throws
/// CompileError if the host and the device disagree on a size.
std::string unit_table(const std::string& id, const std::vector<HostSymbol>& symbols,
                       const std::vector<Artifact>& builds, const std::string& companion);

/// Defines the image of the record's units. It names two files, which it writes beside `stem`.
std::string image_table(const ImageRecord& record, const std::string& stem);

/// The record of an object that waits for a device link. It does not reach the program.
std::string relocatable_record(const ImageRecord& record, const std::string& stem);

}  // namespace cukiln::detail
