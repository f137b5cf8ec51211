// From objects and archives to one file. Each throws ToolFailed and CompileError.
#pragma once

#include "cc/command/session.hpp"

namespace cukiln::detail {

/// Joins the relocatable device code that no device link among the inputs has joined. Returns false
/// and writes nothing if there is none, unless the request is for just this.
bool link_device_code(Session& session, const Command& inputs, const std::string& output);

void link_program(Session& session, Command inputs, const std::string& output);

}  // namespace cukiln::detail
