// One more probe, which asks for the members of every struct that the probes before it lead to. It
// has a slot of its own, so if it does not compile, nothing but those members is lost.
#pragma once

#include "model/type_layouts.hpp"
#include "worker/reflect/reached_types.hpp"
#include "worker/unit/unit.hpp"

namespace cukiln::detail {

class MemberProbe {
public:
  /// `probes`, and then this one unless there is nothing to ask.
  std::vector<std::string> after(std::vector<std::string> probes, Unit& unit,
                                 Start start = Start::everywhere);
  /// Whether the latest had more classes to ask about than one probe can take.
  [[nodiscard]] bool was_full() const { return was_full_; }
  /// From the answers to the latest of those.
  [[nodiscard]] TypeLayouts read(const std::map<std::string, std::string>& answers) const;

private:
  std::vector<std::string> names_;
  std::vector<std::string> probes_;
  bool was_full_ = false;
};

}  // namespace cukiln::detail
