// For the commands that write source files and Make rules.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace cukiln::cli {

/// A C++ string literal of any bytes.
std::string literal(std::string_view text);
/// Runs of other characters become one underscore: "scale_float_4".
std::string identifier(std::string_view text);

/// What a program loads the file by: its path from `base`, or without one its file name.
std::string name_of(const std::filesystem::path& path, const std::string& base);

/// What is at `path` now. Throws ArgumentError unless that is nothing, or starts as only the
/// command's own output does: a forgotten name after -o must not cost a source.
std::string old_output(const std::string& path, std::initializer_list<std::string_view> starts);
void write_depfile(const std::string& path, const std::string& target,
                   const std::vector<std::filesystem::path>& files);

}  // namespace cukiln::cli
