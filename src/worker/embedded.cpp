#include "worker/embedded.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <string>

// From the file that cmake/Embed.cmake generates: a name and a text for each header, all ending in
// a zero byte, and then an empty name.
extern "C" const char cukiln_headers[];

namespace cukiln::detail {
namespace {

/// Standard headers with no file of their own.
constexpr std::string_view host_only =
    "any barrier bitset cfenv charconv clocale codecvt condition_variable csetjmp csignal cuchar "
    "cwchar cwctype deque execution filesystem format forward_list fstream future iomanip ios "
    "iosfwd iostream istream latch list locale map memory_resource mutex ostream queue random "
    "ranges regex scoped_allocator semaphore set shared_mutex source_location sstream stack "
    "stop_token streambuf string string_view syncstream system_error thread typeindex typeinfo "
    "unordered_map unordered_set valarray vector omp.h pthread.h sys/time.h sys/types.h";
constexpr std::string_view built_in =
    "alloca.h ciso646 cstdalign cstdbool initializer_list version";

/// Those of POSIX, glibc and g++ that hold nothing for a device.
constexpr std::string_view system_headers =
    "aio.h byteswap.h cpuid.h cxxabi.h dirent.h dlfcn.h endian.h err.h error.h execinfo.h fcntl.h "
    "features.h fnmatch.h ftw.h getopt.h glob.h grp.h libgen.h netdb.h poll.h pwd.h regex.h "
    "sched.h "
    "semaphore.h spawn.h strings.h syslog.h termios.h utime.h wordexp.h";
constexpr std::string_view system_header_folders =
    "arpa asm experimental ext linux net netinet sys";

bool is_listed(std::string_view list, std::string_view name) {
  return std::ranges::count(split(list, ' '), name) != 0;
}

/// C headers are often included within extern "C", where templates cannot stand.
std::string forward(std::string_view to) {
  return fmt::format("extern \"C++\" {{\n#include \"{}/{}\"\n}}\n", header_folder, to);
}

std::optional<std::string_view> stored(std::string_view name) {
  for (const char* at = cukiln_headers; *at != '\0';) {
    const std::string_view key = at;
    const std::string_view text = at + key.size() + 1;
    if (key == name) return text;
    at = text.data() + text.size() + 1;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> system_header(std::string_view name) {
  if (name == "bits/stdc++.h")
    return forward("cukiln/detail/prelude_heavy.h") + forward("stdexcept");
  const auto slash = name.find('/');
  const bool known = slash == std::string_view::npos
                         ? is_listed(system_headers, name) || name.ends_with("intrin.h")
                         : is_listed(system_header_folders, name.substr(0, slash));
  return known ? std::optional(forward("cukiln/detail/host_only.h")) : std::nullopt;
}

std::optional<std::string> embedded_header(std::string_view name) {
  if (const auto text = stored(name)) return std::string(*text);
  if (is_listed(host_only, name)) return forward("cukiln/detail/host_only.h");
  if (is_listed(built_in, name)) return forward("cukiln/detail/std.h");
  if (name == "exception") return forward("stdexcept");
  if (name == "memory.h") return forward("cstring");
  if (name == "malloc.h") return forward("cstdlib");
  // <math.h> is <cmath>, and so on.
  const std::string twin =
      name.ends_with(".h") ? fmt::format("c{}", name.substr(0, name.size() - 2)) : "";
  const bool is_c_header =
      !twin.empty() && !is_listed("chrono complex concepts charconv codecvt", twin);
  if (is_c_header && embedded_header(twin)) return forward(twin);
  return std::nullopt;
}

}  // namespace cukiln::detail
