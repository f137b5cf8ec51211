// Which of the user's classes C++20 may lay out otherwise than C++17. A class that declares a
// constructor as defaulted or deleted is no aggregate there, so the members of a class that derives
// from it move into its tail padding.
#pragma once

#include "worker/source/edits.hpp"

#include <set>

namespace cukiln::detail {

class Lineage {
public:
  /// Notes what the name at `at` declares.
  void learn(const TokenRun& tokens, std::size_t at);
  /// A class with such a constructor that may be a base; empty if there is none.
  [[nodiscard]] std::string_view unstable_base() const;

private:
  void learn_bases(const TokenRun& tokens, std::size_t at);

  using Names = std::set<std::string, std::less<>>;
  Names classes_;
  /// The classes with such a constructor.
  Names defaulted_;
  Names bases_;
  /// Template parameters and aliases, which may stand for any class.
  Names placeholders_;
  /// A member has no_unique_address, and so is laid out as a base is.
  bool overlaps_ = false;
};

}  // namespace cukiln::detail
