// From one source to one file. Each throws ToolFailed, and as Loader::compile does.
#pragma once

#include "cc/command/session.hpp"

namespace cukiln::detail {

/// A CUDA source to an object, or to the PTX, cubin or fatbin that the request asks for.
void compile_cuda(Session& session, const std::string& input, const std::string& output);
/// A source of C or C++ to an object. `language` is as g++ names it.
void compile_plain(Session& session, const std::string& input, const std::string& language,
                   const std::string& output);
/// The text for -E, -M or -MM.
std::string preprocess(Session& session, const std::string& input, const std::string& language,
                       const std::string& target);

}  // namespace cukiln::detail
