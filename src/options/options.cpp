#include "options/options.hpp"

#include "model/target.hpp"
#include "options/flag_macros.hpp"
#include "options/gencode.hpp"
#include "options/message_flags.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace cukiln {
namespace detail {
namespace {

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](char c) { return c == '\n' || c == '\r' || c == '\0'; });
}

bool is_target(std::string_view arch) {
  if (!arch.starts_with("sm_") && !arch.starts_with("compute_")) return false;
  arch.remove_prefix(arch.find('_') + 1);
  if (arch.ends_with('a') || arch.ends_with('f')) arch.remove_suffix(1);
  return arch.size() >= 2 && arch.size() <= 4 && std::ranges::all_of(arch, is_digit);
}

/// Gathers options and flags, in which the later wins, and puts them in one order.
class Canonical {
public:
  /// Flags may turn the switches of `options`.
  Canonical(CompileOptions& options, Job& job, std::vector<std::string>& warnings)
      : options_(options), job_(job), warnings_(warnings) {}

  void define(std::string_view name, std::string_view value) {
    const std::string_view bare = name.substr(0, name.find('('));
    if (bare.empty() || is_digit(bare.front()) || !std::ranges::all_of(bare, is_name_char) ||
        contains(name, "=") || has_control_character(name) ||
        (bare != name && !name.ends_with(')'))) {
      throw ArgumentError(fmt::format("\"{}\" is not the name of a macro", name));
    }
    if (has_control_character(value) || value.ends_with('\\')) {
      throw ArgumentError(fmt::format("the value of the macro {} must be one line", name));
    }
    macros_[std::string(bare)] = fmt::format("-D{}={}", name, value);
  }

  void add(const Flag& flag) {
    const auto& [name, value] = flag;
    if (has_control_character(name) || has_control_character(value)) {
      throw ArgumentError(fmt::format("the flag {} must be one line", trim(name)));
    }
    if (flag_macros_.add(flag, warnings_) || add_message_flag(flag, job_.settings, warnings_))
      return;
    if (name == "--include-path") {
      folders_.push_back(absolute_path(value));
    } else if (name == "--system-include") {
      system_folders_.push_back(absolute_path(value));
    } else if (name == "--define-macro") {
      const auto equals = value.find('=');
      define(value.substr(0, equals), equals == std::string::npos ? "1" : value.substr(equals + 1));
    } else if (name == "--undefine-macro") {
      macros_[value] = "-U" + value;
    } else if (name == "--std") {
      standard_ = replace_all(value, "gnu++", "c++");
    } else if (name == "--gpu-architecture") {
      job_.arch = value.starts_with("all") ? "" : value;
    } else if (name == "--generate-code" || name == "--gpu-code") {
      // They depend on each other and on -arch, so choose_targets() reads them together.
    } else if (name == "--pre-include") {
      // As with nvcc: in the working directory, or else on the include path.
      others_.push_back(name + '=' + (stamp_file(value.c_str()) ? absolute_path(value) : value));
    } else if (name == "--ptxas-options") {
      for (const std::string& word : tool_words(value))
        others_.push_back(fmt::format("{}={}", name, word));
    } else if (name == "--nvlink-options") {
      if (!options_.link.empty()) warn("-Xnvlink " + value, "files are linked by nvJitLink");
    } else if (name == "--machine") {
      if (value != "64") warn("-m " + value, "kernels are 64-bit");
    } else if (name == "--x") {
      if (value != "cu") warn("-x " + value, "every source is compiled as CUDA");
    } else if (name == "--dlink-time-opt") {
      options_.lto = true;
    } else if (name == "--use_fast_math" || name == "--generate-line-info") {
      switches_.insert(name);
    } else {
      others_.push_back(value.empty() ? name : name + '=' + value);
    }
  }

  /// One real target is taken as the target. Several ask for whichever the device needs.
  void choose_targets(const std::vector<Flag>& flags) {
    const auto& targets = job_.generated = generated_targets(flags, warnings_);
    const auto is_real = [](const std::string& target) { return target.starts_with("sm_"); };
    if (std::ranges::count_if(targets, is_real) == 1)
      job_.arch = *std::ranges::find_if(targets, is_real);
    for (const std::string& target : targets) {
      if (target.starts_with("lto_") && !options_.link.empty() && !options_.lto)
        warn("-gencode code=" + target, "add -dlto to optimise across files");
    }
  }

  void finish() {
    if (job_.arch == native_with_features) job_.generated.push_back(job_.arch);
    if (job_.arch == native_with_features || job_.arch == "native") job_.arch.clear();
    if (!job_.arch.empty() && !is_target(job_.arch)) {
      throw ArgumentError(
          fmt::format("\"{}\" is not a target: write such as sm_90, sm_90a or compute_90, or "
                      "native or native_a",
                      job_.arch));
    }
    if (standard_ == "c++03") {
      warn("-std=c++03", "cukiln's own headers need C++11, so the file is compiled as that");
      standard_ = "c++11";
    }
    const std::set<std::string_view> standards{"c++11", "c++14", "c++17", "c++20", "c++23"};
    if (!standards.contains(standard_)) {
      throw ArgumentError(
          fmt::format("the standard {} is not one of {}", standard_, join(standards, ", ")));
    }
    for (std::string& macro : flag_macros_.definitions(!options_.link.empty())) {
      if (!macros_.contains(macro.substr(0, macro.find('='))))
        job_.settings.macros.push_back(std::move(macro));
    }
    auto& flags = job_.settings.flags;
    flags.push_back("--std=" + standard_);
    flags.insert(flags.end(), switches_.begin(), switches_.end());
    for (const auto& macro : macros_) flags.push_back(macro.second);
    flags.insert(flags.end(), others_.begin(), others_.end());

    // As with g++, one that is named both ways is a system folder.
    for (const std::string& folder : system_folders_) std::erase(folders_, folder);
    folders_.insert(folders_.end(), system_folders_.begin(), system_folders_.end());
    for (const std::string& folder : folders_) {
      if (has_control_character(folder)) throw ArgumentError("an include path must be one line");
      auto& kept = job_.include_dirs;
      // As with g++, naming it does not put the host's C library before the stand-ins.
      const bool searched_last = options_.nvcc_defaults && folder == "/usr/include";
      if (!searched_last && std::ranges::find(kept, folder) == kept.end()) kept.push_back(folder);
    }
  }

private:
  void warn(const std::string& flag, std::string_view reason) {
    warnings_.push_back(without_effect(flag, reason));
  }

  CompileOptions& options_;
  Job& job_;
  std::vector<std::string>& warnings_;
  FlagMacros flag_macros_;
  std::string standard_;
  std::map<std::string, std::string> macros_;
  std::set<std::string> switches_;
  std::vector<std::string> others_;
  std::vector<std::string> folders_;
  std::vector<std::string> system_folders_;
};

template <class T>
std::string floating_literal(T number, std::string_view suffix) {
  const std::string text = fmt::format("{}", number);
  if (!std::isfinite(number))
    throw ArgumentError(text + " has no literal: define the macro as text");
  return fmt::format("{}{}{}", text, text.find_first_of(".e") == std::string::npos ? ".0" : "",
                     suffix);
}

}  // namespace

void check_expression(std::string_view what, std::string_view expression) {
  int depth = 0;
  bool stray_bracket = false;
  for (const char c : expression) {
    depth += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    stray_bracket = stray_bracket || depth < 0;
  }
  if (trim(expression).empty() || has_control_character(expression) || stray_bracket ||
      depth != 0 || expression.find_first_of(";#\\") != std::string_view::npos ||
      contains(expression, "//") || contains(expression, "/*") || contains(expression, "_Pragma")) {
    throw ArgumentError(
        fmt::format("\"{}\" is not {}: it must be one expression", expression, what));
  }
}

std::vector<std::string> apply_options(CompileOptions options, Job& job) {
  std::vector<std::string> warnings;
  Canonical canonical(options, job, warnings);
  job.arch = options.arch;
  canonical.add({"--std", fmt::format("c++{:02}", options.standard)});
  if (options.fast_math) canonical.add({"--use_fast_math", ""});
  if (options.line_info) canonical.add({"--generate-line-info", ""});
  for (const Define& define : options.defines) canonical.define(define.name, define.value);
  for (const auto& folder : options.include_paths)
    canonical.add({"--include-path", folder.native()});
  const std::vector<Flag> flags = parse_flags(options.flags, warnings);
  for (const Flag& flag : flags) canonical.add(flag);
  canonical.choose_targets(flags);
  canonical.finish();
  job.settings.relocatable = !options.link.empty();
  options.lto = options.lto && job.settings.relocatable;
  for (const OptionRow& row : option_table) {
    if (row.is_turned(options)) job.settings.switches.emplace_back(row.word);
  }

  std::set<std::string> instances;
  for (const std::string& expression : options.kernels) {
    check_expression("a kernel's name", expression);
    instances.emplace(trim(expression));
  }
  job.task = CompileTask{{instances.begin(), instances.end()}};
  return warnings;
}

}  // namespace detail

Define::Define(std::string macro, float number)
    : name(std::move(macro)), value(detail::floating_literal(number, "f")) {}

Define::Define(std::string macro, double number)
    : name(std::move(macro)), value(detail::floating_literal(number, "")) {}

}  // namespace cukiln
