// cukiln-cc: builds CUDA programs from nvcc's command line, with g++ and NVRTC.

#include "cc/command/compile.hpp"
#include "cc/command/link.hpp"

#include <csignal>

namespace cukiln::detail {
namespace {

constexpr std::string_view usage = R"(Usage: cukiln-cc [nvcc's flags] FILE...

Builds CUDA programs with g++ and NVRTC, in nvcc's place: make NVCC=cukiln-cc

  -c, -dc, -dlink, -lib, -shared   objects, relocatable ones, a device link, libraries
  -ptx, -cubin, -fatbin, -E, -M    device code alone, preprocessed text, a rule for make
  -arch, -code, -gencode           the targets
  -Xcompiler, -Xlinker, -ccbin     flags for g++ and its linker, and which g++

A flag that cannot be honoured is refused by name. A program that it has built reloads its kernels
when you save them, if CUKILN_WATCH=1 is set.
)";

/// As -x names it. Empty for a file that goes to the linker as it is.
std::string language_of(const Request& request, const std::string& input) {
  const std::string extension = std::filesystem::path(input).extension();
  if (is_among(extension, ".o .obj .a .lib .so") || contains(input, ".so.")) return {};
  if (!request.language.empty()) return request.language;
  if (extension == ".cu" || extension == ".c") return extension.substr(1);
  if (is_among(extension, ".cc .cpp .cxx .C .c++")) return "c++";
  throw ArgumentError(fmt::format("{} is of no kind that is known: name one with -x", input));
}

std::string named_after(const Request& request, const std::string& input, const char* extension) {
  return std::filesystem::path(request.output_folder) /
         std::filesystem::path(input).filename().replace_extension(extension);
}

std::string output_for(const Request& request, const std::string& input, const char* extension) {
  return request.output.empty() ? named_after(request, input, extension) : request.output;
}

/// Whether the request is only a question, which it has then answered.
bool answer(const Session& session) {
  using enum Request::Goal;
  const Request::Goal goal = session.request.goal;
  if (goal == version) {
    // Build systems look for the last two lines.
    const std::string whole = session.version();
    fmt::print("cukiln-cc " CUKILN_VERSION
               ", which takes the place of\nnvcc: NVIDIA (R) Cuda compiler driver\n"
               "Cuda compilation tools, release {}, V{}\n",
               whole.substr(0, whole.rfind('.')), whole);
  } else if (goal == list_virtual_targets || goal == list_real_targets) {
    for (const int number : session.known_targets())
      fmt::print("{}_{}\n", goal == list_real_targets ? "sm" : "compute", number);
  }
  return goal >= version;
}

void build(Session& session) {
  using enum Request::Goal;
  const Request& request = session.request;
  const Request::Goal goal = request.goal;
  if (request.is_verbose) fmt::print(stderr, "{}", session.settings_text());
  if (request.inputs.empty()) throw ArgumentError("there is no input file: see --help");
  const bool joins = goal == program || goal == library || goal == device_link;
  Command files;
  std::string text;
  int sources = 0;
  for (const std::string& input : request.inputs) {
    const std::string language = language_of(request, input);
    if (!stamp_file(input.c_str())) throw NotFoundError(input + " does not exist");
    if (std::error_code absent; std::filesystem::equivalent(input, request.output, absent))
      throw ArgumentError(fmt::format("-o names the input {}", input));
    if (language.empty()) {
      files.push_back(input);
      continue;
    }
    if (goal == preprocessed || goal == dependencies) {
      text += preprocess(session, input, language, named_after(request, input, ".o"));
      continue;
    }
    if (!joins && !request.output.empty() && ++sources > 1)
      throw ArgumentError("-o names one file, but there are several to compile");
    const char* extension = goal == ptx      ? ".ptx"
                            : goal == cubin  ? ".cubin"
                            : goal == fatbin ? ".fatbin"
                                             : ".o";
    const std::string& output = files.emplace_back(joins ? session.stem_for(input) + ".o"
                                                         : output_for(request, input, extension));
    if (language == "cu" || goal >= ptx) {
      compile_cuda(session, input, output);
    } else {
      compile_plain(session, input, language, output);
    }
  }
  if (goal == program) link_program(session, files, output_for(request, "a", ".out"));
  if (goal == device_link) link_device_code(session, files, output_for(request, "a_dlink", ".o"));
  if (goal == library) {
    const std::string output = output_for(request, "a", ".a");
    if (std::filesystem::is_regular_file(output)) std::filesystem::remove(output);
    session.run(Command{request.archiver, "cr"} + request.archiving + Command{output} + files);
  }
  if (goal != preprocessed && goal != dependencies) return;
  const bool has_own_file = goal == dependencies && !request.dependency_file.empty();
  const std::string& file = has_own_file ? request.dependency_file : request.output;
  file.empty() ? fmt::print("{}", text) : write_output(file, text);
}

}  // namespace
}  // namespace cukiln::detail

int main(int argc, char** argv) try {
  using namespace cukiln::detail;
  // Or the status of g++ would be lost.
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  Request request = read_request({argv + 1, argv + argc});
  if (request.goal == Request::Goal::help) return fmt::print("{}", usage), 0;
  Session session(std::move(request));
  if (!answer(session)) build(session);
  return 0;
} catch (const cukiln::detail::ToolFailed&) {
  return 1;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "cukiln-cc: %s\n", error.what());
  return 1;
}
