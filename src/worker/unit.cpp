#include "worker/unit.hpp"

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "worker/adapt.hpp"
#include "worker/embedded.hpp"
#include "worker/probes.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

// It is included through the search path, so that reading it takes both of the observed calls.
constexpr std::string_view sentinel_name = "__cukiln_slots.h";
constexpr std::string_view ending =
    "\n\n#include \"/__cukiln__/include/cukiln/detail/probes.cuh\"\n#include <__cukiln_slots.h>\n";

bool is_about_probes(const LogEntry& entry) {
  const std::string& file = entry.diagnostic.file;
  return file.ends_with(sentinel_name) || file.ends_with("cukiln/detail/probes.cuh") ||
         (file == "__nv_name_map" && contains(entry.lines, "__ck_slot"));
}

bool blames_user(std::string_view log) {
  return std::ranges::any_of(parse_log(log), [](const LogEntry& entry) {
    return entry.diagnostic.severity == Severity::error && !is_about_probes(entry);
  });
}

std::ptrdiff_t error_count(std::string_view log) {
  return std::ranges::count(parse_diagnostics(log), Severity::error, &Diagnostic::severity);
}

/// The log as the user should see it: no word of probes, and a Source under its own names.
std::string tidy(std::string_view log, bool ok, const Skipper* skipper) {
  if (!ok && !blames_user(log)) return std::string(log);
  std::string kept;
  for (const LogEntry& entry : parse_log(log)) {
    if (!is_about_probes(entry) && !(skipper && skipper->is_noise(entry.diagnostic)))
      kept.append(entry.lines).append("\n");
  }
  if (skipper && !ok) kept += skipper->notes(log);
  return replace_all(kept, std::string(memory_folder) + '/', "");
}

}  // namespace

Unit::Unit(const Nvrtc& nvrtc, const Job& job)
    : nvrtc_(nvrtc),
      job_(job),
      target_(nvrtc.choose_target(job.arch, job.arch_of_device)),
      source_(adapt(job.path, job.source)),
      observer_([this](std::string_view path) { return virtual_file(path); }, adapt) {
  observer_.preset(job.path, job.source);
  if (!job.settings.nvcc_defaults) prelude_.size = Prelude::Size::none;
  for (const auto& [name, text] : job.memory_files) {
    memory_files_[fmt::format("{}/{}", memory_folder, name)] = adapt(name, text);
  }
  if (!job.settings.skip_host_code) return;
  skipper_ = make_skipper();
  skipper_->start(job.path, source_);
  observer_.set_filter(std::bind_front(&Skipper::serve, skipper_.get()));
}

std::unique_ptr<Skipper> Unit::make_skipper() const {
  std::vector<std::string> expressions = job_.settings.instances;
  expressions.push_back(job_.settings.constant);
  const auto origin = [this](std::string_view path) {
    using enum Skipper::Origin;
    if (path.starts_with(header_folder) || path.starts_with(end_of_library)) return stand_in;
    if (path == job_.path) return user;
    return in_toolkit(path) ? toolkit : is_installed(path) ? installed : user;
  };
  return std::make_unique<Skipper>(origin, job_.settings.flags, expressions);
}

bool Unit::is_host_code(const Diagnostic& error) const {
  const auto quoted = split(error.text, '"');
  if (contains(error.text, "__host__ function") ||
      (error.text.starts_with("cannot open source file") && quoted.size() > 1 &&
       (system_header(quoted[1]) || quoted[1].starts_with("bits/"))))
    return true;
  const auto trial = make_skipper();
  trial->start(job_.path, source_);
  for (const auto& [path, text] : memory_files_) trial->serve(path, text);
  for (const auto& [path, file] : observer_.files()) trial->serve(path, file.text);
  trial->revise(false, "");
  Diagnostic in_memory = error;
  in_memory.file = fmt::format("{}/{}", memory_folder, error.file);
  return trial->is_skipped(error) || trial->is_skipped(in_memory);
}

std::string Unit::main_text() {
  return std::string(skipper_ ? skipper_->start(job_.path, source_) : source_);
}

std::optional<std::string_view> Unit::virtual_file(std::string_view path) {
  if (const auto found = memory_files_.find(std::string(path)); found != memory_files_.end()) {
    return found->second;
  }
  if (path == job_.path) return source_;
  if (path.starts_with(end_of_library)) return "\n";
  if (!path.starts_with(header_folder) || path == header_folder) return std::nullopt;
  const std::string_view name = path.substr(header_folder.size() + 1);
  if (name != sentinel_name) {
    const auto [entry, added] = headers_.try_emplace(std::string(name));
    if (added && (entry->second = embedded_header(name)))
      entry->second = prelude_.apply(std::move(*entry->second));
    if (added && !entry->second && skipper_) entry->second = system_header(name);
    return entry->second;
  }
  if (!probes_) probes_ = request_->probes ? request_->probes() : std::vector<std::string>();
  probes_->resize(request_->slots);
  if (!sentinel_) sentinel_ = fill_slots(*probes_);
  return sentinel_;
}

std::vector<std::string> Unit::flags() const {
  std::vector<std::string> flags = prelude_.flags();
  const auto search = [&](std::string_view folder) {
    flags.push_back(fmt::format("-I{}", folder));
  };
  if (job_.path.starts_with(memory_folder)) search(memory_folder);
  std::ranges::for_each(job_.include_dirs, search);
  // Before the toolkit's, which may be /usr/include and hold the host's C library.
  search(header_folder);
  std::ranges::for_each(job_.toolchain.include_dirs, search);
  if (job_.settings.nvcc_defaults) {
    std::ranges::for_each(system_folders, search);
    flags.insert(flags.end(), {"--device-as-default-execution-space", "--device-int128"});
  }
  if (skipper_) {
    flags.push_back(fmt::format("--pre-include={}/cukiln/detail/skip.h", header_folder));
    std::ranges::move(skipper_->flags(), std::back_inserter(flags));
    if (!job_.settings.nvcc_defaults) flags.emplace_back("--device-as-default-execution-space");
  }
  if (job_.settings.relocatable) flags.emplace_back("--relocatable-device-code=true");
  flags.push_back("--gpu-architecture=" + target_);
  flags.insert(flags.end(), job_.settings.flags.begin(), job_.settings.flags.end());
  return flags;
}

Unit::Result Unit::compile(const Request& request) {
  Request first = request;
  if (!precompiled_.empty())
    first.flags.insert(first.flags.end(),
                       {std::exchange(precompiled_, ""), "--pch-messages=false"});
  Result result = attempt(first);
  if (!result.compilation.ok && !prelude_settled_) {
    const Prelude usual = prelude_;
    for (const Prelude& other : usual.alternatives(result.compilation.log)) {
      prelude_ = other;
      prelude_changed_ = true;
      headers_.clear();
      Result again = attempt(request);
      // Of two failures, the one with fewer errors is likelier to show the user's own mistake.
      if (again.compilation.ok ||
          error_count(again.compilation.log) < error_count(result.compilation.log))
        result = std::move(again);
      if (result.compilation.ok) break;
    }
    if (!result.compilation.ok) {
      prelude_ = usual;
      headers_.clear();
    }
  }
  prelude_settled_ = prelude_settled_ || result.compilation.ok;
  return result;
}

Unit::Result Unit::attempt(const Request& request) {
  Result result = attempt_once(request);
  Compilation& compilation = result.compilation;
  while (skipper_ && !prelude_settled_ && skipper_->revise(compilation.ok, compilation.log))
    result = attempt_once(request);
  compilation.log = tidy(compilation.log, compilation.ok, skipper_.get());
  return result;
}

Unit::Result Unit::attempt_once(const Request& request) {
  std::vector<std::string> flags = this->flags();
  std::erase_if(flags, [&](const std::string& flag) {
    return request.plain_warnings && (flag.starts_with("--diag-") || flag == "--disable-warnings");
  });
  flags.insert(flags.end(), request.flags.begin(), request.flags.end());

  std::vector<std::string> expressions = job_.settings.instances;
  for (std::size_t i = 0; i < request.slots; ++i) expressions.push_back(slot_expression(i));

  request_ = &request;
  probes_.reset();
  Result result;
  do {
    sentinel_.reset();
    const Observer::Watch watch(observer_);
    result.compilation = nvrtc_.compile(job_.path, main_text().append(ending), flags, expressions);
    if (!observer_.refusal().empty()) throw CompileError(observer_.refusal());
  } while (!result.compilation.ok && drop_failed_probes(result.compilation.log));

  Compilation& compilation = result.compilation;
  if (!compilation.ok && !blames_user(compilation.log)) {
    // A declaration that the source left open ran on into the ending.
    const Observer::Watch watch(observer_);
    Compilation alone = nvrtc_.compile(job_.path, main_text(), flags, {});
    if (!alone.ok) compilation = std::move(alone);
  }
  if (compilation.ok && !sentinel_) {
    throw SetupError(job_.toolchain.nvrtc +
                     " reads headers in a way that cukiln cannot follow, so nothing from it could "
                     "be cached safely. Use another NVRTC, or a newer cukiln");
  }
  for (const Diagnostic& said : parse_diagnostics(compilation.log)) {
    const auto slot = static_cast<std::size_t>(said.line) - 1;
    if (said.file.ends_with(sentinel_name) && probes_ && slot < probes_->size())
      result.remarks[(*probes_)[slot]] += said.text;
  }

  for (std::size_t i = 0; compilation.ok && i < request.slots; ++i) {
    result.answers[probes_.value()[i]] = compilation.lowered[job_.settings.instances.size() + i];
  }
  result.answers.erase("");
  return result;
}

/// An error in a template that a probe instantiated names the probe's line in its notes.
bool Unit::drop_failed_probes(std::string_view log) {
  if (!probes_) return false;
  std::set<std::size_t> lines;
  bool ours = false;
  for (const LogEntry& entry : parse_log(log)) {
    if (entry.diagnostic.severity != Severity::error) continue;
    if (entry.diagnostic.file.ends_with(sentinel_name)) {
      lines.insert(static_cast<std::size_t>(entry.diagnostic.line));
    } else if (entry.lines.ends_with(sentinel_name)) {
      lines.insert(leading_number(entry.lines.substr(entry.lines.rfind("line ") + 5)));
    } else if (!ours && !is_about_probes(entry)) {
      return false;  // the user's own error comes first, and the probes' may follow from it
    }
    ours = true;
  }
  // Where no error says which probe it is, they all go.
  bool dropped = false;
  for (std::size_t i = 0; ours && i < probes_->size(); ++i) {
    if (lines.empty() || lines.contains(i + 1))
      dropped = !std::exchange((*probes_)[i], "").empty() || dropped;
  }
  return dropped;
}

bool Unit::in_toolkit(std::string_view path) const {
  return std::ranges::any_of(job_.toolchain.include_dirs, [&](const std::string& folder) {
    return path.starts_with(folder + '/');
  });
}

std::vector<std::string_view> Unit::user_texts(Libraries libraries) const {
  std::vector<std::string_view> texts;
  const auto add = [&](const std::string& path, std::string_view text) {
    texts.push_back(skipper_ && skipper_->texts().contains(path) ? skipper_->texts().at(path)
                                                                 : text);
  };
  add(job_.path, source_);
  for (const auto& [path, text] : memory_files_) add(path, text);
  for (const auto& [path, file] : observer_.files()) {
    if (!file.text.empty() && !in_toolkit(path) &&
        (libraries == Libraries::included || !is_installed(path)))
      add(path, file.text);
  }
  return texts;
}

bool Unit::has_read(std::string_view path_end) const {
  return std::ranges::any_of(observer_.files(), [&](const auto& file) {
    return file.second.observation.seen == Seen::read && file.first.ends_with(path_end);
  });
}

bool Unit::toolkit_mentions(std::string_view word) const {
  return std::ranges::any_of(observer_.files(), [&](const auto& file) {
    return in_toolkit(file.first) && contains(file.second.text, word);
  });
}

std::vector<Observer::File> Unit::files() const {
  std::vector<Observer::File> files;
  for (const Observation& input : inputs()) files.push_back(observer_.files().at(input.path));
  return files;
}

void Unit::use_precompiled(std::string flag, const std::vector<Observer::File>& files) {
  precompiled_ = std::move(flag);
  observer_.inherit(files);
}

std::vector<Observation> Unit::inputs() const {
  std::vector<Observation> inputs = observer_.inputs();
  std::erase_if(inputs, [](const Observation& input) {
    return input.seen == Seen::absent && input.path.ends_with(sentinel_name);
  });
  return inputs;
}

}  // namespace cukiln::detail
