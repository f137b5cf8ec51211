#include "tune/results/record.hpp"

#include "support/text.hpp"

#include <array>
#include <cmath>

namespace cukiln::detail {

template <>
struct Sections<tuning::TrialRecord> {
  static void of(auto& trial, auto section) {
    section("values", trial.values);
    section("outcome", trial.outcome);
    section("failure", trial.failure);
    section("seconds", trial.seconds);
    section("spread", trial.spread);
    section("registers", trial.registers);
    section("local bytes", trial.local_bytes);
  }
};

template <>
struct Sections<tuning::ResultKey> {
  static void of(auto& family, auto section) {
    section("file", family.file);
    section("kernel", family.kernel);
    section("options", family.options);
    section("arguments", family.arguments);
    section("device", family.device);
  }
};

template <>
struct Sections<tuning::Record> {
  static void of(auto& record, auto section) {
    section("family", record.family);
    section("problem", record.problem);
    section("source", record.source);
    section("setup", record.setup);
    section("inputs", record.inputs);
    section("names", record.names);
    section("defines", record.defines);
    section("call", record.call);
    section("trials", record.trials);
    std::vector<tuning::Values> unused;  // which records of version 1 may have
    section("suspects", unused);
    section("programs", record.programs);
    section("alignments", record.alignments);
    section("winner", record.winner);
    section("first", record.first);
    section("whole", record.is_whole);
    section("max candidates", record.max_candidates);
    section("time budget", record.time_budget);
    section("time spent", record.time_spent);
    section("date", record.date);
  }
};

namespace tuning {
namespace {

constexpr std::string_view payload_magic = "cukilnT\n";
constexpr std::uint32_t payload_version = 1;
constexpr auto outcome_texts =
    std::to_array<std::string_view>({"timed", "not compiled", "not compiled", "not launched",
                                     "wrong", "faulted", "hung", "overran", "had no room"});

void check_shape(const std::vector<Record>& records) {
  for (const Record& record : records) {
    const auto fits = [&](const Values& values) { return values.size() == record.names.size(); };
    bool is_sound = record.defines <= record.names.size() && record.problem.size() <= 8 &&
                    (record.winner.empty() || fits(record.winner)) &&
                    (record.first.empty() || fits(record.first));
    for (const TrialRecord& trial : record.trials) {
      if (static_cast<std::size_t>(trial.outcome) >= outcome_texts.size())
        throw UnknownSection("it has an outcome that this release does not know");
      is_sound = is_sound && fits(trial.values) && std::isfinite(trial.seconds);
    }
    if (!is_sound) throw CorruptData("its candidates do not fit its choices");
  }
}

}  // namespace

std::string_view outcome_text(Outcome outcome) {
  return outcome_texts.at(static_cast<std::size_t>(outcome));
}

std::vector<TrialRecord> Record::ranked() const {
  std::vector<TrialRecord> all = trials;
  std::ranges::stable_sort(all, {}, [&](const TrialRecord& trial) {
    return std::tuple(trial.values != winner, trial.outcome, trial.seconds);
  });
  return all;
}

std::string values_text(const std::vector<std::string>& names, const Values& values) {
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < values.size(); ++i) pairs.push_back(names.at(i) + '=' + values[i]);
  return join(pairs, " ");
}

std::string write_payload(const std::vector<Record>& records) {
  return std::string(payload_magic)
      .append(encode(payload_version))
      .append(encode_sections(records));
}

std::vector<Record> read_payload(std::string_view bytes) {
  if (take_bytes(bytes, payload_magic.size()) != payload_magic)
    throw CorruptData("it is no result of tuning");
  if (const auto version = decode<std::uint32_t>(take_bytes(bytes, 4)); version != payload_version)
    throw UnknownSection(fmt::format("it is of version {}", version));
  auto records = decode_sections<std::vector<Record>>(bytes);
  check_shape(records);
  return records;
}

}  // namespace tuning
}  // namespace cukiln::detail
