#pragma once

#include "tune/spec.hpp"

namespace cukiln::detail::tuning {

/// Searches on from `record`, and gives that with a winner. `hint` is worth trying early.
/// Throws as Tuner::launch does, and NoSafeSearch.
Record search(const Request& request, Record record, const std::optional<Point>& hint,
              StreamView stream);

/// Without a search: why `winner` is not right for this launch, where `first` or the options'
/// reference is; empty if it is. Throws the same, also if `first` fails too.
std::string check_winner(const Request& request, const Point& first, const Point& winner,
                         StreamView stream);

}  // namespace cukiln::detail::tuning
