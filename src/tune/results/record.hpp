// What tuning leaves behind. It is the user's data, so every release reads every version, and
// tests/golden has a folder of each. A payload, in an entry of the cache or in a bundle, is:
//
//     "cukilnT\n"   8 bytes
//     version       4 bytes, little-endian
//     value         in the named sections of support/sections.hpp
//
// A new section needs no new version.
#pragma once

#include "support/sections.hpp"

#include <algorithm>

namespace cukiln::detail::tuning {

/// A candidate: the text of each choice's value.
using Values = std::vector<std::string>;

/// Their numbers are stored, so a new one goes last.
enum class Outcome : std::uint8_t {
  timed,
  not_compiled,
  compiler_stopped,  // by a limit or a signal, so it is worth another try
  not_launched,
  wrong,
  faulted,
  hung,
  overran,
  no_room,  // just then, so a later run tries it again
};
std::string_view outcome_text(Outcome outcome);

struct TrialRecord {
  Values values{};
  Outcome outcome = Outcome::timed;
  std::string failure{};
  double seconds = 0;
  double spread = 0;
  std::uint32_t registers = 0;
  std::uint64_t local_bytes = 0;

  /// It leaves its context of no more use.
  [[nodiscard]] bool is_fatal() const {
    return outcome == Outcome::faulted || outcome == Outcome::hung;
  }
};

/// What stays the same across edits and problems.
struct ResultKey {
  /// Without its folder.
  std::string file{};
  std::string kernel{};
  /// As bundle_options() spells them.
  std::vector<std::string> options{};
  std::vector<std::string> arguments{};
  std::string device{};

  bool operator==(const ResultKey&) const = default;
  [[nodiscard]] Hash key() const { return hash_of(file, kernel, options, arguments, device); }
};

/// A search, and its result.
struct Record {
  ResultKey family{};
  std::vector<std::int64_t> problem{};
  /// Hashes, in hexadecimal: of the main file, and of the compiler, choices and checks.
  std::string source{};
  std::string setup{};
  /// As in inputs.hpp.
  std::map<std::string, Hash> inputs{};
  /// Of the choices, of which the first `defines` are macros.
  std::vector<std::string> names{};
  std::uint32_t defines = 0;
  /// The arguments' types, if the compiler had to be asked which kernel or defaults they mean.
  std::vector<std::string> call{};

  std::vector<TrialRecord> trials{};
  /// Empty until the search has ended.
  Values winner{};
  /// The first candidate, in the order written, that was right.
  Values first{};
  /// The builds of programs in which the winner has been checked, the latest first. Their `config`,
  /// `prepare` and `reference` are part of what the trials showed.
  std::vector<std::string> programs{};
  /// Of each of the launch's pointers, at that check: see AlignmentGuard.
  std::vector<std::uint8_t> alignments{};
  /// No candidate was left, so a larger budget would change nothing.
  bool is_whole = false;
  std::uint64_t max_candidates = 0;
  /// In seconds, with 0 for none; and what has been used.
  double time_budget = 0;
  double time_spent = 0;
  /// Seconds since 1970.
  std::int64_t date = 0;

  [[nodiscard]] Hash key() const { return hash_of(family.key(), problem, source, setup); }
  [[nodiscard]] bool is_finished() const { return !winner.empty(); }
  [[nodiscard]] bool is_checked_by(const std::string& program) const {
    return std::ranges::count(programs, program) != 0;
  }
  /// The winner, the rest by their times, and then the failures.
  [[nodiscard]] std::vector<TrialRecord> ranked() const;
};

/// "BM=64 BN=128".
std::string values_text(const std::vector<std::string>& names, const Values& values);

std::string write_payload(const std::vector<Record>& records);
/// Throws UnknownSection for what a later release wrote, and otherwise CorruptData.
std::vector<Record> read_payload(std::string_view bytes);

}  // namespace cukiln::detail::tuning
