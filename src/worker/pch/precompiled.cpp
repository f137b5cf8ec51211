#include "worker/pch/precompiled.hpp"

#include "model/diagnostics.hpp"
#include "support/archive.hpp"
#include "support/text.hpp"
#include "worker/files/adapt.hpp"
#include "worker/source/tokens.hpp"
#include "worker/unit/explain.hpp"
#include "worker/unit/pass.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

constexpr std::string_view end_mark = "__ck_end";

bool still_holds(const Observation& seen) {
  const auto stamp = stamp_file(seen.path.c_str());
  if (!stamp || seen.seen == Seen::absent) return !stamp && seen.seen == Seen::absent;
  // The header has the old inode in it, for `#pragma once`.
  if (stamp->device != seen.stamp.device || stamp->inode != seen.stamp.inode) return false;
  if (seen.seen == Seen::present || (seen.settled && *stamp == seen.stamp)) return true;
  try {
    const auto content = read_file(seen.path);
    return content && hash_bytes(content->bytes) == seen.hash;
  } catch (const FileError&) {
    return false;
  }
}

/// As the listener of TrackedFiles is told it.
std::string plain_path(const Job& job) {
  return std::filesystem::path(job.main.path()).lexically_normal();
}

std::vector<std::string> directives_of(std::string_view prefix) {
  std::vector<std::string> all;
  for (const Token& token : tokenise(prefix)) all.emplace_back(token.text);
  return all;
}

/// `defined(A##B)` tests a name that is written nowhere, and expands nothing.
bool tests_pasted_names(std::string_view text) {
  return std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    return (contains(line, "##") || contains(line, "%:%:")) && has_word(line, "defined");
  });
}

/// What a precompiled header holds is not parsed again, so its warnings would be lost. Those that
/// come at the end of a compile, after the mark, come at the end of every compile.
bool would_lose_warnings(std::string_view log) {
  const std::vector<Diagnostic> said = parse_diagnostics(log);
  const auto first = std::ranges::find_if(said, [](const auto& one) { return !one.file.empty(); });
  return first != said.end() && !contains(first->text, end_mark);
}

}  // namespace

std::vector<std::string_view> Precompiled::prefixes_of(std::string_view source) {
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  std::vector<std::string_view> prefixes;
  bool includes = false;
  int depth = 0;
  for (const Token& token : tokenise(source)) {
    if (token.kind != Token::Kind::directive) break;
    const std::vector<Token> words = tokenise(token.text.substr(1), false);
    const std::string_view name = words.empty() ? "" : words[0].text;
    // Lines are counted to find where it ends.
    if (name == "line" || (!name.empty() && is_digit(name[0])) || contains(token.text, "__LINE__"))
      break;
    depth += static_cast<int>(name.starts_with("if")) - static_cast<int>(name == "endif");
    includes = includes || name.starts_with("include");
    if (depth == 0 && std::exchange(includes, false))
      prefixes.emplace_back(source.data(), token.text.data() + token.text.size());
  }
  return prefixes;
}

Precompiled::Precompiled(const Nvrtc& nvrtc, const Job& job, std::string_view prefix,
                         DeferredMacros deferred)
    : directives_(directives_of(prefix)), deferred_(std::move(deferred)) {
  Job trial = job;
  // The first declaration ends the precompiled part.
  trial.source =
      fmt::format("{0}\nstruct {1};\n#warning {1}\n{2}", prefix, end_mark, deferred_.checks());
  trial.task = CompileTask{};
  trial.settings.flags = deferred_.trapped(job.settings.flags);
  Descriptor file(::memfd_create("cukiln-pch", 0));
  const std::string main = plain_path(job);
  std::string read;
  try {
    Unit unit(nvrtc, trial);
    unit.settle();
    unit.tracked().listen([&](const std::string& path, std::string_view text) {
      if (path != main || !text.empty()) asked_.insert(path);
      read.append(text).push_back('\n');
    });
    const std::string create = fmt::format("--create-pch={}{}", new_file_at_descriptor, file.get());
    const NvrtcOutput output = run_pass(unit, {.flags = {create, "--pch-messages=false"}}).output;
    files_ = unit.files();
    preprocessed_ = unit.preprocessed();
    if (DeferredMacros rest = deferred_; rest.drop_sprung(output.log)) fewer_ = std::move(rest);
    // A header that includes the main file has seen only its prefix.
    if (output.ok && !fewer_ && !would_lose_warnings(without_noise(unit, output.log, {})) &&
        !asked_.contains(main) && ::lseek(file.get(), 0, SEEK_END) > 0)
      file_ = std::move(file);
    find_ties(job, std::move(read));
  } catch (const Error&) {
    file_ = Descriptor();
  }
  identity_ = identity_of(job);
}

/// `read` is the text of every file that was opened.
void Precompiled::find_ties(const Job& job, std::string read) {
  const std::string prefix = join(directives_, "\n");
  read += fmt::format("{}\n{}\n", prefix, join(deferred_.without(job.settings.flags), "\n"));
  read = replace_all(replace_all(read, "\\\r\n", ""), "\\\n", "");

  // NVRTC reads a header of its own first, which is in that library.
  const auto builtins = deferred_.names.empty() ? std::nullopt : read_file(job.toolchain.builtins);
  const bool tests_any = !builtins || tests_pasted_names(read);
  for (const std::string& name : deferred_.names) {
    if (tests_any || has_word(read, name) || has_word(builtins->bytes, name)) tested_.insert(name);
  }

  const std::filesystem::path main = plain_path(job);
  if (has_word(read, "__BASE_FILE__") || has_word(read, "__TIMESTAMP__") ||
      has_word(read, main.filename().native()) || contains(prefix, "__FILE__") ||
      has_word(prefix, "once"))
    return;
  // Those that were asked for have lost any "..", and the files have the path as it was tried.
  const auto leads_from = [](const std::filesystem::path& file) {
    return [folder = (file.parent_path() / "").native()](const std::string& path) {
      return path.starts_with(folder);
    };
  };
  const auto path_of = [](const TrackedFiles::File& file) { return file.observation.path; };
  const bool is_tied = job.main.is_in_memory() || std::ranges::any_of(asked_, leads_from(main)) ||
                       std::ranges::any_of(files_, leads_from(job.main.path()), path_of) ||
                       std::ranges::any_of(files_, leads_from(main), path_of);
  tie_ = is_tied ? Tie::folder : Tie::none;
}

/// All of a job that a prefix's meaning depends on, but for the files.
Hash Precompiled::identity_of(const Job& job) const {
  Settings settings = job.settings;
  settings.flags = deferred_.without(std::move(settings.flags));
  const std::filesystem::path main = job.main.path();
  const std::string tied = tie_ == Tie::file ? main : tie_ == Tie::folder ? main.parent_path() : "";
  return hash_of(tied, job.main.is_in_memory(), job.toolchain, job.memory_files, job.include_dirs,
                 settings, job.arch, job.arch_of_device);
}

std::string_view Precompiled::prefix_in(const Job& job) const {
  if (identity_of(job) != identity_ || (tie_ != Tie::file && asked_.contains(plain_path(job))) ||
      !std::ranges::includes(DeferredMacros::of(job.settings.flags).names, tested_))
    return {};
  for (const std::string_view prefix : prefixes_of(job.source)) {
    if (directives_of(prefix) != directives_) continue;
    // A stray carriage return would give the compiler other lines than were counted here.
    const std::string lines = fmt::format("{}\n", prefix);
    const bool holds = as_text("", lines) == lines &&
                       std::ranges::all_of(files_, still_holds, &TrackedFiles::File::observation);
    return holds ? prefix : std::string_view();
  }
  return {};
}

void Precompiled::lend(Unit& unit, std::string_view prefix) const {
  unit.use_precompiled(fmt::format("--use-pch=/proc/self/fd/{}", file_.get()), prefix, files_,
                       deferred_, preprocessed_);
}

}  // namespace cukiln::detail
