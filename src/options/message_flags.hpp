// The flags that choose which messages the front end gives, and how severe they are.
#pragma once

#include "model/job.hpp"
#include "options/flags.hpp"

namespace cukiln::detail {

/// False if it is no such flag. Else adds to `settings` words such as "--diag-error=177", where
/// the front end's name for a message may stand for its number. Throws ArgumentError.
bool add_message_flag(const Flag& flag, Settings& settings, std::vector<std::string>& warnings);

}  // namespace cukiln::detail
