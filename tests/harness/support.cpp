#include "harness/support.hpp"

#include "model/job.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <thread>

namespace test {

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "cukiln tést.XXXXXX";
  REQUIRE(::mkdtemp(name.data()));
  root_ = fs::canonical(name);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

fs::path Scratch::write(const fs::path& name, const std::string& text) const {
  fs::path path = root_ / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

cukiln::LoaderOptions Scratch::options() const {
  return {.search_paths = {root_}, .cache_dir = root_ / "cache"};
}

cukiln::Compiled Project::compile(const fs::path& name, cukiln::CompileOptions with) const {
  if (with.arch.empty()) with.arch = "compute_90";
  return loader.compile(name, with);
}

Environment::Environment(const char* name, const char* value) : name_(name) {
  if (const char* old = std::getenv(name)) old_ = old;
  value ? ::setenv(name, value, 1) : ::unsetenv(name);
}

Environment::~Environment() { old_ ? ::setenv(name_, old_->c_str(), 1) : ::unsetenv(name_); }

LogCapture::LogCapture(cukiln::LogLevel level) {
  cukiln::set_log_level(level);
  cukiln::set_log_handler([this](cukiln::LogLevel, std::string_view text) {
    const std::lock_guard lock(mutex_);
    messages_.emplace_back(text);
  });
}

LogCapture::~LogCapture() {
  cukiln::set_log_handler({});
  cukiln::set_log_level(cukiln::LogLevel::warning);
}

int LogCapture::count(std::string_view part) const {
  const std::lock_guard lock(mutex_);
  return static_cast<int>(
      std::ranges::count_if(messages_, [&](const auto& text) { return has(text, part); }));
}

Run run(const Scratch& scratch, const std::string& command) {
  const std::string line = "cd '" + scratch.root().native() +
                           "' && export PATH='" BINARY_DIR
                           "':\"$PATH\" "
                           "CUKILN_CACHE_DIR=\"$PWD/cache\" && { " +
                           command + "\n} >.out 2>.err";
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(scratch / ".out"),
          read(scratch / ".err")};
}

bool needs_header(const std::string& name) {
  const bool found = std::ranges::any_of(cukiln::detail::system_folders, [&](auto folder) {
    return fs::exists(fs::path(folder) / name);
  });
  if (!found) MESSAGE("skipped: it needs <", name, ">");
  return found;
}

std::string read(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void check_has(const std::string& text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    CHECK_MESSAGE(has(text, part), "\"", part, "\" is not in: ", text);
  }
}

std::string signature(const cukiln::KernelInfo& kernel) {
  std::string text = kernel.name + '(';
  for (const auto& param : kernel.params) text += (text.ends_with('(') ? "" : ", ") + param.type;
  return text + ')';
}

std::vector<std::string> signatures(const cukiln::Compiled& compiled) {
  std::vector<std::string> all;
  all.reserve(compiled.kernels.size());
  for (const auto& kernel : compiled.kernels) all.push_back(signature(kernel));
  std::ranges::sort(all);
  return all;
}

bool eventually(const std::function<bool()>& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return true;
}

std::string endless_source() {
  std::string text = "#define M0\n";
  for (int i = 1; i < 60; ++i) {
    const std::string inner = " M" + std::to_string(i - 1);
    text.append("#define M").append(std::to_string(i)).append(inner).append(inner).append("\n");
  }
  return text + "M59";
}

std::vector<int> workers_of(int host) {
  std::vector<int> found;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    int pid = 0;
    std::string name;
    std::istringstream(read(entry.path() / "stat")) >> pid >> name;
    // The host is among its arguments, of which a dead process has none.
    if (name == "(cukiln-worker)" &&
        has(read(entry.path() / "cmdline"), '\0' + std::to_string(host) + '\0'))
      found.push_back(pid);
  }
  return found;
}

}  // namespace test
