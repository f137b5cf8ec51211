// NVRTC's front end can write the text that it has preprocessed to standard output, with or without
// going on to compile it. The options for that are its own, and NVRTC's manual does not list them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

constexpr const char* preprocess_flag = "-Xcudafe=-E";
constexpr const char* also_compile_flag = "-Xcudafe=--no_preproc_only";

/// Before a compile. From now on the process's standard output goes to memory.
void capture_preprocessed();
/// What the compiler has written since. It may be asked in mid-compile, and holds until the
/// compiler goes on.
std::string_view captured_text();

/// NVRTC 13.5 writes a path's bytes past ASCII in octal with no backslash. This gives the `#line`
/// directives of `text` the names that `paths` have.
std::string with_whole_paths(std::string_view text, const std::vector<std::string_view>& paths);

}  // namespace cukiln::detail
