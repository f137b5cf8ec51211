// What a search and the runner of its candidates say to each other. Both are of one build.
#pragma once

#include "model/artifact.hpp"
#include "tune/results/record.hpp"

namespace cukiln::detail::tuning {

using Address = unsigned long long;

/// A kind of number.
struct Scalar {
  unsigned bytes = 1;
  /// 0 for one that must be equal bit for bit.
  unsigned exponent_bits = 0;
  double tolerance = 0;

  bool operator==(const Scalar&) const = default;
  static auto fields(auto& s) { return std::tie(s.bytes, s.exponent_bits, s.tolerance); }
};

/// A run of numbers within an element.
struct Field {
  Scalar scalar;
  std::size_t offset;
  std::size_t count;

  static auto fields(auto& s) { return std::tie(s.scalar, s.offset, s.count); }
};

/// What the bytes of an array stand for, as far as comparing two of them needs to know.
struct Elements {
  std::size_t size = 1;
  /// They leave out any padding that is known.
  std::vector<Field> parts{{{}, 0, 1}};
  /// A member is a pointer or a View.
  bool has_pointers = false;

  static auto fields(auto& s) { return std::tie(s.size, s.parts, s.has_pointers); }
};

/// A run of the program's addresses that is of one kind.
struct Segment {
  enum class Kind : std::uint8_t {
    compared,
    scratch,
    /// The rest of an allocation that an argument is a part of. It is compared too.
    around,
    /// No allocation of the launch is here. It holds a pattern that no candidate may change.
    guard,
  };

  Address address = 0;
  std::size_t bytes = 0;
  /// "argument 3 (out)".
  std::string label{};
  Kind kind = Kind::compared;
  Elements elements{};
  /// Where it lies in the snapshot.
  std::size_t offset = in_module;

  /// A variable is in no snapshot.
  static constexpr std::size_t in_module = ~std::size_t{0};
  [[nodiscard]] Address end() const { return address + bytes; }
  static auto fields(auto& s) {
    return std::tie(s.address, s.bytes, s.label, s.kind, s.elements, s.offset);
  }
};

/// Whole pages of the program's addresses, and the segments that fill them.
struct Span {
  Address address = 0;
  std::size_t bytes = 0;
  std::vector<Segment> segments{};

  [[nodiscard]] std::size_t offset() const { return segments.front().offset; }
  static auto fields(auto& s) { return std::tie(s.address, s.bytes, s.segments); }
};

/// Starts a search.
struct Setup {
  std::vector<Span> spans{};
  /// Of the spans together. The snapshot has them once, and again as TuneOptions::reference left
  /// them.
  std::size_t bytes = 0;
  bool has_reference = false;
  /// Whether the copies may lie elsewhere than the program's memory does.
  bool may_move = false;
  /// Negative to go by the type.
  double tolerance = -1;
  double absolute_tolerance = 0;
  bool cold_cache = false;
  /// The image of the comparer's kernels; empty if there is none.
  std::string helpers{};

  /// The rest is for a process of its own: the driver's file, its variables, and the context.
  std::string driver{};
  std::vector<std::string> environment{};
  std::string device{};
  std::size_t stack_limit = 0;
  std::size_t heap_limit = 0;

  static auto fields(auto& s) {
    return std::tie(s.spans, s.bytes, s.has_reference, s.may_move, s.tolerance,
                    s.absolute_tolerance, s.cold_cache, s.helpers, s.driver, s.environment,
                    s.device, s.stack_limit, s.heap_limit);
  }
};

/// A variable that the kernel may write. Its segment has no address.
struct VariableCopy {
  std::string name{};
  Segment segment{};
  /// Empty for the value that its image gives it.
  std::string value{};

  static auto fields(auto& s) { return std::tie(s.name, s.segment, s.value); }
};

/// Where a parameter holds one of the program's addresses.
struct PointerPlace {
  std::size_t param = 0;
  std::size_t offset = 0;

  static auto fields(auto& s) { return std::tie(s.param, s.offset); }
};

/// Loads a candidate, and launches it to check it. The first that runs is the reference.
struct Check {
  std::uint32_t id = 0;
  /// Each has one kernel. The variant is used if it is for the block that the launch comes to have.
  Artifact plain{};
  Artifact variant{};
  std::vector<unsigned> variant_block{};
  /// The bytes of a LaunchConfig, and of each parameter.
  std::string config{};
  std::vector<std::string> params{};
  std::vector<PointerPlace> pointers{};
  std::vector<VariableCopy> variables{};
  /// The addresses of the segments that it only ever stores to.
  std::vector<Address> write_only{};
  /// In seconds, for each launch.
  double limit = 0;

  static auto fields(auto& s) {
    return std::tie(s.id, s.plain, s.variant, s.variant_block, s.config, s.params, s.pointers,
                    s.variables, s.write_only, s.limit);
  }
};

/// Launches a checked candidate once more.
struct Time {
  std::uint32_t id = 0;
  double limit = 0;

  static auto fields(auto& s) { return std::tie(s.id, s.limit); }
};

/// Unloads all candidates, and at the end of a search frees the copies too.
struct Clear {
  bool is_end = false;

  static auto fields(auto& s) { return std::tie(s.is_end); }
};

using TrialRequest = std::variant<Setup, Check, Time, Clear>;

struct TrialReply {
  /// With `timed` for any success. After a fault or a hang, the runner is of no more use.
  TrialRecord trial{};
  /// The CUresult behind a failure, or 0.
  int code = 0;
  std::vector<unsigned> block{};
  /// It was the reference, and no candidate's work could be told from none.
  bool shows_no_work = false;
  /// It was the reference, and its result depends on what the guards hold.
  bool reads_outside = false;

  static auto fields(auto& s) {
    return std::tie(s.trial.outcome, s.trial.failure, s.trial.seconds, s.trial.registers,
                    s.trial.local_bytes, s.code, s.block, s.shows_no_work, s.reads_outside);
  }
};

}  // namespace cukiln::detail::tuning
