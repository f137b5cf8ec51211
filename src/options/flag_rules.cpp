#include "options/flag_rules.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace cukiln::detail {
namespace {

constexpr auto flag_rules = [] {
  using enum FlagRule::Takes;
  using enum FlagRule::Action;
  constexpr std::string_view no_output = "cukiln chooses the kind of output from the target";
  constexpr std::string_view no_rule = "`cukiln bundle` and `cukiln bindings` have --depfile";
  constexpr std::string_view stale = "NVRTC's own precompiled headers go stale";
  constexpr std::string_view own_toolkit = "the toolkit is the one that NVRTC is in";

  return std::to_array<FlagRule>({
      {"-I", attached_value, translate, "--include-path"},
      {"-D", attached_value, translate, "--define-macro"},
      {"-U", attached_value, translate, "--undefine-macro"},
      {"--include-path", value, translate, "--include-path"},
      {"-isystem --system-include", value, translate, "--system-include"},
      {"--define-macro", value, translate, "--define-macro"},
      {"--undefine-macro", value, translate, "--undefine-macro"},
      {"-include --pre-include", value, translate, "--pre-include"},
      {"-std --std", value, translate, "--std"},
      {"-arch --gpu-architecture", value, translate, "--gpu-architecture"},
      {"-code --gpu-code", value, translate, "--gpu-code"},
      {"-gencode --generate-code", value, translate, "--generate-code"},
      {"-use_fast_math --use_fast_math", nothing, translate, "--use_fast_math"},
      {"-lineinfo --generate-line-info", nothing, translate, "--generate-line-info"},
      {"-G --device-debug", nothing, translate, "--device-debug"},
      {"-maxrregcount --maxrregcount", value, translate, "--maxrregcount"},
      {"-ftz --ftz", value, translate, "--ftz"},
      {"-prec-div --prec-div", value, translate, "--prec-div"},
      {"-prec-sqrt --prec-sqrt", value, translate, "--prec-sqrt"},
      {"-fmad --fmad", value, translate, "--fmad"},
      {"-dopt --dopt", value, translate, "--dopt"},
      {"-split-compile --split-compile", value, translate, "--split-compile"},
      {"-rdc --relocatable-device-code", value, translate, "--relocatable-device-code"},
      {"-dc --device-c -r --relocatable-link", nothing, translate,
       "--relocatable-device-code=true"},
      {"-dlto --dlink-time-opt -lto --lto", nothing, translate, "--dlink-time-opt"},
      {"-m --machine", value, translate, "--machine"},
      {"-x --x", value, translate, "--x"},
      {"-ftemplate-depth --ftemplate-depth", value, translate,
       "-Xcudafe=--pending_instantiations="},
      {"-ftemplate-backtrace-limit --ftemplate-backtrace-limit", value, translate,
       "-Xcudafe=--context_limit="},

      // For one of the tools that nvcc runs.
      {"-Xptxas --ptxas-options", value, translate, "--ptxas-options"},
      {"-res-usage --resource-usage", nothing, translate, "--ptxas-options=-v"},
      {"-sanitize --sanitize", value, translate, "--ptxas-options=--sanitize="},
      {"-Xcudafe --cudafe-options", value, translate, "--cudafe-options"},
      {"-Xnvlink --nvlink-options", value, translate, "--nvlink-options"},
      {"-Xcompiler --compiler-options", value, translate, "--compiler-options"},
      {"-O", attached_value, translate, "--compiler-options=-O"},
      {"--optimize", value, translate, "--compiler-options=-O"},
      {"-noeh --no-exceptions", nothing, translate, "--compiler-options=-fno-exceptions"},
      {"-fPIC -pthread -Wall -Wextra", nothing, forward},
      {"-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
       "-forward-unknown-opts --forward-unknown-opts",
       nothing, translate, "--forward-unknown"},

      // Messages, some by the names that the front end has for them.
      {"-w --disable-warnings", nothing, translate, "--disable-warnings"},
      {"-Werror --Werror", value, translate, "--Werror"},
      {"-diag-error --diag-error", value, translate, "--diag-error"},
      {"-diag-suppress --diag-suppress", value, translate, "--diag-suppress"},
      {"-diag-warn --diag-warn", value, translate, "--diag-warn"},
      {"-Wreorder --Wreorder", nothing, translate, "--diag-warn=reorder"},
      {"-Wdefault-stream-launch --Wdefault-stream-launch", nothing, translate,
       "--diag-warn=default-stream-launch"},
      {"-Wmissing-launch-bounds --Wmissing-launch-bounds", nothing, translate,
       "--diag-warn=missing-launch-bounds"},
      {"-Wext-lambda-captures-this --Wext-lambda-captures-this", nothing, translate,
       "--diag-warn=ext-lambda-captures-this"},
      {"-Wno-deprecated-declarations --Wno-deprecated-declarations", nothing, translate,
       "--diag-suppress=deprecated-declarations"},

      // NVRTC does these anyway, so only nvcc's macros are left of them.
      {"-expt-relaxed-constexpr --expt-relaxed-constexpr", nothing, translate,
       "--nvcc-macro=__CUDACC_RELAXED_CONSTEXPR__"},
      {"-expt-extended-lambda --expt-extended-lambda -extended-lambda --extended-lambda", nothing,
       translate, "--nvcc-macro=__CUDACC_EXTENDED_LAMBDA__"},
      {"-allow-unsupported-compiler --allow-unsupported-compiler", nothing, translate,
       "--nvcc-macro=__NV_NO_HOST_COMPILER_CHECK"},
      {"-default-stream --default-stream", value, translate, "--default-stream"},

      {"-restrict --restrict -extra-device-vectorization --extra-device-vectorization -dw "
       "--device-w -ewp --extensible-whole-program -gen-opt-lto --gen-opt-lto -err-no "
       "--display-error-number -no-err-no --no-display-error-number -default-device "
       "--device-as-default-execution-space -device-int128 --device-int128 -device-float128 "
       "--device-float128 -minimal --minimal -no-source-include --no-source-include",
       nothing, pass},
      {"-Ofc --Ofast-compile -opt-info --optimization-info -jtd --jump-table-density "
       "-device-stack-protector --device-stack-protector -frandom-seed --frandom-seed -brief-diag "
       "--brief-diagnostics -builtin-move-forward --builtin-move-forward "
       "-builtin-initializer-list --builtin-initializer-list",
       value, pass},
      {"-time --time -fdevice-time-trace --fdevice-time-trace", value, pass,
       "its file is written on a miss only, and needs an absolute path"},

      // For host code, the host's linker, the packing of images or nvcc's own running.
      {"-l -L", attached_value, ignore},
      {"--library --library-path -Xlinker --linker-options -Xarchive --archive-options -Xfatbin "
       "--fatbin-options -ccbin --compiler-bindir -arbin --archiver-binary -t --threads -cudart "
       "--cudart -cudadevrt --cudadevrt -compress-mode --compress-mode -odir --output-directory "
       "-keep-dir --keep-dir -run-args --run-args -idp --input-drive-prefix -ddp "
       "--dependency-drive-prefix -dp --drive-prefix -hls --host-linker-script -qpp-config "
       "--qpp-config -split-compile-extended --split-compile-extended "
       "-static-global-template-stub --static-global-template-stub "
       "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility",
       value, ignore},
      {"-g --debug -pg --profile -c --compile -link --link -lib --lib -m64 --m64 -shared --shared "
       "-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets -forward-unknown-to-host-linker "
       "--forward-unknown-to-host-linker -objtemp --objdir-as-tempdir -use-local-env "
       "--use-local-env -force-cl-env-setup --force-cl-env-setup -v --verbose --no-align-double "
       "-nodlink --no-device-link -no-compress --no-compress -aug-hls "
       "--augment-host-linker-script -reloc-ptx --relocatable-ptx -jobserver --jobserver "
       "-no-cache --no-cache",
       nothing, ignore},

      {"-ltoir --ltoir", nothing, warn, no_output},
      {"-keep --keep -save-temps --save-temps", nothing, warn, "NVRTC writes no files on the way"},
      {"-src-in-ptx --source-in-ptx", nothing, warn, "NVRTC lacks it"},
      {"-keep-device-functions --keep-device-functions", nothing, warn,
       "NVRTC drops the functions that nothing calls"},
      {"-nohdinitlist --no-host-device-initializer-list -nohdmoveforward "
       "--no-host-device-move-forward",
       nothing, warn, "device code can always call these functions"},
      {"-e --entries", value, warn, "every kernel is compiled"},
      {"-noprof --dont-use-profile", nothing, warn, own_toolkit},
      {"-ldir --libdevice-directory -target-dir --target-directory", value, warn, own_toolkit},

      {"-o --output-file", value, refuse, "cukiln keeps the image in its cache"},
      {"-ptx --ptx -cubin --cubin -fatbin --fatbin -cuda --cuda -E --preprocess -optix-ir "
       "--optix-ir -fdevice-syntax-only --fdevice-syntax-only -dlink --device-link -astoolspatch "
       "--compile-as-tools-patch",
       nothing, refuse, no_output},
      {"-M --generate-dependencies -MM --generate-nonsystem-dependencies -MD "
       "--generate-dependencies-with-compile -MMD --generate-nonsystem-dependencies-with-compile "
       "-MP --generate-dependency-targets",
       nothing, refuse, no_rule},
      {"-MF --dependency-output -MT --dependency-target-name", value, refuse, no_rule},
      {"-run --run -dryrun --dryrun -clean --clean-targets -code-ls --list-gpu-code -arch-ls "
       "--list-gpu-arch -h --help -V --version",
       nothing, refuse, "it asks nvcc for something other than a compile"},
      {"-m32", nothing, refuse, "kernels are 64-bit"},
      {"-optf --options-file", value, refuse, "pass the flags themselves"},
      {"-pch --pch", nothing, refuse, stale},
      {"-create-pch --create-pch -use-pch --use-pch -pch-dir --pch-dir", value, refuse, stale},
  });
}();

/// How many characters must be added, removed or replaced.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + static_cast<std::size_t>(c != b[j - 1]);
      diagonal = row[j];
      row[j] = std::min({row[j] + 1, row[j - 1] + 1, replaced});
    }
  }
  return row.back();
}

}  // namespace

std::optional<FlagMatch> match_flag(std::string_view word) {
  std::optional<FlagMatch> attached;
  for (const FlagRule& rule : flag_rules) {
    for (const std::string_view spelling : split(rule.spellings, ' ')) {
      if (!word.starts_with(spelling)) continue;
      const std::string_view rest = word.substr(spelling.size());
      if (rest.empty()) return FlagMatch{&rule, spelling, std::nullopt};
      if (rule.takes != FlagRule::Takes::nothing && (rest[0] == '=' || rest[0] == ' '))
        return FlagMatch{&rule, spelling, rest.substr(1)};
      if (rule.takes == FlagRule::Takes::attached_value) attached = {&rule, spelling, rest};
    }
  }
  return attached;
}

std::string_view near_miss(std::string_view word) {
  word = word.substr(0, word.find('='));
  for (const FlagRule& rule : flag_rules) {
    for (const std::string_view spelling : split(rule.spellings, ' ')) {
      // Libraries have names of all kinds, so only a flag that starts as they do is suspect.
      if (!spelling.starts_with("-l") || rule.action != FlagRule::Action::translate) continue;
      const std::size_t slips = spelling.size() > 4 ? 2 : word.starts_with(spelling) ? 1 : 0;
      if (edit_distance(word, spelling) <= slips) return spelling;
    }
  }
  return {};
}

}  // namespace cukiln::detail
