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
std::string depfile_text(const std::string& target,
                         const std::vector<std::filesystem::path>& files);

/// Throws ArgumentError if `output` is one of them.
void refuse_overwriting(const std::string& output,
                        const std::vector<std::filesystem::path>& sources);

}  // namespace cukiln::cli
