// Takes every flag from `nvcc --help`, and asks `nvcc --dryrun` what each does to device code.

#include "options/flag_macros.hpp"
#include "options/flag_rules.hpp"
#include "options/options.hpp"
#include "oracle/oracle.hpp"
#include "support/archive.hpp"

#include <regex>
#include <set>
#include <sstream>

using namespace cukiln;

namespace {

using FlagWords = std::vector<std::string>;

struct HelpRow {
  std::string name;
  std::string short_name;
  /// Empty if it takes none.
  FlagWords values;
};

struct NvccFlags {
  test::Oracle project;
  std::string nvcc = project.command;

  [[nodiscard]] std::vector<HelpRow> help() const {
    static const std::map<std::string, FlagWords> values{
        {"--Ofast-compile", {"max"}},
        {"--compiler-options", {"-fopenmp", "-O2"}},
        {"--dopt", {"on"}},
        {"--generate-code", {"arch=compute_90,code=sm_90"}},
        {"--gpu-architecture", {"sm_80"}},
        {"--gpu-code", {"sm_90"}},
        {"--optimization-info", {"inline"}},
        {"--sanitize", {"memcheck"}},
        {"--define-macro", {"A"}},
        {"--undefine-macro", {"A"}},
        {"--dependency-output", {"k.d"}},
        {"--qpp-config", {"x"}}};
    const std::regex heading(R"((--[\w-]+) +([^-( ][^(]*)?(?:\((-[\w-]+)\))?.*)");
    const std::string text = test::run(project, nvcc + " --help").out;
    std::vector<HelpRow> rows;
    for (const std::string_view view : detail::split(text, '\n')) {
      const std::string line(view);
      std::smatch parts;
      if (!line.starts_with("--") || !std::regex_match(line, parts, heading)) continue;
      HelpRow& row = rows.emplace_back(HelpRow{parts[1], parts[3], {}});
      const std::string value(detail::trim(parts[2].str()));
      if (values.contains(row.name)) {
        row.values = values.at(row.name);
      } else if (row.name == "--Werror") {
        const auto start = static_cast<std::size_t>(view.data() - text.data());
        const std::string rest = text.substr(start, text.find("\n--", start) - start);
        const std::regex kind("'([a-z-]+)'[,.]");
        for (std::sregex_iterator at(rest.begin(), rest.end(), kind), end; at != end; ++at)
          row.values.push_back((*at)[1]);
      } else if (value.starts_with('{')) {
        row.values =
            detail::tool_words(detail::replace_all(value.substr(1, value.size() - 2), "|", " "));
      } else if (!value.empty()) {
        row.values = {"32"};
      }
    }
    return rows;
  }

  /// The arguments of the device compile's three tools, or nothing if nvcc refuses. Those that are
  /// known to leave device code as it is are left out.
  [[nodiscard]] std::optional<std::set<std::string>> commands(const FlagWords& flags) const {
    static const std::regex no_matter(
        R"(.*(tmpxft|k\.cubin|k\.ptx).*|>|-g|-pg|-jobserver|--static-host-stub|)"
        R"(--host-stub-linkage-explicit|--device-hidden-visibility|-std=c\+\+17)");
    const auto result =
        test::run(project, nvcc + " --dryrun -arch=sm_90 -cubin k.cu " + detail::join(flags, " "));
    if (result.status != 0) return std::nullopt;
    std::set<std::string> words;
    for (const std::string_view line : detail::split(result.err, '\n')) {
      std::istringstream in{std::string(line)};
      std::string tool;
      in >> tool >> tool;
      if (!test::has(line, "-D__CUDA_ARCH__") && !test::has(tool, "cicc") && tool != "ptxas")
        continue;
      if (test::has(line, "fatbin.c\"") && !test::has(tool, "cicc")) continue;
      for (std::string word; in >> word;) {
        if (!std::regex_match(word, no_matter)) words.insert(word);
      }
    }
    return words;
  }

  /// All that cukiln makes of them: a job and warnings, or a refusal.
  static std::string treatment(const FlagWords& flags) {
    try {
      detail::Job job;
      const auto warnings = detail::apply_options({.arch = "sm_90", .flags = flags}, job);
      return warnings.empty() ? detail::hash_of(job).hex() : "warned";
    } catch (const ArgumentError&) {
      return "refused";
    }
  }

  /// Of the macros that flags set, those that a kernel sees, as "NAME=VALUE".
  [[nodiscard]] std::set<std::string> macros(const std::string& flags, bool of_nvcc) const {
    FlagWords names(detail::flag_macro_names.begin(), detail::flag_macro_names.end());
    names.insert(names.end(), {"__CUDACC_DEBUG__", "__CUDACC_EWP__"});
    std::string text = "#define TEXT(x) #x\n#define SHOW(x) asm(\"// @\" #x \"=\" TEXT(x));\n";
    text += "__global__ void k() {\n";
    for (const std::string& name : names)
      text += fmt::format("#ifdef {0}\nSHOW({0})\n#endif\n", name);
    project.write("macros.cu", text + "}\n");
    const std::string output =
        of_nvcc
            ? test::run(project, nvcc + " -E -arch=sm_90 macros.cu " + flags + " | grep '// @'").out
            : detail::replace_all(project.compile("macros.cu", {.flags = {flags}}).image,
                                  "__ck_host", "");
    const std::regex shown(R"(@[" ]*(\w+)[" ]*=[" ]*(\w+))");
    std::set<std::string> found;
    for (std::sregex_iterator at(output.begin(), output.end(), shown), end; at != end; ++at)
      found.insert((*at)[1].str() + '=' + (*at)[2].str());
    return found;
  }
};

}  // namespace

TEST_CASE_FIXTURE(NvccFlags, "no flag of nvcc that reaches device code is dropped in silence") {
  project.write("k.cu", "");
  const std::set<std::string> usual = commands({}).value();
  const std::vector<HelpRow> rows = help();
  REQUIRE(rows.size() > 100);
  int reaching = 0;
  for (const HelpRow& row : rows) {
    INFO(row.name);
    const auto rule = detail::match_flag(row.name);
    CHECK(rule);
    if (!rule) continue;
    CHECK((rule->rule->takes == detail::FlagRule::Takes::nothing) == row.values.empty());

    for (const std::string& value : row.values.empty() ? FlagWords{""} : row.values) {
      INFO(value);
      const auto spelled = [&](const std::string& name) {
        return value.empty() ? FlagWords{name} : FlagWords{name, value};
      };
      const std::string treated = treatment(spelled(row.name));
      if (!value.empty()) CHECK(treatment({row.name + '=' + value}) == treated);
      if (rule->rule->action == detail::FlagRule::Action::pass) {
        CHECK(detail::match_flag(row.short_name).value().rule == rule->rule);
      } else if (!row.short_name.empty()) {
        CHECK(treatment(spelled(row.short_name)) == treated);
      }
      if (treated == "warned" || treated == "refused") continue;

      const auto changed = commands(spelled(row.name));
      if (!changed || *changed == usual) continue;
      ++reaching;
      CHECK(treated != treatment({}));
      for (const std::string& word : *changed) {
        // NVRTC sets these itself.
        static const std::regex own("-D__CUDA(_ARCH.*|CC_DEBUG__|CC_EWP__)");
        if (!word.starts_with("-D") || word == "-D" || usual.contains(word) ||
            std::regex_match(word, own))
          continue;
        CHECK_MESSAGE(
            std::ranges::count(detail::flag_macro_names, word.substr(2, word.find('=') - 2)) == 1,
            word);
      }
    }
  }
  CHECK(reaching > 40);
}

TEST_CASE_FIXTURE(NvccFlags, "NVRTC takes each flag that is passed on to it") {
  for (const HelpRow& row : help()) {
    const auto rule = detail::match_flag(row.name);
    if (!rule || rule->rule->action != detail::FlagRule::Action::pass || !rule->rule->text.empty())
      continue;
    for (const std::string& name : {row.name, row.short_name}) {
      INFO(name);
      const std::string flag = row.values.empty() ? name : name + ' ' + row.values[0];
      CHECK_NOTHROW(project.compile_text("", {.flags = {flag}, .nvcc_defaults = false}));
    }
  }
}

TEST_CASE_FIXTURE(NvccFlags, "flags set the macros that they set with nvcc") {
  // Which of them the host compiler sets unasked, such as __PIC__, depends on how it was built.
  const auto added = [&](const std::string& flags, bool of_nvcc, const auto& usual) {
    auto found = macros(flags, of_nvcc);
    std::erase_if(found, [&](const std::string& macro) { return usual.contains(macro); });
    return detail::join(found, " ");
  };
  const auto usual = macros("", true);
  for (const char* flags :
       {"--expt-relaxed-constexpr --extended-lambda -rdc=true -G -O3 -default-stream per-thread",
        "-ewp -expt-extended-lambda -allow-unsupported-compiler -Xcompiler -Os,-pthread,-fPIC",
        "-dlto -G -dopt=on -O0 -default-stream legacy", "-r -Xcompiler -fpic"}) {
    INFO(flags);
    const std::string theirs = added(flags, true, usual);
    CHECK(!theirs.empty());
    CHECK(added(flags, false, usual) == theirs);
  }
}
