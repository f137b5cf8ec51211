#include "worker/unit/unit.hpp"

#include "model/call.hpp"
#include "model/diagnostics.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"
#include "worker/compiler/messages.hpp"
#include "worker/compiler/preprocessor.hpp"
#include "worker/dialect/literals.hpp"
#include "worker/dialect/stand_ins.hpp"
#include "worker/files/adapt.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// A warning that the code means something else under nvcc becomes an error.
void refuse_differences(NvrtcOutput& output, const Preprocessed::OriginOf& origin_of) {
  Edits edits(output.log);
  for (const auto& [said, lines] : parse_log(output.log)) {
    const auto label = lines.find("): warning");
    // The toolkit's own calls are meant for NVRTC's overloads.
    if (said.severity != Severity::warning || label == std::string_view::npos ||
        !warns_of_difference(said) ||
        (is_about(said.text, Topic::nvrtc_pow) && origin_of(said.file) >= Origin::toolkit))
      continue;
    edits.replace(lines.substr(label + 3, lines.find(':', label + 3) - label - 3), "error");
  }
  if (edits.count() != 0) output = {.log = edits.apply()};
}

}  // namespace

Unit::Unit(const Nvrtc& nvrtc, const Job& job, Memo* memo)
    : nvrtc_(nvrtc),
      job_(job),
      memo_(memo),
      path_(job.main.path()),
      target_(nvrtc.choose_target(job.arch, job.arch_of_device)),
      origins_(job, [this](const std::string& path) { return tracked_.look(path).has_value(); }),
      source_(as_text(path_, job.source)),
      translator_(job, source_),
      tracked_([this](std::string_view path) { return virtual_file(path); },
               std::bind_front(&Unit::adapt, this)) {
  tracked_.preset(path_, job.source);
  tracked_.set_filter(std::bind_front(&Unit::translate, this));
  for (const auto& [name, text] : job.memory_files) {
    const std::string path = SourcePath::in_memory(name).path();
    memory_files_[path] = with_patches('/' + name, as_text(name, text));
  }
  if (is_call(job.expression())) caller_ = std::make_unique<Caller>(job.expression());
}

void Unit::throw_unsupported() const {
  throw SetupError(job_.toolchain.nvrtc +
                   " reads headers in a way that cukiln cannot follow, so nothing from it could "
                   "be cached safely. Use another NVRTC, or a newer cukiln");
}

std::string Unit::adapt(const std::string& path, std::string bytes) const {
  return with_patches(origins_.below_root(path), as_text(path, std::move(bytes)));
}

std::string_view Unit::translate(const std::string& path, std::string_view text) {
  const Origin origin = origin_of(path);
  if (origin == Origin::stand_in) return text;
  if (origin != Origin::user && skips_host_code())
    text = left_out_.stand_in(path, text, has_library_kernels(job_)).value_or(text);
  text = origin == Origin::toolkit ? translator_.serve_toolkit(path, below_root(path), text)
                                   : translator_.serve(path, text, origin == Origin::installed);
  std::optional<std::string> plain =
      translator_.dialect().is_edited ? without_long_raw_strings(text) : std::nullopt;
  if (!plain) return text;
  // The compiler may still be reading it.
  if (respelled_[path] != *plain) respelled_[path] = std::move(*plain);
  return respelled_[path];
}

bool Unit::is_host_code(const Diagnostic& error) const {
  const std::string_view subject = subject_of(error.text);
  if (is_about(error.text, Topic::host_function) ||
      (is_about(error.text, Topic::missing_file) &&
       (system_header(subject) || subject.starts_with("bits/"))))
    return true;
  const Outline* outline = edited_ ? &edited_->outline() : outline_ ? &*outline_ : nullptr;
  if (!outline) return false;
  const Skipper trial(*outline, {.expressions = expressions()});
  const std::string in_memory = SourcePath::in_memory(error.file).path();
  const auto& lines = outline->text().lines();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& [begin, file, number] = lines[i];
    if (number != static_cast<std::size_t>(error.line) ||
        (file->path != error.file && file->path != in_memory))
      continue;
    for (std::size_t at = begin;
         at < (i + 1 < lines.size() ? lines[i + 1].begin : outline->text().size()); ++at) {
      if (trial.is_skipped(at)) return true;
    }
  }
  return false;
}

std::string_view Unit::written_line(const std::string& path, std::size_t line) const {
  std::string_view text = path == path_ ? std::string_view(source_) : "";
  if (memory_files_.contains(path)) text = memory_files_.at(path);
  if (text.empty() && tracked_.files().contains(path)) text = tracked_.files().at(path).text;
  // After such a directive, a line's number does not tell where it is.
  if (contains(text, "#line") || contains(text, "\n# 1") || text.starts_with("# ")) return {};
  for (; line > 1 && !text.empty(); --line)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return text.substr(0, text.find_first_of("\r\n"));
}

std::optional<std::string_view> Unit::virtual_file(std::string_view path) {
  if (const auto found = memory_files_.find(std::string(path)); found != memory_files_.end()) {
    return found->second;
  }
  if (path == path_) return source_;
  if (path != fmt::format("{}/{}", header_folder, slots_header))
    return translator_.virtual_file(path);
  // There is no use in going on with a compile that is to be made again.
  if (!slots_ && make_slots_)
    slots_ = wants_editing() ? "#error\n" : translator_.respell(make_slots_());
  return slots_;
}

std::vector<std::string> Unit::flags_for_edited() const {
  std::vector<std::string> flags = translator_.flags();
  std::erase_if(flags, [](const std::string& flag) {
    return flag.starts_with("-D") || flag.starts_with("-U") || flag.starts_with("--pre-include");
  });
  flags.insert(flags.end(), {fmt::format("-I{}", header_folder), "--gpu-architecture=" + target_});
  if (job_.settings.relocatable) flags.emplace_back("--relocatable-device-code=true");
  if (!skipper()) return flags;
  // 114 is for a static function that has lost its body. If a kernel calls one, it does not link.
  flags.insert(flags.end(), {"--diag-suppress=114", "-Xcudafe=--error_limit=1000"});
  if (!translator_.dialect().nvcc_defaults)
    flags.emplace_back("--device-as-default-execution-space");
  return flags;
}

std::vector<std::string> Unit::flags() const {
  std::vector<std::string> flags;
  const auto search = [&](std::string_view folder) {
    flags.push_back(fmt::format("-I{}", folder));
  };
  if (edited_) return flags_for_edited();
  if (job_.main.is_in_memory()) search(SourcePath::in_memory("").path());
  std::ranges::for_each(job_.include_dirs, search);
  // Before the toolkit's, which may be /usr/include and hold the host's C library.
  search(header_folder);
  std::ranges::for_each(job_.toolchain.include_dirs, search);
  if (job_.settings.has(&CompileOptions::nvcc_defaults)) {
    std::ranges::for_each(job_.toolchain.environment_dirs, search);
    std::ranges::for_each(system_folders, search);
  }
  if (skips_host_code())
    flags.push_back(fmt::format("--pre-include={}/cukiln/detail/skip.h", header_folder));
  if (job_.settings.relocatable) flags.emplace_back("--relocatable-device-code=true");
  flags.push_back("--gpu-architecture=" + target_);
  std::ranges::move(translator_.flags(), std::back_inserter(flags));
  if (!translator_.dialect().is_edited)
    flags.insert(flags.end(), {preprocess_flag, also_compile_flag});
  if (!precompiled_.empty() && !settled_ && translator_.is_unchanged())
    flags.insert(flags.end(), {precompiled_, "--pch-messages=false"});
  return flags;
}

void Unit::use(Dialect dialect) {
  // What failed may read otherwise now.
  if (dialect.renamed != translator_.dialect().renamed ||
      dialect.set_aside != translator_.dialect().set_aside)
    left_out_ = {};
  translator_.use(std::move(dialect));
  edited_.reset();
  outline_.reset();
}

std::vector<std::string> Unit::expressions() const {
  std::vector<std::string> all;
  std::ranges::transform(job_.instances(), std::back_inserter(all), kernel_expression);
  if (!job_.expression().empty()) all.emplace_back(caller_ ? caller_->callee() : job_.expression());
  return all;
}

std::string Unit::spelled(const std::string& expression) const {
  const std::vector<std::string> all = expressions();
  const auto line = static_cast<std::size_t>(std::ranges::find(all, expression) - all.begin()) + 1;
  if (!edited_ || !edited_->outline().text().expressions().contains(line)) return expression;
  return edited_->outline().text().expressions().at(line);
}

Editing Unit::editing() const {
  const Dialect& dialect = translator_.dialect();
  return {.standard = dialect.nvcc_defaults ? dialect.compiled_as : 0,
          .keeps_statics = job_.shares(),
          .own_tag = own_tag(job_),
          .caller = caller_.get(),
          .is_written = [this](std::string_view part) {
            return translator_.is_given(part.substr(1, part.size() - 2)) ||
                   std::ranges::any_of(user_texts(),
                                       [&](auto text) { return contains(text, part); });
          }};
}

NvrtcOutput Unit::run(const std::string& text, const std::vector<std::string>& flags,
                      const std::vector<std::string>& names) {
  const TrackedFiles::Watch watch(tracked_);
  capture_preprocessed();
  NvrtcOutput output = nvrtc_.compile(path_, text, flags, names);
  if (!tracked_.refusal().empty()) throw CompileError(tracked_.refusal());
  return output;
}

bool Unit::compiles(const Declaration& one) const {
  return !skipper() || skipper()->fate_of(one) < Fate::hidden;
}

bool Unit::wants_editing() {
  return !settled_ && !translator_.dialect().is_edited && needs_editing(outline(), editing());
}

NvrtcOutput Unit::compile_edited(const std::string& ending, const std::vector<std::string>& flags,
                                 const std::vector<std::string>& names) {
  const Rendering& rendering = edited_->rendering();
  const std::string preamble = edited_->preamble();
  const auto compile = [&] { return run(preamble + rendering.text + ending, flags, names); };
  if (!memo_ || !skips_host_code()) return compile();
  if (make_slots_) slots_ = translator_.respell(make_slots_());
  const bool has_lines = std::ranges::any_of(flags, [](const std::string& flag) {
    return flag == "--generate-line-info" || flag == "--device-debug";
  });
  return memo_->run(
      hash_of(job_.toolchain.identity, path_, flags, names, preamble, ending, slots_.value_or("")),
      rendering, has_lines, compile);
}

NvrtcOutput Unit::compile(const std::vector<std::string>& flags, std::vector<std::string> names,
                          const std::function<std::string()>& slots) {
  const std::string ending =
      slots ? fmt::format("\n\n#include \"{}/cukiln/detail/probes.cuh\"\n#include <{}>\n",
                          header_folder, slots_header)
            : "";
  make_slots_ = slots;
  slots_.reset();
  if (!settled_) outline_.reset();
  for (std::string& name : names) name = translator_.respell(name);
  NvrtcOutput output;
  if (edited_) {
    output.log = edited_->refusals();
    if (output.log.empty()) output = compile_edited(ending, flags, names);
  } else if (const std::string text = std::string(translate(path_, source_)) + ending;
             !precompiled_.empty() && std::ranges::count(flags, precompiled_) != 0) {
    output =
        run(deferred_.restored(text, precompiled_lines_, flags), deferred_.trapped(flags), names);
  } else {
    output = run(text, flags, names);
  }
  if (output.ok && slots && !slots_) throw_unsupported();
  refuse_differences(output, std::bind_front(&Unit::origin_of, this));
  if (edited_)
    output.log =
        edited_->take_log(std::move(output.log), std::bind_front(&Unit::written_line, this));
  return output;
}

std::vector<std::string_view> Unit::user_texts(Libraries libraries) const {
  std::vector<std::string_view> texts{source_};
  for (const auto& file : memory_files_) texts.push_back(file.second);
  for (const auto& [path, file] : tracked_.files()) {
    if (!file.text.empty() && origin_of(path) != Origin::toolkit &&
        (libraries == Libraries::included || origin_of(path) == Origin::user))
      texts.push_back(file.text);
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
                           const std::vector<TrackedFiles::File>& files, DeferredMacros deferred,
                           std::string_view preprocessed) {
  tracked_.inherit(files);
  // As they were when it was made, so that it shows if the rest of the source changes them.
  translate(path_, prefix);
  for (const auto& [seen, text] : files) {
    if (seen.seen == Seen::read) translate(seen.path, text);
  }
  precompiled_ = std::move(flag);
  precompiled_text_ = preprocessed;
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
