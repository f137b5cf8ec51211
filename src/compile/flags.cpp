#include "compile/flags.hpp"

#include <cukiln/error.hpp>

#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace cukiln::detail {
namespace {

enum class Takes { nothing, value, attached_value };  // the last as in -Ifolder

struct Rule {
  /// Separated by spaces.
  std::string_view spellings;
  Takes takes;
  /// NVRTC's name for it; empty to drop it.
  std::string_view becomes{};
  /// Why it is refused, if it is.
  std::string_view refusal{};
};

using enum Takes;
constexpr std::string_view no_output = "cukiln chooses the kind of output from the target";

constexpr auto rules = std::to_array<Rule>({
    {"-I", attached_value, "--include-path"},
    {"-D", attached_value, "--define-macro"},
    {"-U", attached_value, "--undefine-macro"},
    {"--include-path", value, "--include-path"},
    {"-isystem --system-include", value, "--system-include"},
    {"--define-macro", value, "--define-macro"},
    {"--undefine-macro", value, "--undefine-macro"},
    {"-include --pre-include", value, "--pre-include"},
    {"-std --std", value, "--std"},
    {"-arch --gpu-architecture", value, "--gpu-architecture"},
    {"-code --gpu-code", value, "--gpu-code"},
    {"-gencode --generate-code", value, "--generate-code"},
    {"-use_fast_math --use_fast_math", nothing, "--use_fast_math"},
    {"-lineinfo --generate-line-info", nothing, "--generate-line-info"},
    {"-G --device-debug", nothing, "--device-debug"},
    {"-w --disable-warnings", nothing, "--disable-warnings"},
    {"-maxrregcount --maxrregcount", value, "--maxrregcount"},
    {"-res-usage --resource-usage", nothing, "--resource-usage"},
    {"-ftz --ftz", value, "--ftz"},
    {"-prec-div --prec-div", value, "--prec-div"},
    {"-prec-sqrt --prec-sqrt", value, "--prec-sqrt"},
    {"-fmad --fmad", value, "--fmad"},
    {"-dopt --dopt", value, "--dopt"},
    {"-Xptxas --ptxas-options", value, "--ptxas-options"},
    {"-diag-error --diag-error", value, "--diag-error"},
    {"-diag-suppress --diag-suppress", value, "--diag-suppress"},
    {"-diag-warn --diag-warn", value, "--diag-warn"},
    {"-split-compile --split-compile", value, "--split-compile"},
    {"-Werror --Werror", value, "--Werror"},
    {"-Xcudafe --cudafe-options", value, "--cudafe-options"},
    {"-rdc --relocatable-device-code", value, "--relocatable-device-code"},
    {"-dc --device-c", nothing, "--device-c"},
    {"-dlto --dlink-time-opt", nothing, "--dlink-time-opt"},

    // For the host compiler, the host linker or nvcc's own running. Device code is always
    // optimised.
    {"-O -l -L", attached_value},
    {"--optimize --library --library-path -Xcompiler --compiler-options -Xlinker --linker-options "
     "-ccbin --compiler-bindir -x --x -t --threads -cudart --cudart -default-stream "
     "--default-stream -Xfatbin --fatbin-options --compress-mode -m --machine",
     value},
    {"-g --debug -src-in-ptx --source-in-ptx "
     " -c --compile -m64 -shared --shared -fPIC -pthread -Wall -Wextra -Wreorder "
     "-pg --profile -Wno-deprecated-declarations -Wno-deprecated-gpu-targets "
     "--Wno-deprecated-gpu-targets -forward-unknown-to-host-compiler "
     "--forward-unknown-to-host-compiler -allow-unsupported-compiler --allow-unsupported-compiler",
     nothing},
    // What NVRTC does anyway.
    {"-expt-relaxed-constexpr --expt-relaxed-constexpr -expt-extended-lambda "
     "--expt-extended-lambda -extended-lambda --extended-lambda -no-cache --no-cache",
     nothing},

    {"-o --output-file", value, "", "cukiln keeps the image in its cache"},
    {"-ptx --ptx -cubin --cubin -fatbin --fatbin -E --preprocess -M -MM -MD -MMD -optix-ir "
     "--optix-ir -fdevice-syntax-only --fdevice-syntax-only",
     nothing, "", no_output},
    {"-m32", nothing, "", "kernels are 64-bit"},
    {"-optf --options-file", value, "", "pass the flags themselves"},
    {"-pch --pch", nothing, "", "NVRTC's own precompiled headers go stale"},
    {"-create-pch --create-pch -use-pch --use-pch -pch-dir --pch-dir", value, "",
     "NVRTC's own precompiled headers go stale"},
});

struct Match {
  const Rule* rule;
  std::optional<std::string_view> value;
};

std::optional<Match> match(std::string_view word, bool attached) {
  for (const Rule& rule : rules) {
    for (const std::string_view spelling : split(rule.spellings, ' ')) {
      if (!word.starts_with(spelling)) continue;
      const std::string_view rest = word.substr(spelling.size());
      if (rest.empty()) return Match{&rule, std::nullopt};
      if (rule.takes != nothing && (rest[0] == '=' || rest[0] == ' ')) {
        return Match{&rule, rest.substr(1)};
      }
      if (attached && rule.takes == attached_value) return Match{&rule, rest};
    }
  }
  return std::nullopt;
}

/// nvcc splits at commas. One that is escaped, quoted or in brackets stays.
std::vector<std::string> list_items(std::string_view list) {
  std::vector<std::string> items(1);
  int depth = 0;
  bool quoted = false;
  for (const char c : list) {
    quoted = quoted != (c == '"');
    if (!quoted)
      depth +=
          static_cast<int>(contains("(<{", {&c, 1})) - static_cast<int>(contains(")>}", {&c, 1}));
    if (c == ',' && items.back().ends_with('\\')) {
      items.back().back() = c;
    } else if (c == ',' && !quoted && depth <= 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  return items;
}

/// Host compiler flags reach device code through the preprocessor, so those must not be dropped.
void check_host_flags(std::string_view list) {
  const std::string spaced = replace_all(list, ",", " ");
  for (const std::string_view flag : split(spaced, ' ')) {
    if (flag.starts_with("-D") || flag.starts_with("-U") || flag.starts_with("-I") ||
        flag == "-include" || flag.ends_with("signed-char") || flag.starts_with("-fshort-") ||
        flag.starts_with("-fpack-struct")) {
      throw ArgumentError(fmt::format(
          "the host compiler's flag {} cannot be honoured: it would change device code, and there "
          "is no host compiler. Pass macros and include folders directly",
          flag));
    }
  }
}

}  // namespace

std::vector<Flag> parse_flags(const std::vector<std::string>& words) {
  std::vector<Flag> flags;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    auto found = match(word, false);
    // NVRTC has flags of its own that start as -O does.
    if (!found) found = word.starts_with("-Ofc") ? std::nullopt : match(word, true);
    if (!found) {
      if (!word.starts_with('-')) throw ArgumentError(fmt::format("\"{}\" is not a flag", word));
      flags.push_back({word, ""});
      continue;
    }
    const Rule& rule = *found->rule;
    if (!rule.refusal.empty()) {
      throw ArgumentError(fmt::format("the flag {} cannot be honoured: {}", word, rule.refusal));
    }
    if (rule.takes != nothing && !found->value && word != "-O") {
      if (++i == words.size()) throw ArgumentError(fmt::format("the flag {} needs a value", word));
      found->value = words[i];
    }
    const std::string_view given = found->value.value_or("");
    if (word.starts_with("-Xcompiler") || word.starts_with("--compiler-options")) {
      check_host_flags(given);
    }
    if (given == "32" && (word.starts_with("--machine") || word == "-m"))
      throw ArgumentError("the flag -m32 cannot be honoured: kernels are 64-bit");
    const bool is_list = rule.becomes.ends_with("-macro") || contains(rule.becomes, "include");
    for (std::string& item : is_list ? list_items(given) : std::vector{std::string(given)}) {
      if (!rule.becomes.empty()) flags.push_back({std::string(rule.becomes), std::move(item)});
    }
  }
  return flags;
}

}  // namespace cukiln::detail
