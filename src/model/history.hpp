// What runs have found out about a kernel. It only saves time: a launch checks all that it relies
// on.
#pragma once

#include "model/folding.hpp"

namespace cukiln::detail {

/// The state of a Race.
struct RaceRecord {
  struct Entrant {
    VariantForm form{};
    /// Seconds for each block, in the order of timing.
    std::vector<float> times{};
  };

  /// The plain kernel, whose form means nothing, and then the variants. Empty if none is built.
  std::vector<Entrant> entrants{};
  /// The launches are so long that a few tell enough.
  bool is_brief = false;
};

struct VariantRecord {
  Folding folding{};
  /// As VariantInfo::folded.
  std::vector<std::string> facts{};
  RaceRecord race{};
  /// Why it could not be built.
  std::string problem{};
};

/// Of one kernel's machine code, on one model of GPU.
struct KernelHistory {
  std::string symbol{};
  Hash code{};
  std::string device{};
  /// For people to read.
  std::string file{};
  std::string name{};
  /// Estimates of its time on the GPU: in all runs together, and for one launch.
  double seconds = 0;
  double launch_seconds = 0;
  /// The one used last comes first.
  std::vector<VariantRecord> variants{};

  [[nodiscard]] bool is_about_same(const KernelHistory& other) const {
    return symbol == other.symbol && code == other.code && device == other.device;
  }
};

/// Adds what one run has found to the histories of a module, of which the latest comes first.
/// `news.seconds` are those that have not been added before.
void add_to_histories(std::vector<KernelHistory>& all, KernelHistory news);

template <>
struct Sections<RaceRecord::Entrant> {
  static void of(auto& entrant, auto section) {
    section("form", entrant.form);
    section("times", entrant.times);
  }
};

template <>
struct Sections<VariantRecord> {
  static void of(auto& record, auto section) {
    section("folding", record.folding);
    section("facts", record.facts);
    section("entrants", record.race.entrants);
    section("brief", record.race.is_brief);
    section("problem", record.problem);
  }
};

template <>
struct Sections<KernelHistory> {
  static void of(auto& history, auto section) {
    section("symbol", history.symbol);
    section("code high", history.code.high);
    section("code low", history.code.low);
    section("device", history.device);
    section("file", history.file);
    section("name", history.name);
    section("seconds", history.seconds);
    section("launch seconds", history.launch_seconds);
    section("variants", history.variants);
  }
};

}  // namespace cukiln::detail
