// Makes NVRTC spell out types. A probe is a C++ type, built from the templates of probes.cuh, that
// holds another type's name, size and alignment. Each fills a numbered slot, and a name expression
// for each slot gets it back mangled. The slots are filled in a header that ends the source, so
// that what to ask can be decided after the user's files have been read.
#pragma once

#include "model/artifact.hpp"

#include <optional>
#include <string>
#include <vector>

namespace cukiln::detail {

/// `function` is the type of a pointer to a kernel.
std::string probe_parameters(std::string_view function);
std::string probe_parameter(std::string_view function, std::size_t index);
/// decltype takes a managed variable only in parentheses, which hide whether it is a reference.
std::string probe_variable(std::string_view name, bool may_be_managed);
std::string probe_constness(std::string_view name);
std::string probe_constant(std::string_view expression);

std::string slot_expression(std::size_t slot);
/// Slot `i` is on line `i + 1`. An empty probe leaves its slot empty. Of a probe with several
/// lines the last is the type, and the others are put ahead of it.
std::string fill_slots(const std::vector<std::string>& probes);

/// The types in a slot's lowered name. Nothing if it is empty or too long to demangle.
std::optional<std::vector<DeviceTypeInfo>> read_slot(const std::string& lowered);

Constant read_constant(const std::string& lowered);

}  // namespace cukiln::detail
