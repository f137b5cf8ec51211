#include "options/flag_macros.hpp"

#include "support/text.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace cukiln::detail {
namespace {

bool matches_any(const std::string& flag, std::string_view patterns) {
  return std::ranges::any_of(split(patterns, ' '), [&](std::string_view pattern) {
    return ::fnmatch(std::string(pattern).c_str(), flag.c_str(), 0) == 0;
  });
}

constexpr std::string_view changes_device_code =
    "-D* -U* -I* -include *signed-char -fshort-* -fpack-struct*";
/// Messages, debugging, linking and the making of host code, where they set no macro.
constexpr std::string_view for_host_only =
    "-W* -w -pedantic* -fdiagnostics-* -fmessage-length=* -fmax-errors=* -g* -pg -pipe -c -m64 "
    "-l* -L* -shared -static* -rdynamic -fPIE -fpie -fvisibility* -f*-sections -f*frame-pointer "
    "-f*strict-aliasing -f*unroll-loops -f*tree-vectorize -f*unwind-tables -fno-plt -flto* "
    "-fno-lto -fdebug-prefix-map=* -fexceptions -frtti";

}  // namespace

bool FlagMacros::add(const Flag& flag, std::vector<std::string>& warnings) {
  const auto& [name, value] = flag;
  const auto require_one_of = [&](std::string_view values) {
    if (matches_any(flag.value, values)) return;
    warnings.push_back(without_effect(flag.name + '=' + flag.value,
                                      "it takes one of " + replace_all(values, " ", ", ")));
  };
  if (name == "--nvcc-macro") {
    set(value, 1);
  } else if (name == "--default-stream") {
    require_one_of("legacy null per-thread");
    set("CUDA_API_PER_THREAD_DEFAULT_STREAM", value == "per-thread");
  } else if (name == "--relocatable-device-code") {
    // The code itself is relocatable exactly when there are files to link.
    require_one_of("true false");
    set("__CUDACC_RDC__", value == "true");
  } else if (name == "--compiler-options") {
    for (const std::string& word : tool_words(value)) add_host_flag(word, warnings);
  } else {
    if (name == "--dlink-time-opt") set("__CUDACC_RDC__", 1);
    return false;
  }
  return true;
}

void FlagMacros::add_host_flag(const std::string& word, std::vector<std::string>& warnings) {
  const std::string flag = without_quotes(word);
  if (matches_any(word, changes_device_code)) {
    refuse_flag("-Xcompiler " + flag,
                "it would change device code, and there is no host compiler. Pass macros and "
                "include folders directly");
  } else if (matches_any(flag, "-O -O[0-9sgz]")) {
    set("__OPTIMIZE__", flag != "-O0");
    set("__OPTIMIZE_SIZE__", flag == "-Os" || flag == "-Oz");
  } else if (flag == "-pthread") {
    set("_REENTRANT", 1);
  } else if (flag == "-fPIC" || flag == "-fpic") {
    for (const char* name : {"__PIC__", "__pic__"}) set(name, flag == "-fPIC" ? 2 : 1);
  } else if (!matches_any(flag, for_host_only)) {
    warnings.push_back(without_effect(
        flag, "it is for the host compiler, so device code lacks any macros that it would set"));
  }
}

std::vector<std::string> FlagMacros::definitions(bool relocatable) const {
  std::vector<std::string> all;
  for (const auto& [name, value] : values_) {
    if (value != 0 && !(relocatable && name == "__CUDACC_RDC__"))
      all.push_back(fmt::format("{}={}", name, value));
  }
  return all;
}

}  // namespace cukiln::detail
