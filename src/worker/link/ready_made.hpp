// PTX, cubin and fatbin files as objects of a link.
#pragma once

#include "model/job.hpp"

namespace cukiln::detail {

/// The numbers of nvJitLinkInputType.
enum class LinkInput { cubin = 1, ptx = 2, lto_ir = 3, fatbin = 4 };

/// Of an object that cukiln compiled, or else by its first bytes.
LinkInput input_kind(const LinkTask::Object& object);

/// Whether it can be linked with link-time optimisation only. Nothing else can become PTX.
bool is_intermediate(const LinkTask::Object& object);

/// Fills in what the image says of itself. A fatbin is compressed, so it says only its targets,
/// which are listed in `arch`. Throws CompileError for one that is damaged or not relocatable.
void describe_ready_made(LinkTask::Object& object);

}  // namespace cukiln::detail
