#include "cc/host/process.hpp"

#include "support/files.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace cukiln::detail {

Finished run_program(const Command& command, const std::string& folder) {
  // glibc 2.28 cannot give the child another folder.
  Command words = command;
  if (!folder.empty()) words = Command{"/bin/sh", "-c", R"(cd "$0" && exec "$@")", folder} + words;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_setup_error("make a pipe", errno);
  const Descriptor from(ends[0]);
  Descriptor to(ends[1]);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, to.get(), STDOUT_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, arguments[0], &actions, {}, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw_setup_error("run " + words[0], error, "install it, or name it with -ccbin");
  to = Descriptor();

  Finished finished;
  std::string block(std::size_t{1} << 16, '\0');
  for (ssize_t size = 0; (size = ::read(from.get(), block.data(), block.size())) != 0;) {
    if (size > 0) finished.output.append(block, 0, static_cast<std::size_t>(size));
    if (size < 0 && errno != EINTR) break;
  }
  // It stays 0 where the application has reaped the child.
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  finished.ok = status == 0;
  return finished;
}

std::string shell_text(const Command& command) {
  Command words = command;
  for (std::string& word : words) {
    const auto is_plain = [](char c) {
      return (is_name_char(c) && c != '$') || contains("-+=,./:", {&c, 1});
    };
    if (word.empty() || !std::ranges::all_of(word, is_plain))
      word = '\'' + replace_all(word, "'", R"('\'')") + '\'';
  }
  return join(words, " ");
}

}  // namespace cukiln::detail
