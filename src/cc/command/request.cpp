#include "cc/command/request.hpp"

#include "options/flag_strings.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <deque>

namespace cukiln::detail {
namespace {

using Goal = Request::Goal;

constexpr auto goal_flags = std::to_array<std::pair<std::string_view, Goal>>({
    {"-link --link", Goal::program},
    {"-c --compile -dc --device-c -dw --device-w", Goal::objects},
    {"-lib --lib", Goal::library},
    {"-dlink --device-link", Goal::device_link},
    {"-ptx --ptx", Goal::ptx},
    {"-cubin --cubin", Goal::cubin},
    {"-fatbin --fatbin", Goal::fatbin},
    {"-E --preprocess", Goal::preprocessed},
    {"-M --generate-dependencies -MM --generate-nonsystem-dependencies", Goal::dependencies},
    {"-V --version", Goal::version},
    {"-h --help", Goal::help},
    {"-arch-ls --list-gpu-arch", Goal::list_virtual_targets},
    {"-code-ls --list-gpu-code", Goal::list_real_targets},
});

constexpr auto text_flags = std::to_array<std::pair<std::string_view, std::string Request::*>>({
    {"-o --output-file", &Request::output},
    {"-odir --output-directory", &Request::output_folder},
    {"-x --x", &Request::language},
    {"-ccbin --compiler-bindir", &Request::compiler},
    {"-arbin --archiver-binary", &Request::archiver},
    {"-cudart --cudart", &Request::runtime},
    {"-MF --dependency-output", &Request::dependency_file},
    {"-MT --dependency-target-name", &Request::dependency_target},
    {"-keep-dir --keep-dir", &Request::keep_folder},
});

/// What g++ is given for a flag of nvcc, before its value.
struct HostFlag {
  std::string_view spellings;
  Command Request::*list;
  std::string_view text;
};
constexpr auto host_flags = std::to_array<HostFlag>({
    {"-O --optimize", &Request::host, "-O"},
    {"-g --debug", &Request::host, "-g"},
    {"-pg --profile", &Request::host, "-pg"},
    {"-w --disable-warnings", &Request::host, "-w"},
    {"-noeh --no-exceptions", &Request::host, "-fno-exceptions"},
    {"-Wreorder --Wreorder", &Request::host, "-Wreorder"},
    {"-Wno-deprecated-declarations --Wno-deprecated-declarations", &Request::host,
     "-Wno-deprecated-declarations"},
    {"-ftemplate-depth --ftemplate-depth", &Request::host, "-ftemplate-depth="},
    {"-shared --shared", &Request::linking, "-shared"},
});

/// They would need nvcc's own tools, or its runtime for kernels that launch kernels.
constexpr std::string_view beyond_nvrtc =
    "-r --relocatable-link -hls --host-linker-script -aug-hls --augment-host-linker-script "
    "-reloc-ptx --relocatable-ptx -ltoir --ltoir -run-args --run-args";

/// The value of -Xcompiler or its like: commas part words, unless they are escaped or quoted.
Command listed_words(std::string list) {
  bool is_quoted = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    is_quoted = is_quoted != (list[at] == '"');
    if (list[at] == '\\')
      ++at;
    else if (list[at] == ',' && !is_quoted)
      list[at] = ' ';
  }
  return shell_words(list);
}

class RequestReader {
public:
  explicit RequestReader(const Command& words) : words_(words.begin(), words.end()) {}

  Request run() {
    if (std::string named = environment("NVCC_CCBIN"); !named.empty()) made_.compiler = named;
    while (!words_.empty()) read(take());
    if (!unknown_.empty() && !forwards_) {
      throw ArgumentError(fmt::format(
          "the flag {} is unknown. If it is for g++, put -Xcompiler before it", unknown_.front()));
    }
    made_.host += unknown_;
    if (std::filesystem::is_directory(made_.compiler)) made_.compiler += "/g++";
    if (made_.is_relocatable) made_.cuda_macros.emplace_back("-D__CUDACC_RDC__");
    return std::move(made_);
  }

private:
  std::string take() {
    std::string word = std::move(words_.front());
    words_.pop_front();
    return word;
  }

  void read(const std::string& word) {
    const auto found = match_flag(word);
    if (!found) return (word.starts_with('-') ? unknown_ : made_.inputs).push_back(word);
    const FlagRule& rule = *found->rule;
    name_ = std::string(found->spelling);
    std::string value(found->value.value_or(""));
    if (rule.takes != FlagRule::Takes::nothing && !found->value) {
      // g++ takes these two bare.
      const bool is_bare = words_.empty() || words_.front().starts_with('-');
      if (is_bare && is("-O -Werror")) return made_.host.push_back(word);
      if (words_.empty()) throw ArgumentError(fmt::format("the flag {} needs a value", word));
      value = take();
    }
    if (is(beyond_nvrtc)) refuse_flag(name_, "only nvcc's own tools can do that");
    if (is("-dc --device-c -dlto --dlink-time-opt -lto --lto")) made_.is_relocatable = true;
    if (read_own(value)) return;
    if (rule.action == FlagRule::Action::refuse) refuse_flag(name_, "cukiln-cc cannot do that");
    for (const auto& [spellings, list, text] : host_flags) {
      if (is(spellings)) (made_.*list).push_back(std::string(text) + value);
    }
    if (rule.action == FlagRule::Action::forward) return made_.host.push_back(word);
    if (rule.action == FlagRule::Action::ignore || is("-O --optimize")) return;
    const Command own =
        rule.takes == FlagRule::Takes::nothing ? Command{name_} : Command{name_, value};
    std::vector<std::string> warnings;
    bool is_target = false;
    for (const Flag& flag : parse_flags(own, warnings)) is_target = read_shared(flag);
    if (!is_target) made_.device += own;
  }

  [[nodiscard]] bool is(std::string_view spellings) const { return is_among(name_, spellings); }

  /// Whether it is a flag that the device's compiler is not given.
  bool read_own(const std::string& value) {
    if (is("-MD --generate-dependencies-with-compile -M --generate-dependencies")) {
      made_.dependencies = "-MD";
    } else if (is("-MMD --generate-nonsystem-dependencies-with-compile -MM "
                  "--generate-nonsystem-dependencies")) {
      made_.dependencies = "-MMD";
    }
    for (const auto& [spellings, goal] : goal_flags) {
      if (is(spellings)) return made_.goal = goal, true;
    }
    for (const auto& [spellings, text] : text_flags) {
      if (is(spellings)) return made_.*text = value, true;
    }
    if (is("-optf --options-file")) {
      read_files(value);
    } else if (is("-Xcompiler --compiler-options")) {
      made_.host += listed_words(value);
    } else if (is("-Xlinker --linker-options")) {
      for (const std::string& word : listed_words(value)) made_.libraries += {"-Xlinker", word};
    } else if (is("-Xarchive --archive-options")) {
      made_.archiving += listed_words(value);
    } else if (is("-l --library -L --library-path")) {
      for (const std::string_view item : split(value, ','))
        made_.libraries.push_back((is("-l --library") ? "-l" : "-L") + std::string(item));
    } else if (is("-rdc --relocatable-device-code")) {
      made_.is_relocatable = value == "true";
    } else if (is("-static-global-template-stub --static-global-template-stub")) {
      made_.own_instances = value == "true";
    } else if (is("-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility")) {
      made_.hides_kernels = value == "true";
    } else {
      return read_switch();
    }
    return true;
  }

  bool read_switch() {
    const auto set = [&](std::string_view spellings, bool& member, bool value = true) {
      if (is(spellings)) member = value;
      return is(spellings);
    };
    return contains(name_, "dependencies") || is("-MD -MMD") ||
           set("-MP --generate-dependency-targets", made_.phony_targets) ||
           set("-v --verbose", made_.is_verbose) ||
           set("-keep --keep -save-temps --save-temps", made_.keeps_files) ||
           set("-nodlink --no-device-link", made_.links_device_code, false) ||
           set("-dlto --dlink-time-opt -lto --lto", made_.optimises_at_link) ||
           set("-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
               "-forward-unknown-to-host-linker --forward-unknown-to-host-linker "
               "-forward-unknown-opts --forward-unknown-opts",
               forwards_);
  }

  void read_files(const std::string& list) {
    constexpr int most = 100;
    Command words;
    for (const std::string_view path : split(list, ',')) {
      const auto file = read_file(std::string(path));
      if (!file) throw ArgumentError(fmt::format("the file of options {} does not exist", path));
      if (++files_read_ > most) throw ArgumentError("the files of options name each other");
      words += shell_words(file->bytes.substr(file->bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
    }
    words_.insert(words_.begin(), words.begin(), words.end());
  }

  /// For a flag that both compilers must know. Returns whether it names a target.
  bool read_shared(const Flag& flag) {
    const auto& [name, value] = flag;
    if (name == "--include-path") made_.preprocessing += {"-I", value};
    if (name == "--system-include") made_.preprocessing += {"-isystem", value};
    if (name == "--define-macro") made_.preprocessing += {"-D", value};
    if (name == "--undefine-macro") made_.preprocessing += {"-U", value};
    if (name == "--pre-include") made_.preprocessing += {"-include", value};
    if (name == "--std") made_.standard = value;
    if (name == "--nvcc-macro") made_.cuda_macros.push_back("-D" + value);
    if (name == "--device-debug") made_.cuda_macros.emplace_back("-D__CUDACC_DEBUG__");
    if (name == "--Werror" && contains(value, "all-warnings")) made_.host.emplace_back("-Werror");
    if (name == "--default-stream" && value == "per-thread")
      made_.preprocessing += {"-D", "CUDA_API_PER_THREAD_DEFAULT_STREAM=1"};
    if (!is_among(name, "--gpu-architecture --gpu-code --generate-code")) return false;
    made_.targets.push_back(flag);
    return true;
  }

  std::deque<std::string> words_;
  /// Of the flag that is being read, as it was spelled.
  std::string name_;
  Request made_;
  Command unknown_;
  bool forwards_ = false;
  int files_read_ = 0;
};

}  // namespace

Request read_request(const Command& arguments) {
  return RequestReader(shell_words(environment("NVCC_PREPEND_FLAGS")) + arguments +
                       shell_words(environment("NVCC_APPEND_FLAGS")))
      .run();
}

}  // namespace cukiln::detail
