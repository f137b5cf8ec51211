/* Nothing under cukiln/detail or in namespace cukiln::detail is part of the interface. */
#pragma once

#define CUKILN_API __attribute__((visibility("default")))
