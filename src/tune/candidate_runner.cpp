#include "tune/candidate_runner.hpp"

#include <cukiln/buffer.hpp>

#include "driver/context.hpp"
#include "driver/memory.hpp"
#include "support/limits.hpp"
#include "support/log.hpp"
#include "tune/memory/elements.hpp"
#include "tune/trial/closeness.hpp"

namespace cukiln::detail::tuning {
namespace {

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

/// They only save time and noise, so where they cannot be compiled the search does without.
std::string helper_kernels(Pipeline& pipeline, const Recipe& recipe) try {
  return pipeline.build(recipe).result.artifact->image;
} catch (const Error& error) {
  log(LogLevel::info, "outputs will be compared on the host: {}", error.what());
  return {};
}

Artifact with_one_kernel(const Artifact& code, const KernelRecord& kernel) {
  return {.arch = code.arch,
          .image = code.image,
          .kernels = {kernel},
          .variables = code.variables,
          .shared = code.shared};
}

}  // namespace

CandidateRunner::CandidateRunner(const Request& request, StreamView stream)
    : request_(request), stream_(stream) {
  if (device_attribute(cu::device_mapping, current_device()) == 0)
    throw NoSafeSearch("the device cannot map memory");
  stream.synchronize();  // so that no candidate is blamed for earlier work
  const auto& pipeline = request.spec.loader.pipeline;
  const Source source{"cukiln_tuning.cu",
                      fmt::format("#include <cmath>\n{}\n{}", closeness_source, helpers_source)};
  helpers_ = in_background([pipeline, recipe = pipeline->resolve(source, {})] {
    return helper_kernels(*pipeline, recipe);
  });
}

CandidateRunner::~CandidateRunner() {
  request_.spec.sandbox.end();
  try {
    undo_reference();
  } catch (const std::exception& error) {
    log(LogLevel::warning, "what the reference of {} wrote is not put back: {}", request_.label(),
        error.what());
  }
}

std::vector<VariableCopy> CandidateRunner::variables_of(const BoundCall& call) const {
  // A ready-made image may not say which kernel uses which.
  const KernelRecord& kernel = call.kernel();
  const bool may_use_any =
      request_.recipe.is_image() && kernel.habits.empty() && kernel.variables.empty();
  const bool has_values = request_.spec.options.prepare || request_.spec.has_one_module();
  std::vector<VariableCopy> all;
  for (const VariableRecord& variable : call.code->variables) {
    if (variable.type.is_const || variable.size == 0 || contains(variable.name, "$") ||
        (!may_use_any && std::ranges::count(kernel.variables, variable.symbol) == 0))
      continue;
    const bool is_typed = variable.type.size != 0 && variable.size % variable.type.size == 0;
    VariableCopy& copy = all.emplace_back(
        VariableCopy{variable.name, {0, variable.size, "the variable " + variable.name}});
    if (is_typed)
      copy.segment.elements =
          elements_named(variable.type.name, variable.type.size, call.code->shapes);
    // A late instance uses the module's variables, and its own of those that the module lacks.
    for (const std::string& instance : {std::string(), call.chosen.instance()}) {
      if (!has_values || !copy.value.empty()) break;
      const LoadedModule& loaded = call.generation->loaded(instance);
      const auto& there = loaded.artifact->variables;
      auto twin = std::ranges::find(there, variable.symbol, &VariableRecord::symbol);
      if (twin == there.end())
        twin = std::ranges::find(there, variable.name, &VariableRecord::name);
      std::size_t bytes = 0;
      if (twin == there.end() ||
          driver().module_global(&copy.segment.address, &bytes, loaded.module.get<CUmod_st>(),
                                 twin->symbol.c_str()) != 0)
        continue;
      copy.value.resize(copy.segment.bytes = std::min(bytes, variable.size));
      download({device_ptr<void>(copy.segment.address), bytes, 1}, copy.value.data(),
               copy.value.size(), stream_.native());
    }
  }
  return all;
}

void CandidateRunner::require_safety(const BoundCall& call, const LaunchMemory& memory) {
  const KernelRecord& kernel = call.kernel();
  const std::string stray =
      memory.stray().empty() ? "" : memory.stray() + " points to memory that cannot be copied";
  const bool shares = Sandbox::must_share_context();
  if (!stray.empty() &&
      (shares || device_attribute(cu::device_pageable_access, current_device()) != 0))
    throw NoSafeSearch(stray);
  if (shares && !kernel.has(Habit::stores_only_through_parameters))
    throw NoSafeSearch(
        "the GPU takes no second process, and the kernel may store through pointers that are not "
        "its parameters");
  if (!shares && (kernel.has(Habit::uses_textures) || call.code->writes_surfaces))
    throw NoSafeSearch("it uses textures or surfaces, which cannot be copied");
  if (kernel.has(Habit::changes_heap))
    throw NoSafeSearch("it changes the device's heap, which cannot be copied");
  doubt_ = kernel.has(Habit::calls_pointers)
               ? "it calls through pointers, which may not hold in a copy"
           : stray.empty() && memory.is_unsure()
               ? "it faults on copies, which may lack some of its memory"
               : stray;
}

void CandidateRunner::take_snapshot(const BoundCall& call,
                                    const std::vector<VariableCopy>& variables) {
  const TuneOptions& options = request_.spec.options;
  const bool shares = Sandbox::must_share_context();
  const std::size_t page = mapping_granule();
  // In the program's context a fault would end its run, so small overruns must meet a guard.
  setup_ = {.spans = memory_.value().spans(page, shares ? page : 0),
            .has_reference = static_cast<bool>(options.reference),
            .tolerance = options.tolerance.value_or(-1),
            .absolute_tolerance = options.absolute_tolerance,
            .cold_cache = options.cold_cache};
  try {
    snapshot_.emplace(setup_,
                      shares ? MappedMemory::Sharing::none : MappedMemory::Sharing::by_descriptor,
                      stream_);
  } catch (const DriverError& error) {
    throw NoSafeSearch(fmt::format("there is no room for copies of its memory: {}", error.what()));
  }
  if (!options.reference) return;
  // The host may read a Vector, or write it, even if it then throws.
  const auto vectors = call.claim_vectors();
  first_call_.emplace(call);
  const auto keep = [&] {
    // It may have launched a kernel of the same module.
    const std::vector<VariableCopy> after = variables_of(call);
    for (std::size_t i = 0; i < variables.size(); ++i) {
      const std::string& value = variables[i].value;
      if (value != after[i].value)
        upload({device_ptr<void>(variables[i].segment.address), value.size(), 1}, value.data(),
               value.size(), stream_.native());
    }
    if (call.claim_vectors() != vectors)
      throw ArgumentError("TuneOptions::reference has changed the size of a Vector");
    snapshot_->keep_reference();
  };
  try {
    options.reference(stream_);
  } catch (...) {
    trusts_reference_ = false;
    keep();
    throw;
  }
  keep();
}

void CandidateRunner::undo_reference() {
  if (!first_call_) return;
  const std::vector<const void*> vectors = first_call_->claim_vectors();
  first_call_.reset();
  snapshot_.value().undo_reference([&](const Segment& one) {
    return trusts_reference_ || std::ranges::count(vectors, device_ptr<void>(one.address)) != 0;
  });
}

Check CandidateRunner::describe(const BoundCall& call, const Built& built) {
  LaunchConfig config = built.config;
  config.stream = {};
  static_assert(std::is_trivially_copyable_v<LaunchConfig>);
  Check check{.id = ++entered_,
              .plain = with_one_kernel(*call.code, call.kernel()),
              .config = {reinterpret_cast<const char*>(&config), sizeof config},
              .params = call.values,
              .variables = variables_of(call)};
  LaunchMemory memory(call, check.variables, stream_);
  check.pointers = memory.pointers();
  const bool is_first = !memory_;
  if (is_first) memory_.emplace(memory).follow_all();
  if (!memory_->covers(memory))
    throw NoSafeSearch("TuneOptions::prepare gives its candidates different memory");
  require_safety(call, *memory_);
  if (is_first) take_snapshot(call, check.variables);
  for (VariableCopy& one : check.variables) {
    if (memory.is_scratch(one.segment.address)) one.segment.kind = Segment::Kind::scratch;
  }
  for (const std::uint32_t param : call.kernel().write_only) {
    const Address address =
        call.types[param]->depth == 1 ? read_at<Address>(call.values[param], 0) : 0;
    if (address != 0 && memory_->has_one_way_in(address)) check.write_only.push_back(address);
  }
  return check;
}

CandidateRunner::Contender CandidateRunner::enter(Built built) {
  const TuningSpec& spec = request_.spec;
  Module module;
  std::optional<BoundCall> call;
  try {
    if (built.error) std::rethrow_exception(built.error);
    module = spec.module(built.recipe, std::move(built.product), {});
    call.emplace(TunerAccess::state(module), built.kernel, request_.arguments, stream_);
  } catch (const CompileError& error) {
    throw CandidateFailure{error.log().empty() ? Outcome::compiler_stopped : Outcome::not_compiled,
                           compile_failure(error), std::current_exception()};
  } catch (const ArgumentError& error) {
    if (built.error || !memory_) throw;
    throw CandidateFailure{Outcome::not_launched, error.what(), std::current_exception()};
  }
  if (!memory_) first_module_ = module;
  call_ = call->spelling();
  spec.prepare(module, spec.space.candidate(built.point), call->chosen);
  Check check = describe(*call, built);

  // A baked address would lead a copy that has moved back to the program's memory.
  const bool bakes = !call->plan.baked.empty() &&
                     !(Sandbox::must_share_context() &&
                       std::ranges::any_of(check.pointers, [&](const PointerPlace& place) {
                         return call->types[place.param]->is_baked;
                       }));
  const auto bake = [&](const std::vector<unsigned>& block) {
    check.variant_block = block;
    try {
      const auto variant = call->variant({block[0], block[1], block[2]});
      check.variant = *variant;
    } catch (const Error& error) {
      log(LogLevel::info, "{} is tried with nothing baked: {}", built.kernel, error.what());
      check.variant_block.clear();
    }
  };
  const Dim3& block = built.config.block;
  const bool knows_block = !built.config.covers || is_given(block);
  if (bakes && knows_block) bake({block.x, block.y, block.z});
  if (!is_ready()) start_sandbox();
  check.limit = limit();
  TrialReply reply = ask(check);
  if (!has_reference()) reference_ = check;
  if (!std::exchange(has_passed_, true) && reply.shows_no_work) {
    log(LogLevel::warning,
        "{} changes no memory at this launch, so a candidate that leaves work undone would pass "
        "for right. Tune it on real data",
        request_.label());
  }
  undo_reference();
  if (bakes && reply.block != std::vector{block.x, block.y, block.z}) {
    bake(reply.block);
    reply = ask(check);
  }
  return {built.point, check.id, reply.trial};
}

void CandidateRunner::start_sandbox() {
  if (helpers_.valid()) setup_.helpers = helpers_.get();
  try {
    request_.spec.sandbox.start(setup_, snapshot_.value().memory());
  } catch (const NoSafeSearch&) {
    throw;
  } catch (const Error& error) {
    throw NoSafeSearch(fmt::format("there is no room to try its candidates: {}", error.what()));
  }
  if (request_.spec.sandbox.may_have_moved())
    doubt_ = "its copies cannot have the program's addresses";
  if (!reference_) return;
  if (const TrialRecord again = request_.spec.sandbox.ask(*reference_).trial;
      again.outcome != Outcome::timed)
    throw NoSafeSearch("its first candidate does not run a second time: " + again.failure);
}

TrialReply CandidateRunner::ask(TrialRequest request) {
  TrialReply reply = request_.spec.sandbox.ask(std::move(request));
  const auto& [outcome, why] = std::tie(reply.trial.outcome, reply.trial.failure);
  if (reply.reads_outside) {
    throw NoSafeSearch(
        "its result depends on memory outside its arguments. If that is meant, name the memory "
        "with cukiln::writing(argument, memory)");
  }
  if (outcome == Outcome::timed) return reply;
  if (!has_passed_ && outcome == Outcome::no_room)
    throw NoSafeSearch("there is no room to try its candidates: " + why);
  if (!has_passed_ && !doubt_.empty() && outcome == Outcome::faulted &&
      !Sandbox::must_share_context())
    throw NoSafeSearch(doubt_);
  throw CandidateFailure{outcome, why,
                         reply.code != 0 ? std::make_exception_ptr(DriverError(why, reply.code))
                                         : std::make_exception_ptr(ArgumentError(why))};
}

/// One that is far slower than the best has lost, so where its end costs little it is not waited
/// for.
double CandidateRunner::limit() const {
  const double most =
      std::chrono::duration<double>(request_.spec.options.launch_time_limit).count();
  return quickest_ && !Sandbox::must_share_context()
             ? std::min(most, std::max(2.0, 100 * *quickest_))
             : most;
}

void CandidateRunner::time(Contender& contender) {
  const double seconds =
      contender.times.emplace_back(ask(Time{contender.id, limit()}).trial.seconds);
  quickest_ = std::min(seconds, quickest_.value_or(seconds));
}

void CandidateRunner::clear() {
  if (is_ready()) request_.spec.sandbox.ask(Clear());
}

}  // namespace cukiln::detail::tuning
