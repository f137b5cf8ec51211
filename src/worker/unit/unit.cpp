#include "worker/unit/unit.hpp"

#include "model/call.hpp"
#include "model/diagnostics.hpp"
#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/dialect/stand_ins.hpp"
#include "worker/files/adapt.hpp"
#include "worker/instance/statics.hpp"

#include <algorithm>

namespace cukiln::detail {

Unit::Unit(const Nvrtc& nvrtc, const Job& job)
    : nvrtc_(nvrtc),
      job_(job),
      path_(job.main.path()),
      target_(nvrtc.choose_target(job.arch, job.arch_of_device)),
      origins_(job, [this](const std::string& path) { return tracked_.look(path).has_value(); }),
      source_(as_text(path_, job.source)),
      translator_(job, source_),
      tracked_([this](std::string_view path) { return virtual_file(path); },
               std::bind_front(&Unit::adapt, this)) {
  tracked_.preset(path_, job.source);
  tracked_.set_filter([this](const std::string& path, std::string_view text) {
    return translate(path, skipper_ ? skipper_->serve(path, text) : text);
  });
  for (const auto& [name, text] : job.memory_files) {
    const std::string path = SourcePath::in_memory(name).path();
    memory_files_[path] = with_patches('/' + name, as_text(name, text));
  }
  if (is_call(job.expression())) caller_ = std::make_unique<Caller>(job.expression());
  if (!job.settings.has(&CompileOptions::skip_host_code)) return;
  skipper_ = make_skipper();
  skipper_->start(path_, source_);
}

std::string Unit::adapt(const std::string& path, std::string bytes) const {
  return with_patches(origins_.below_root(path), as_text(path, std::move(bytes)));
}

std::string_view Unit::translate(const std::string& path, std::string_view text) {
  const Origin origin = origin_of(path);
  if (origin == Origin::stand_in) return text;
  if (origin == Origin::toolkit) return translator_.serve_toolkit(path, below_root(path), text);
  text = translator_.serve(path, text, origin == Origin::installed);
  std::optional<std::string> edited = edit(path, text);
  if (!edited) return text;
  // The compiler may still be reading it.
  if (edited_[path] != *edited) edited_[path] = std::move(*edited);
  return edited_[path];
}

/// What a call or a late instance needs of a file, if anything.
std::optional<std::string> Unit::edit(const std::string& path, std::string_view text) const {
  const Origin origin = origin_of(path);
  if (caller_ && origin != Origin::toolkit && origin != Origin::stand_in &&
      (contains(text, caller_->name()) || (origin == Origin::user && contains(text, "__"))))
    return caller_->edit(path, text);
  if (job_.shares() && origin == Origin::user && contains(text, "static"))
    return with_statics_kept(text);
  return std::nullopt;
}

bool Unit::edits_any(const std::vector<TrackedFiles::File>& files) const {
  return std::ranges::any_of(files, [&](const TrackedFiles::File& file) {
    return !file.text.empty() &&
           edit(file.observation.path, file.text).value_or(file.text) != file.text;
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

std::vector<std::string_view> Unit::user_texts(Libraries libraries) const {
  std::vector<std::string_view> texts;
  const auto add = [&](const std::string& path, std::string_view text) {
    texts.push_back(skipper_ && skipper_->texts().contains(path) ? skipper_->texts().at(path)
                                                                 : text);
  };
  add(path_, source_);
  for (const auto& [path, text] : memory_files_) add(path, text);
  for (const auto& [path, file] : tracked_.files()) {
    if (!file.text.empty() && origin_of(path) != Origin::toolkit &&
        (libraries == Libraries::included || origin_of(path) == Origin::user))
      add(path, file.text);
  }
  return texts;
}

std::vector<std::string_view> Unit::library_texts() const {
  std::vector<std::string_view> texts;
  for (const auto& [path, file] : tracked_.files()) {
    if (!file.text.empty() && is_library(path)) texts.push_back(file.text);
  }
  return texts;
}

bool Unit::has_read(std::string_view path_end) const {
  return std::ranges::any_of(tracked_.files(), [&](const auto& file) {
    return file.second.observation.seen == Seen::read && file.first.ends_with(path_end);
  });
}

std::map<std::string_view, std::string_view> Unit::supplied_texts() const {
  std::map<std::string_view, std::string_view> texts = translator_.stand_ins();
  for (const auto& [path, file] : tracked_.files()) {
    if (!file.text.empty() && origin_of(path) == Origin::toolkit) texts.emplace(path, file.text);
  }
  return texts;
}

std::vector<TrackedFiles::File> Unit::files() const {
  std::vector<TrackedFiles::File> files;
  for (const Observation& input : inputs()) files.push_back(tracked_.files().at(input.path));
  return files;
}

void Unit::use_precompiled(std::string flag, std::string_view prefix,
                           const std::vector<TrackedFiles::File>& files, DeferredMacros deferred) {
  tracked_.inherit(files);
  // As they were when it was made, so that it shows if the rest of the source changes them.
  translate(path_, prefix);
  for (const auto& [seen, text] : files) {
    if (seen.seen == Seen::read) translate(seen.path, text);
  }
  precompiled_ = std::move(flag);
  precompiled_lines_ = 1 + static_cast<std::size_t>(std::ranges::count(prefix, '\n'));
  deferred_ = std::move(deferred);
}

std::vector<Observation> Unit::inputs() const {
  std::vector<Observation> inputs = tracked_.inputs();
  std::erase_if(inputs, [](const Observation& input) {
    return input.seen == Seen::absent && input.path.ends_with(slots_header);
  });
  return inputs;
}

}  // namespace cukiln::detail
