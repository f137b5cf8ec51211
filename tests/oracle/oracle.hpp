// Asks nvcc and cukiln the same questions. Each that nvcc answers must get the same answer from
// cukiln, or else an error or a warning that tests/oracle/diagnosed expects.
#pragma once

#include "harness/support.hpp"

#include <set>

namespace test {

struct Row {
  /// Such as "macro INT_MAX".
  std::string name;
  /// A constant. Its type and value are compared.
  std::string constant{};
  /// Instead, the statements of a kernel with a `void** p`. Their instructions are compared.
  std::string statements{};
  /// What they need. It stands in a namespace of its own.
  std::string declarations{};
};

/// Exits with the status that CTest calls skipped if there is no nvcc.
class Oracle : public Project {
public:
  Oracle();

  /// nvcc, for a shell.
  const std::string command;

  /// What nvcc prints, given this source and these words. Throws if it fails.
  [[nodiscard]] std::string nvcc(const std::string& source, const std::string& words) const;
  /// A header as nvcc reads it, after the preprocessor.
  [[nodiscard]] std::string preprocessed(const std::string& source) const {
    return nvcc(source, "-E");
  }

  enum class Batch { together, apart };
  /// Compiles the rows after `preamble`, and fails the test for each that is not as it should be.
  /// Returns how many nvcc answered.
  std::size_t compare(const std::string& preamble, const std::vector<Row>& rows, int standard = 17,
                      Batch batch = Batch::together);
  /// Fails for each line of tests/oracle/diagnosed that starts with `kind` and has not been needed.
  void check_all_needed(std::string_view kind) const;

  /// For a row that cukiln has a message on: fails the test unless it is listed.
  void diagnosed(const std::string& row, const std::string& message);

private:
  std::set<std::string> needed_;
};

struct Diagnosed {
  /// For a row's name, as fnmatch takes it. Each entry has an empty one too.
  std::string pattern;
  /// The first cell of its row in the manual's table.
  std::string entry;
};
std::vector<Diagnosed> diagnosed_list();

/// The first group of each match, without repeats.
std::set<std::string> matches(const std::string& text, const std::string& pattern);

}  // namespace test
