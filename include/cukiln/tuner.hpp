// The aggregates here are for designated initialisers. Later releases only append members.
#pragma once

#include <cukiln/buffer.hpp>
#include <cukiln/candidate.hpp>
#include <cukiln/detail/declared.hpp>
#include <cukiln/loader.hpp>
#include <cukiln/vector.hpp>

#include <chrono>
#include <functional>

namespace cukiln {

/// What came of one candidate.
struct Trial {
  Candidate candidate{};
  /// Why it cannot win; empty if it can.
  std::string failure{};
  /// The median of its launches, and their interquartile range as a part of that.
  std::chrono::duration<double> time{};
  double spread = 0;
  int registers = 0;
  /// Of a thread: its spills and its stack.
  std::size_t local_bytes = 0;
};

struct TuneResult {
  Problem problem{};
  /// What runs, and its module.
  Candidate winner{};
  Module module{};
  /// The winner, the rest by their times, and then the failures. Empty if it was not tuned.
  std::vector<Trial> trials{};
};

/// The functions are called on the thread that launches. What they throw leaves the launch.
struct TuneOptions {
  /// Macros.
  std::vector<Choice> defines{};
  /// Template arguments, which the kernel's name mentions, and values for the launch. If there are
  /// no choices at all, "block" is tried from 32 to 1024.
  std::vector<Choice> choices{};
  std::function<bool(const Candidate&, const Problem&)> valid{};
  /// For all candidates.
  CompileOptions compile{};
  /// Sets the variables of a candidate's module, before its first launch.
  std::function<void(const Module&, const Candidate&)> prepare{};

  /// Writes the right result into the arguments of the launch that is being tuned, at once or on
  /// this stream. Once a candidate agrees with it, what it wrote is put back. Unset: the first
  /// candidate that runs is right.
  std::function<void(StreamView)> reference{};
  /// For floating outputs, relative to each plus the median of all. Unset: by the type.
  std::optional<double> tolerance{};
  /// Clear the L2 cache before each timed launch.
  bool cold_cache = false;
  /// A launch that takes longer counts as a hang.
  std::chrono::milliseconds launch_time_limit = std::chrono::minutes(1);

  /// If more are valid, a model chooses which to try, starting from `seed`.
  std::size_t max_candidates = 200;
  /// 0: no limit.
  std::chrono::milliseconds time_budget{};
  std::uint64_t seed = 0;
  /// After each candidate, with how many are done and planned. False stops the search, which a
  /// later run resumes. Unset: a line on stderr, if that is a terminal.
  std::function<bool(const Trial&, std::size_t done, std::size_t planned)> progress{};
  /// With `never`, the nearest tuned problem's winner runs, or the default. CUKILN_RETUNE
  /// overrides this.
  Rebuild retune = Rebuild::if_changed;
  /// Added to what each floating output may be off by. A sum whose terms cancel needs it, as its
  /// error goes with the size of the terms, and not with its own.
  double absolute_tolerance = 0;
};

/// For a tuned launch: `argument`, with memory that the kernel reaches through it, so that the
/// tuner knows of that memory and its type, however the pointers to it are hidden. Each
/// is a View, Buffer or Vector, or scratch() of one. The result refers to `argument`.
template <class Arg, class... Memory>
[[nodiscard]] auto writing(Arg&& argument, Memory&&... memory) {
  return detail::Declaring<Arg, sizeof...(Memory)>{std::forward<Arg>(argument),
                                                   {detail::declare_memory(memory)...}};
}

/// For a tuned launch: a View, Buffer or Vector that candidates may leave differently.
template <class Memory>
[[nodiscard]] auto scratch(Memory&& memory) {
  return detail::Declaring<Memory, 1>{std::forward<Memory>(memory),
                                      {detail::declare_memory(memory, true)}};
}

namespace detail {
/// A function from a Candidate to its LaunchConfig, which the caller keeps.
struct ConfigOf {
  const void* function;
  LaunchConfig (*call)(const void*, const Candidate&);

  LaunchConfig operator()(const Candidate& candidate) const { return call(function, candidate); }
};
template <class F>
concept GivesConfig = std::is_invocable_r_v<LaunchConfig, F&, const Candidate&>;

struct TunedArguments {
  TypeList& types;
  Slot* slots;
  void** params;
  const Declared* declarations;
};
class TunerState;
}  // namespace detail

/// A kernel that finds its fastest candidate at its first launch of each problem, unless an earlier
/// run has. A cheap handle; thread-safe.
class CUKILN_API Tuner {
public:
  /// An empty handle, on which every call throws ArgumentError.
  Tuner() = default;
  /// `file` is as for Loader::load, and `kernel` as for Module::kernel. It compiles nothing yet.
  /// Throws ArgumentError for a bad option.
  Tuner(const Loader& loader, const std::filesystem::path& file, std::string_view kernel,
        TuneOptions options = {});
  Tuner(const Loader& loader, const Source& source, std::string_view kernel,
        TuneOptions options = {});
  explicit operator bool() const noexcept { return state_ != nullptr; }

  /// Launches the winner for `problem` with the LaunchConfig that `config` gives for it. If it must
  /// tune first, it waits for the stream, and tries the candidates on copies in another process.
  /// The program's memory sees one launch. Where no safe search is possible, the default runs.
  ///
  /// Throws as Loader::load and Kernel::launch do if no candidate runs; ArgumentError if none is
  /// right, or a macro is never read; and DriverError if all fault or hang.
  template <detail::GivesConfig Config, class... Args>
  void launch(const Problem& problem, Config&& config, Args&&... args) const {
    const auto function = [&](const Candidate& candidate) { return config(candidate); };
    const detail::ConfigOf erased{
        &function, [](const void* self, const Candidate& candidate) {
          return LaunchConfig((*static_cast<decltype(&function)>(self))(candidate));
        }};
    with_arguments([&](const auto& all) { launch_erased(problem, erased, all); },
                   std::forward<Args>(args)...);
  }

  /// The same with one `config` for all, to which the choice "block" gives its block. The problem
  /// is the threads that it covers, or else its blocks, rounded up to a power of two.
  template <class... Args>
  requires(!(detail::GivesConfig<Args> || ...)) void launch(const LaunchConfig& config,
                                                            Args&&... args) const {
    with_arguments([&](const auto& all) { launch_erased(config, all); },
                   std::forward<Args>(args)...);
  }

  /// One for each problem that has been launched, the oldest first.
  [[nodiscard]] std::vector<TuneResult> results() const;

private:
  template <class... Args>
  static void with_arguments(auto use, Args&&... args) {
    const detail::Declared declarations[] = {detail::declaration_of(args)..., {}};
    [&]<class... Lowered>(Lowered&&... lowered) {
      detail::Slot slots[] = {detail::ArgumentFor<Lowered>::slot(lowered)..., {}};
      void* params[sizeof...(Lowered) + 1];
      use(detail::TunedArguments{detail::type_list<Lowered...>, slots, params, declarations});
    }(detail::lower(detail::undeclared(std::forward<Args>(args)))...);
  }
  void launch_erased(const Problem& problem, const detail::ConfigOf& config,
                     const detail::TunedArguments& arguments) const;
  void launch_erased(const LaunchConfig& config, const detail::TunedArguments& arguments) const;
  [[nodiscard]] detail::TunerState& state() const;

  std::shared_ptr<detail::TunerState> state_;
};

}  // namespace cukiln
