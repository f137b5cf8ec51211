#pragma once

#include <cukiln/tuner.hpp>

#include "tune/results/record.hpp"
#include "tune/space/search.hpp"

namespace cukiln::detail::tuning {

/// All combinations of a Tuner's choices. It never lists them.
class Space {
public:
  /// So many points are soon looked through.
  static constexpr std::size_t walkable = std::size_t{1} << 18;

  /// Throws ArgumentError.
  Space(const TuneOptions& options, std::string_view kernel);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::uint32_t defines() const { return defines_; }
  /// Whether candidates differ in their code.
  [[nodiscard]] bool changes_code() const;
  /// The same for candidates that have the same code.
  [[nodiscard]] Point code_of(Point point) const;
  [[nodiscard]] Hash hash() const;

  [[nodiscard]] Candidate candidate(const Point& point) const;
  [[nodiscard]] Values values(const Point& point) const;
  /// Nothing if it is not in the space.
  [[nodiscard]] std::optional<Point> find(const Values& wanted) const;
  /// From another space, with the first value of each choice that the other does not settle.
  [[nodiscard]] Point likest(const std::vector<std::string>& names, const Values& wanted) const;

  [[nodiscard]] Point origin() const { return Point(axes_.size()); }
  /// To the next in the order written. False after the last.
  bool advance(Point& point) const;
  [[nodiscard]] double size() const;
  /// As Search takes them.
  [[nodiscard]] std::vector<std::vector<double>> numbers() const;

private:
  void add(const Choice& choice, bool changes_code);

  std::vector<std::string> names_;
  std::uint32_t defines_;
  std::vector<std::vector<Chosen>> axes_;
  std::vector<bool> changes_code_;
};

/// Its choice "block", if it has one. Throws ArgumentError if that is no int.
std::optional<int> block_of(const Candidate& candidate);

/// What to compile for one candidate.
struct Code {
  CompileOptions options;
  std::string kernel;
};
/// From those for all candidates. The first `defines` of `names` are macros.
Code code_for(Code code, const std::vector<std::string>& names, std::size_t defines,
              const Values& values);

}  // namespace cukiln::detail::tuning
