#include "worker/unit/unit.hpp"

#include "model/call.hpp"
#include "model/diagnostics.hpp"
#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/dialect/stand_ins.hpp"
#include "worker/files/adapt.hpp"
#include "worker/specialise/statics.hpp"

#include <algorithm>

namespace cukiln::detail {

Unit::Unit(const Nvrtc& nvrtc, const Job& job)
    : nvrtc_(nvrtc),
      job_(job),
      path_(job.main.path()),
      target_(nvrtc.choose_target(job.arch, job.arch_of_device)),
      source_(adapt(path_, job.source)),
      translator_(job, source_),
      tracked_([this](std::string_view path) { return virtual_file(path); }, adapt) {
  tracked_.preset(path_, job.source);
  tracked_.set_filter([this](const std::string& path, std::string_view text) {
    return translate(path, skipper_ ? skipper_->serve(path, text) : text);
  });
  for (const auto& [name, text] : job.memory_files) {
    memory_files_[SourcePath::in_memory(name).path()] = adapt(name, text);
  }
  if (job.folding())
    injector_ = std::make_unique<Injector>(std::get<CompileTask>(job.task), target_);
  if (is_call(job.expression())) caller_ = std::make_unique<Caller>(job.expression());
  if (!job.settings.has(&CompileOptions::skip_host_code)) return;
  skipper_ = make_skipper();
  skipper_->start(path_, source_);
}

Skipper::Origin Unit::origin_of(std::string_view path) const {
  using enum Skipper::Origin;
  if (path.starts_with(virtual_folder) && !path.starts_with(SourcePath::in_memory("").path()))
    return stand_in;
  if (path == path_) return user;
  return in_toolkit(path) ? toolkit : is_installed(path) ? installed : user;
}

std::string_view Unit::translate(const std::string& path, std::string_view text) {
  using enum Skipper::Origin;
  const Skipper::Origin origin = origin_of(path);
  // A project's own copy of CCCL knows NVRTC as the toolkit's does.
  const bool is_cccl = std::ranges::any_of(
      std::array{"/cuda/std/", "/cuda/__", "/nv/target", "/nv/detail/", "/thrust/detail/config/"},
      [&](auto part) { return contains(path, part); });
  if (origin == stand_in || origin == toolkit || is_cccl) return text;
  text = translator_.serve(path, text, origin == installed);
  if (injector_) text = injector_->serve(path, text);
  std::optional<std::string> edited = edit(path, text);
  if (!edited) return text;
  // The compiler may still be reading it.
  if (edited_[path] != *edited) edited_[path] = std::move(*edited);
  return edited_[path];
}

/// What a call or a late instance needs of a file, if anything.
std::optional<std::string> Unit::edit(const std::string& path, std::string_view text) const {
  const Skipper::Origin origin = origin_of(path);
  if (caller_ && origin != Skipper::Origin::toolkit && origin != Skipper::Origin::stand_in &&
      (contains(text, caller_->name()) ||
       (origin == Skipper::Origin::user && contains(text, "__"))))
    return caller_->edit(path, text);
  if (job_.shares() && origin == Skipper::Origin::user && contains(text, "static"))
    return with_statics_kept(text);
  return std::nullopt;
}

bool Unit::edits_any(const std::vector<TrackedFiles::File>& files) const {
  return std::ranges::any_of(files, [&](const TrackedFiles::File& file) {
    return edit(file.observation.path, file.text).value_or(file.text) != file.text;
  });
}

std::unique_ptr<Skipper> Unit::make_skipper() const {
  std::vector<std::string> expressions(job_.instances().begin(), job_.instances().end());
  expressions.emplace_back(job_.expression());
  return std::make_unique<Skipper>(std::bind_front(&Unit::origin_of, this), job_.settings.flags,
                                   expressions);
}

bool Unit::is_host_code(const Diagnostic& error) const {
  const std::string_view subject = subject_of(error.text);
  if (is_about(error.text, Topic::host_function) ||
      (is_about(error.text, Topic::missing_file) &&
       (system_header(subject) || subject.starts_with("bits/"))))
    return true;
  const auto trial = make_skipper();
  trial->start(path_, source_);
  for (const auto& [path, text] : memory_files_) trial->serve(path, text);
  for (const auto& [path, file] : tracked_.files()) trial->serve(path, file.text);
  trial->analyse_news();
  Diagnostic in_memory = error;
  in_memory.file = SourcePath::in_memory(error.file).path();
  return trial->is_skipped(error) || trial->is_skipped(in_memory);
}

std::optional<std::string_view> Unit::virtual_file(std::string_view path) {
  if (const auto found = memory_files_.find(std::string(path)); found != memory_files_.end()) {
    return found->second;
  }
  if (path == path_) return source_;
  if (injector_ && path == folding_header) return injector_->header();
  if (path.starts_with(end_of_library)) return "\n";
  if (path != fmt::format("{}/{}", header_folder, slots_header))
    return translator_.virtual_file(path);
  if (!slots_ && make_slots_) slots_ = translator_.respell(make_slots_());
  return slots_;
}

std::vector<std::string> Unit::flags() const {
  std::vector<std::string> flags;
  const auto search = [&](std::string_view folder) {
    flags.push_back(fmt::format("-I{}", folder));
  };
  if (job_.main.is_in_memory()) search(SourcePath::in_memory("").path());
  std::ranges::for_each(job_.include_dirs, search);
  // Before the toolkit's, which may be /usr/include and hold the host's C library.
  search(header_folder);
  std::ranges::for_each(job_.toolchain.include_dirs, search);
  if (job_.settings.has(&CompileOptions::nvcc_defaults))
    std::ranges::for_each(system_folders, search);
  if (skipper_) {
    flags.push_back(fmt::format("--pre-include={}/cukiln/detail/skip.h", header_folder));
    std::ranges::move(skipper_->flags(), std::back_inserter(flags));
    if (!job_.settings.has(&CompileOptions::nvcc_defaults))
      flags.emplace_back("--device-as-default-execution-space");
  }
  if (injector_) flags.push_back(fmt::format("--pre-include={}", folding_header));
  if (job_.settings.relocatable) flags.emplace_back("--relocatable-device-code=true");
  flags.push_back("--gpu-architecture=" + target_);
  std::ranges::move(translator_.flags(), std::back_inserter(flags));
  if (!precompiled_.empty() && !settled_ && translator_.is_unchanged())
    flags.insert(flags.end(), {precompiled_, "--pch-messages=false"});
  return flags;
}

NvrtcOutput Unit::compile(const std::vector<std::string>& flags, std::vector<std::string> names,
                          const std::function<std::string()>& slots) {
  std::string text(translate(path_, skipper_ ? skipper_->start(path_, source_) : source_));
  if (caller_) text += translator_.respell(caller_->ending());
  if (slots) {
    text += fmt::format("\n\n#include \"{}/cukiln/detail/probes.cuh\"\n#include <{}>\n",
                        header_folder, slots_header);
  }
  make_slots_ = slots;
  slots_.reset();
  for (std::string& name : names) name = translator_.respell(name);
  const TrackedFiles::Watch watch(tracked_);
  NvrtcOutput output =
      !precompiled_.empty() && std::ranges::count(flags, precompiled_) != 0
          ? nvrtc_.compile(path_, deferred_.restored(text, precompiled_lines_, flags),
                           deferred_.trapped(flags), names)
          : nvrtc_.compile(path_, text, flags, names);
  if (!tracked_.refusal().empty()) throw CompileError(tracked_.refusal());
  if (output.ok && slots && !slots_) {
    throw SetupError(job_.toolchain.nvrtc +
                     " reads headers in a way that cukiln cannot follow, so nothing from it could "
                     "be cached safely. Use another NVRTC, or a newer cukiln");
  }
  return output;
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
  add(path_, source_);
  for (const auto& [path, text] : memory_files_) add(path, text);
  for (const auto& [path, file] : tracked_.files()) {
    if (!file.text.empty() && !in_toolkit(path) &&
        (libraries == Libraries::included || !is_installed(path)))
      add(path, file.text);
  }
  return texts;
}

std::vector<std::string_view> Unit::library_texts() const {
  std::vector<std::string_view> texts;
  for (const auto& [path, file] : tracked_.files()) {
    if (!file.text.empty() && (in_toolkit(path) || is_installed(path))) texts.push_back(file.text);
  }
  return texts;
}

bool Unit::has_read(std::string_view path_end) const {
  return std::ranges::any_of(tracked_.files(), [&](const auto& file) {
    return file.second.observation.seen == Seen::read && file.first.ends_with(path_end);
  });
}

bool Unit::toolkit_mentions(std::string_view word) const {
  return std::ranges::any_of(tracked_.files(), [&](const auto& file) {
    return in_toolkit(file.first) && contains(file.second.text, word);
  });
}

std::vector<TrackedFiles::File> Unit::files() const {
  std::vector<TrackedFiles::File> files;
  for (const Observation& input : inputs()) files.push_back(tracked_.files().at(input.path));
  return files;
}

void Unit::use_precompiled(std::string flag, std::string_view prefix,
                           const std::vector<TrackedFiles::File>& files, DeferredMacros deferred) {
  // As they were when it was made, so that it shows if the rest of the source changes them.
  translate(path_, prefix);
  for (const auto& [seen, text] : files) translate(seen.path, text);
  precompiled_ = std::move(flag);
  precompiled_lines_ = 1 + static_cast<std::size_t>(std::ranges::count(prefix, '\n'));
  deferred_ = std::move(deferred);
  tracked_.inherit(files);
}

std::vector<Observation> Unit::inputs() const {
  std::vector<Observation> inputs = tracked_.inputs();
  std::erase_if(inputs, [](const Observation& input) {
    return input.seen == Seen::absent && input.path.ends_with(slots_header);
  });
  return inputs;
}

}  // namespace cukiln::detail
