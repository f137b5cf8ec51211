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

class Tries {
public:
  Tries(Unit& unit, const Pass& pass) : unit_(unit), pass_(pass) {}

  PassResult run() {
    // The first that changes something has the next try. The cheapest to rule out come first.
    // None may change what the user's own lines mean, so an error in them stays an error.
    static constexpr std::array remedies{&Tries::keep_apart,
                                         &Tries::drop_failed_probes,
                                         &Tries::leave_out_ending,
                                         &Tries::read_again,
                                         &Tries::supply,
                                         &Tries::skip_more_host_code,
                                         &Tries::go_on,
                                         &Tries::withhold};
    do compile();
    while (std::ranges::any_of(remedies, [&](auto remedy) { return (this->*remedy)(); }));
    if (best_.value().output.ok) unit_.settle();
    return std::move(*best_);
  }

private:
  void compile() {
    if (Skipper* skipper = unit_.skipper()) skipper->aim(unit_.is_settled() ? "" : output_.log);
    std::vector<std::string> flags = unit_.flags();
    std::erase_if(flags, [&](const std::string& flag) {
      return pass_.plain_warnings && (flag.starts_with("--diag-") || flag == "--disable-warnings");
    });
    flags.insert(flags.end(), pass_.flags.begin(), pass_.flags.end());
    if (with_ending_) {
      output_ = unit_.compile(flags, {}, {});
      return;
    }
    const auto instances = unit_.job().instances();
    std::vector<std::string> names;
    std::ranges::transform(instances, std::back_inserter(names), kernel_expression);
    for (std::size_t i = 0; i < pass_.slots; ++i) names.push_back(slot_expression(i));
    output_ = unit_.compile(flags, names, [&] {
      if (!probes_) probes_ = pass_.probes ? pass_.probes() : std::vector<std::string>();
      probes_->resize(pass_.slots);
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
    Skipper* skipper = unit_.skipper();
    return !unit_.is_settled() &&
           start_over((skipper && skipper->analyse_news()) || unit_.translator().refresh());
  }

  bool supply() {
    const Translator& now = unit_.translator();
    Dialect more = now.dialect().supplying(output_.log, now.facts());
    // No skipping mends a macro where a name must stand, and to withhold it later undoes them all.
    for (const LogEntry& error : errors_in(unit_.skipper() ? std::string_view(output_.log) : "")) {
      if (!is_about(error.diagnostic.text, Topic::missing_name)) break;
      more = more.withholding(error.lines, now.tested_macros());
    }
    if (unit_.is_settled() || more == now.dialect()) return false;
    // What is left out stays so: its errors asked for nothing, or this would have come first.
    unit_.translator().use(more);
    return start_over(true);
  }

  bool skip_more_host_code() {
    Skipper* skipper = unit_.skipper();
    return skipper && !unit_.is_settled() && start_over(skipper->revise(output_.ok, output_.log));
  }

  /// The last try was cut short, and has no more to tell.
  bool go_on() {
    if (!unit_.skipper() || !unit_.skipper()->has_stopped()) return false;
    output_ = {};
    return true;
  }

  /// From here on a try may be the last that is of any use, so this keeps the result.
  bool withhold() {
    if (unit_.is_settled() || output_.ok || !best_ ||
        // Of two failures, the one with fewer errors is likelier to show the user's own mistake.
        (!best_->output.ok && errors_in(output_.log).size() < errors_in(best_->output.log).size()))
      best_ = finish();
    if (unit_.is_settled() || output_.ok) return false;
    const Translator& now = unit_.translator();
    return use(now.dialect().withholding(output_.log, now.tested_macros()));
  }

  bool use(const Dialect& dialect) {
    const bool changes = dialect != unit_.translator().dialect();
    if (changes) unit_.translator().use(dialect);
    // What had to go in one dialect may compile in another.
    if (changes && unit_.skipper()) unit_.skipper()->forget_errors();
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
    for (std::size_t i = 0; output.ok && i < pass_.slots; ++i)
      result.answers[probes_.value()[i]] = output.lowered[unit_.job().instances().size() + i];
    result.answers.erase("");
    if (output.ok || blames_user(output.log)) output.log = users_log(output);
    result.differences = unit_.translator().warnings();
    return result;
  }

  /// With no word of probes, and a Source under its own names.
  [[nodiscard]] std::string users_log(const NvrtcOutput& output) const {
    const Skipper* skipper = unit_.skipper();
    std::string kept;
    for (const LogEntry& entry : parse_log(output.log)) {
      if (!is_about_probes(entry) && (warns_of_difference(entry.diagnostic) || !skipper ||
                                      !skipper->is_noise(entry.diagnostic)))
        kept.append(entry.lines).append("\n");
    }
    if (skipper && !output.ok) kept += skipper->notes(output.log);
    return Rewriter::with_own_names(SourcePath::with_names(kept));
  }

  Unit& unit_;
  const Pass& pass_;
  /// Of the latest try.
  NvrtcOutput output_;
  std::optional<std::vector<std::string>> probes_;
  /// Set aside during a try without the ending.
  std::optional<NvrtcOutput> with_ending_;
  std::optional<PassResult> best_;
};

}  // namespace

PassResult run_pass(Unit& unit, const Pass& pass) { return Tries(unit, pass).run(); }

}  // namespace cukiln::detail
