#include "worker/unit/pass.hpp"

#include "model/call.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/unit/collisions.hpp"
#include "worker/unit/probes.hpp"

namespace cukiln::detail {
namespace {

bool is_about_probes(const LogEntry& entry) {
  const std::string& file = entry.diagnostic.file;
  return file.ends_with(slots_header) || file.ends_with("cukiln/detail/probes.cuh") ||
         file.ends_with("cukiln/detail/member_probes.cuh") ||
         (file == "__nv_name_map" && contains(entry.lines, "__ck_slot"));
}

bool blames_user(std::string_view log) {
  return !std::ranges::all_of(errors_in(log), is_about_probes);
}

/// NVRTC would prefer its own overloads to a template `pow(T, int)`.
bool has_own_generic_pow(const Outline& outline) {
  return std::ranges::any_of(outline.all(), [&](const Declaration& one) {
    return one.has(trait::is_template) && outline.text()[one.name()] == "pow" &&
           !outline.is_member(one) && outline.text().origin_of(one.begin) == Origin::user;
  });
}

class Tries {
public:
  Tries(Unit& unit, const Pass& pass) : unit_(unit), pass_(pass) {}

  PassResult run() {
    // The first that changes something has the next try. The cheapest to rule out come first.
    // None may change what the user's own lines mean, so an error in them stays an error.
    static constexpr std::array remedies{&Tries::keep_apart,       &Tries::read_again,
                                         &Tries::start_editing,    &Tries::drop_failed_probes,
                                         &Tries::leave_out_ending, &Tries::supply,
                                         &Tries::correct,          &Tries::borrow_cxx20,
                                         &Tries::withhold,         &Tries::skip_more_host_code};
    do compile();
    while (std::ranges::any_of(remedies, [&](auto remedy) { return (this->*remedy)(); }));
    if (best_.value().output.ok) unit_.settle();
    return std::move(*best_);
  }

private:
  void compile() {
    if (std::optional<NvrtcOutput> failure = unit_.preprocess()) {
      output_ = std::move(*failure);
      return;
    }
    std::vector<std::string> flags = unit_.flags();
    std::erase_if(flags, [&](const std::string& flag) {
      return (pass_.plain_warnings && flag.starts_with("--diag-")) ||
             (pass_.is_optimised && (flag == "--device-debug" || flag.starts_with("--dopt") ||
                                     flag.starts_with("--Ofast-compile")));
    });
    flags.insert(flags.end(), pass_.flags.begin(), pass_.flags.end());
    if (with_ending_) {
      output_ = unit_.compile(flags, {}, {});
      return;
    }
    const auto choose_probes = [&](std::size_t room) {
      if (!probes_) probes_ = pass_.probes ? pass_.probes(room) : std::vector<std::string>();
    };
    if (unit_.edited()) choose_probes(none);
    slots_ = unit_.edited() ? probes_.value().size() : pass_.slots;
    std::vector<std::string> names;
    for (const std::string& instance : unit_.job().instances())
      names.push_back(unit_.spelled(kernel_expression(instance)));
    for (std::size_t i = 0; i < slots_; ++i) names.push_back(slot_expression(i));
    output_ = unit_.compile(flags, names, [&] {
      choose_probes(slots_);
      probes_->resize(slots_);
      return fill_slots(*probes_);
    });
  }

  bool keep_apart() {
    return !unit_.is_settled() && !with_ending_ && use(without_collisions(unit_, output_));
  }

  /// An error in a template that a probe instantiated names the probe's line in its notes.
  bool drop_failed_probes() {
    if (!probes_) return false;
    std::set<std::size_t> lines;
    bool ours = false;
    for (const LogEntry& error : errors_in(output_.log)) {
      const auto places = places_of(error);
      const Place& place = places[0].file.ends_with(slots_header) ? places[0] : places.back();
      if (place.file.ends_with(slots_header)) {
        lines.insert(place.line);
      } else if (!ours && !is_about_probes(error)) {
        return false;  // the user's own error comes first, and the probes' may follow from it
      }
      ours = true;
    }
    // Where no error says which probe it is, one that brings its own templates goes, and then all.
    for (std::size_t i = 0; ours && lines.empty() && i < probes_->size(); ++i) {
      if (contains((*probes_)[i], "\n")) lines.insert(i + 1);
    }
    bool dropped = false;
    for (std::size_t i = 0; ours && i < probes_->size(); ++i) {
      if (lines.empty() || lines.contains(i + 1))
        dropped = !std::exchange((*probes_)[i], "").empty() || dropped;
    }
    return dropped;
  }

  /// A declaration that the source left open runs on into the ending, and is blamed on that. A try
  /// without the ending only serves to find the better message.
  bool leave_out_ending() {
    if (with_ending_) {
      if (output_.ok) output_ = std::move(*with_ending_);
      with_ending_.reset();
    } else if (!output_.ok && !blames_user(output_.log)) {
      with_ending_ = std::move(output_);
    }
    return with_ending_.has_value();
  }

  /// What a compile has read can change the text of any file, and so make its errors void.
  bool read_again() {
    return !unit_.is_settled() && !with_ending_ && start_over(unit_.translator().refresh());
  }

  bool start_editing() {
    Dialect edited = unit_.translator().dialect();
    if (unit_.is_settled() || with_ending_ || std::exchange(edited.is_edited, true)) return false;
    const std::vector<LogEntry> errors = errors_in(output_.log);
    const auto can_be_corrected = [](const LogEntry& error) {
      constexpr std::array topics{Topic::alignment_too_low, Topic::idle_restrict, Topic::nvrtc_pow,
                                  Topic::static_overload, Topic::marked_lambda};
      return std::ranges::any_of(topics, std::bind_front(is_about, error.diagnostic.text));
    };
    // At that many the compiler stops, and so has not shown all of the text.
    constexpr std::size_t error_limit = 100;
    const bool may_help = unit_.wants_editing() ||
                          (edited.nvcc_defaults && (errors.size() >= error_limit ||
                                                    std::ranges::any_of(errors, can_be_corrected)));
    return may_help && use(edited);
  }

  bool supply() {
    if (unit_.is_settled()) return false;
    Dialect more = unit_.translator().dialect().supplying(output_.log);
    if (more.nvcc_defaults && (output_.ok || unit_.edited()) &&
        has_own_generic_pow(unit_.outline()))
      more.supplied.emplace("cukiln/detail/own_pow.h");
    return use(more);
  }

  bool correct() { return !unit_.is_settled() && unit_.edited() && unit_.edited()->correct(); }

  /// g++ takes some of C++20 in earlier standards too.
  bool borrow_cxx20() {
    Dialect newer = unit_.translator().dialect();
    const auto asks = [](const LogEntry& error) {
      return is_about(error.diagnostic.text, Topic::needs_cxx20);
    };
    if (unit_.is_settled() || !newer.nvcc_defaults || std::exchange(newer.compiled_as, 20) >= 20)
      return false;
    return std::ranges::any_of(errors_in(output_.log), asks) &&
           means_the_same_in_cxx20(unit_.outline()) && use(newer);
  }

  bool skip_more_host_code() {
    if (unit_.is_settled() || output_.ok) return false;
    if (unit_.edited()) return start_over(unit_.edited()->mend());
    const std::vector<LogEntry> errors = errors_in(output_.log);
    return !errors.empty() && unit_.leave_out_library(errors.front());
  }

  /// From here on a try may be the last that is of any use, so this keeps the result.
  bool withhold() {
    if (unit_.is_settled() || output_.ok || !best_ || unit_.skipper() ||
        // Of two failures, the one with fewer errors is likelier to show the user's own mistake.
        (!best_->output.ok && errors_in(output_.log).size() < errors_in(best_->output.log).size()))
      best_ = finish();
    if (unit_.is_settled() || output_.ok) return false;
    const Translator& now = unit_.translator();
    return use(now.dialect().withholding(output_.log, now.tested_macros()));
  }

  bool use(const Dialect& dialect) {
    const bool changes = dialect != unit_.translator().dialect();
    if (changes) unit_.use(dialect);
    return start_over(changes);
  }

  bool start_over(bool changed) {
    if (changed) probes_.reset();
    return changed;
  }

  PassResult finish() {
    PassResult result{output_};
    NvrtcOutput& output = result.output;
    for (const Diagnostic& said : parse_diagnostics(output.log)) {
      const auto slot = static_cast<std::size_t>(said.line) - 1;
      if (said.file.ends_with(slots_header) && probes_ && slot < probes_->size())
        result.remarks[(*probes_)[slot]] += said.text;
    }
    for (std::size_t i = 0; output.ok && i < slots_; ++i)
      result.answers[probes_.value()[i]] = output.lowered[unit_.job().instances().size() + i];
    result.answers.erase("");
    if (output.ok || blames_user(output.log)) output.log = users_log(output);
    result.differences = unit_.translator().warnings();
    return result;
  }

  /// With no word of probes, and a Source under its own names.
  [[nodiscard]] std::string users_log(const NvrtcOutput& output) const {
    const bool is_quiet = std::ranges::count(unit_.job().settings.flags, "--disable-warnings") != 0;
    std::string kept;
    for (const LogEntry& entry : parse_log(output.log)) {
      if (!is_about_probes(entry) && (!is_quiet || entry.diagnostic.severity != Severity::warning))
        kept.append(entry.lines).append("\n");
    }
    if (!output.ok) kept += unit_.left_out().notes();
    return Rewriter::with_own_names(SourcePath::with_names(kept));
  }

  Unit& unit_;
  const Pass& pass_;
  /// Of the latest try.
  NvrtcOutput output_;
  std::optional<std::vector<std::string>> probes_;
  std::size_t slots_ = 0;
  /// Set aside during a try without the ending.
  std::optional<NvrtcOutput> with_ending_;
  std::optional<PassResult> best_;
};

}  // namespace

PassResult run_pass(Unit& unit, const Pass& pass) { return Tries(unit, pass).run(); }

}  // namespace cukiln::detail
