#include "tune/rig.hpp"

#include "driver/context.hpp"
#include "support/log.hpp"
#include "tune/arguments.hpp"

namespace cukiln::detail::tuning {
namespace {

constexpr int out_of_memory = 2;  // CUDA_ERROR_OUT_OF_MEMORY

void with_room(const std::function<void()>& copy) {
  try {
    copy();
  } catch (const DriverError& error) {
    if (error.code() != out_of_memory) throw;
    throw NoRoom(error.what());
  }
}

/// On one line, with the first error that the compiler gave.
std::string compile_failure(const CompileError& error) {
  const auto& all = error.diagnostics();
  const auto first = std::ranges::find(all, Severity::error, &Diagnostic::severity);
  if (first == all.end()) return std::string(split(error.what(), '\n').at(0));
  return first->line == 0
             ? first->text
             : fmt::format("{}:{}: {}", std::filesystem::path(first->file).filename().native(),
                           first->line, first->text);
}

/// As Record::call.
std::vector<std::string> call_of(const KernelState& named, const KernelRecord& kernel,
                                 const TunedArguments& arguments) {
  const auto types = types_of(arguments);
  std::vector<std::string> spelled;
  if (!named.open_name().empty()) {
    for (const HostType* type : types) spelled.push_back(spelled_for_device(*type));
  } else if (types.size() < kernel.params.size()) {
    spelled = parameter_types(kernel, types.size());
  }
  return spelled;
}

}  // namespace

Rig::Rig(const Request& request, Journal& journal, StreamView stream)
    : request_(request),
      journal_(journal),
      stream_(stream),
      aids_(request.subject.loader),
      comparer_(aids_, request.subject.options.tolerance, stream),
      stopwatch_(aids_, request.subject.options, stream) {}

Plan Rig::load(Contender& contender, Built built) {
  const Subject& subject = request_.subject;
  const TunedArguments& arguments = request_.arguments;
  Plan plan;
  try {
    if (built.error) std::rethrow_exception(built.error);
    contender.module =
        common_ ? common_ : subject.module(built.recipe, std::move(built.product), {});
    if (subject.has_one_module()) common_ = contender.module;
    ModuleState& module = TunerAccess::state(contender.module);
    KernelState& named = module.kernel(built.kernel, nullptr);
    const KernelState& own = named.settled(arguments.types);
    contender.kernel =
        std::make_unique<KernelState>(module, own.record(), own.instance(), LaunchPolicy());
    ArgumentCopy copy(arguments);  // for a launch of nothing, which checks them all
    contender.kernel->launch(cover(0), arguments.types, copy.slots.data(), copy.params.data());
    plan = make_plan(as_called(own.record(), arguments), arguments.types.types);
    check_pointers(own.record(), plan, arguments.slots);
    journal_.set_call(call_of(named, own.record(), arguments));
    contender.attributes = contender.kernel->function(current_context()).attributes();
  } catch (const CompileError& error) {
    throw Dismissal{error.log().empty() ? Outcome::compiler_stopped : Outcome::not_compiled,
                    compile_failure(error), std::current_exception()};
  } catch (const Error& error) {
    if (built.error || (!is_covered_ && !dynamic_cast<const DriverError*>(&error))) throw;
    throw Dismissal{Outcome::not_launched, error.what(), std::current_exception()};
  }
  subject.prepare(contender.module, subject.space.candidate(contender.point), *contender.kernel);
  return plan;
}

void Rig::save_memory(Contender& contender, const Plan& plan) {
  const KernelRecord& kernel = contender.kernel->record();
  Generation& code = TunerAccess::state(contender.module).generation();
  std::vector<Region> variables = variables_of(code, *contender.kernel);
  if (!is_covered_) {
    Reach reach =
        reach_of(kernel, plan, request_.arguments, variables,
                 code.loaded(contender.kernel->instance()).artifact->writes_surfaces, stream_);
    for (Region& region : reach.arguments) memory_.emplace_back(std::move(region), stream_);
    is_covered_ = std::move(reach.is_covered);
  }
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (plan.steps[i].writes && !(*is_covered_)[i]) {
      throw Dismissal{Outcome::not_launched, "it may write to " + argument_label(kernel, i) +
                                                 ", which the first candidate only reads"};
    }
  }
  for (Region& variable : variables) {
    // What the launch says of it counts.
    variable.is_scratch = std::ranges::any_of(memory_, [&](const Snapshot& one) {
      return one.region().address == variable.address && one.region().bytes() == variable.bytes();
    });
    contender.variables.emplace_back(std::move(variable), stream_);
  }
}

Rig::Contender& Rig::enter(Built built) {
  // Those before it may share its variables.
  for (Contender& other : contenders_) std::ranges::for_each(other.variables, &Snapshot::restore);
  Contender& contender = contenders_.emplace_back(Contender{built.point, built.config});
  contender.config.stream = stream_;
  const Plan plan = load(contender, std::move(built));
  with_room([&] { save_memory(contender, plan); });
  const bool is_first = !has_reference_;
  if (is_first) with_room([&] { take_reference(contender); });
  if (!is_first || request_.subject.options.reference) check_output(contender);
  return contender;
}

double Rig::launch(Contender& contender) {
  std::ranges::for_each(contender.variables, &Snapshot::reset);
  std::ranges::for_each(memory_, &Snapshot::reset);
  const Values values = request_.subject.space.values(contender.point);
  ArgumentCopy copy(request_.arguments);
  const auto start = [&] {
    contender.kernel->launch(contender.config, request_.arguments.types, copy.slots.data(),
                             copy.params.data());
  };
  // A candidate that is this slow has lost, so little is lost by taking it to hang.
  const Stopwatch::Seconds patience(quickest_ ? std::max(0.5, 50 * *quickest_) : 10);
  journal_.launching(values);
  return stopwatch_.time(start, patience, [&] { journal_.overdue(values); });
}

void Rig::time(Contender& contender) {
  const double seconds = contender.times.emplace_back(launch(contender));
  quickest_ = std::min(seconds, quickest_.value_or(seconds));
}

void Rig::run_reference(Contender& contender) {
  const auto& reference = request_.subject.options.reference;
  if (!reference) return void(launch(contender));
  std::ranges::for_each(memory_, &Snapshot::reset);
  // The host may read a Vector, or write it, even if it then throws.
  const auto claim_vectors = [&] {
    for (Snapshot& one : memory_) claim_vector(one.region(), stream_);
  };
  claim_vectors();
  stream_.synchronize();
  try {
    reference(stream_);
  } catch (...) {
    claim_vectors();
    throw;
  }
  claim_vectors();
  stream_.synchronize();
}

/// An output may hold the result already, and then a candidate that leaves it alone would pass. An
/// array in which the reference mends a changed element is one, so launches start it from zeros.
bool Rig::blank_finished_outputs(Contender& contender, const std::vector<Snapshot*>& unchanged) {
  bool any_tried = false;
  std::vector<Snapshot*> outputs;
  for (Snapshot* one : unchanged) {
    if (!one->disturb()) continue;
    any_tried = true;
    run_reference(contender);
    if (one->is_unchanged(comparer_)) outputs.push_back(one);
    one->set_blank(false);
  }
  for (Snapshot* one : outputs) one->set_blank(true);
  if (any_tried) run_reference(contender);
  return !outputs.empty();
}

void Rig::take_reference(Contender& contender) {
  run_reference(contender);
  std::vector<Snapshot*> unchanged;
  bool changes_any = false;
  for (Snapshot& one : memory_) {
    if (one.region().is_scratch) continue;
    if (one.is_unchanged(comparer_))
      unchanged.push_back(&one);
    else
      changes_any = true;
  }
  for (const Snapshot& one : contender.variables)
    changes_any = changes_any || (!one.region().is_scratch && !one.is_unchanged(comparer_));
  if (!blank_finished_outputs(contender, unchanged) && !changes_any) {
    log(LogLevel::warning,
        "{} changes no memory at this launch, so a candidate that leaves work undone would pass "
        "for right. Tune it on real data",
        request_.label());
  }
  for (Snapshot& one : memory_) one.keep(comparer_);
  if (!request_.subject.options.reference) {
    for (Snapshot& one : contender.variables) one.keep(comparer_);
    reference_ = &contender;
  }
  has_reference_ = true;
}

void Rig::check_output(Contender& contender) {
  launch(contender);
  const auto require_same = [&](const Snapshot& own, const Snapshot& reference) {
    if (std::string why = own.difference(reference, comparer_); !why.empty())
      throw Dismissal{Outcome::wrong, std::move(why)};
  };
  for (const Snapshot& one : memory_) require_same(one, one);
  for (const Snapshot& one : contender.variables) {
    for (const Snapshot& reference : reference_ ? reference_->variables : reference_variables_) {
      if (reference.region().label == one.region().label) require_same(one, reference);
    }
  }
}

void Rig::clear() {
  for (Contender& contender : contenders_) {
    std::ranges::for_each(contender.variables, &Snapshot::restore);
    if (&contender == reference_) reference_variables_ = std::move(contender.variables);
  }
  reference_ = nullptr;
  for (Snapshot& one : memory_) {
    claim_vector(one.region(), stream_);
    one.restore();
  }
  stream_.synchronize();
  contenders_.clear();
}

}  // namespace cukiln::detail::tuning
