#include "worker/compiler/preprocessor.hpp"

#include "support/text.hpp"

#include <stdio_ext.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <new>
#include <string>

namespace cukiln::detail {
namespace {

std::string captured_bytes;
/// Null once the compiler has closed it, as it does after a fatal error.
FILE* capturing_stream = nullptr;

}  // namespace

void capture_preprocessed() {
  if (!capturing_stream) {
    const auto write = [](void*, const char* bytes, std::size_t size) {
      captured_bytes.append(bytes, size);
      return static_cast<ssize_t>(size);
    };
    const auto close = [](void*) { return capturing_stream = nullptr, 0; };
    capturing_stream = ::fopencookie(nullptr, "w", {nullptr, write, nullptr, close});
    if (!capturing_stream) throw std::bad_alloc();
    ::__fsetlocking(capturing_stream, FSETLOCKING_BYCALLER);
    stdout = capturing_stream;
  }
  std::fflush(capturing_stream);
  captured_bytes.clear();
}

std::string_view captured_text() {
  if (capturing_stream) std::fflush(capturing_stream);
  return captured_bytes;
}

std::string with_whole_paths(std::string_view text, const std::vector<std::string_view>& paths) {
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  std::map<std::string, std::string_view, std::less<>> names;
  for (const std::string_view path : paths) {
    if (std::ranges::all_of(path, is_ascii)) continue;
    for (const std::string_view name : split(path, '/')) {
      std::string spoiled;
      for (const char c : name)
        spoiled += is_ascii(c) ? std::string(1, c) : fmt::format("{:o}", c & 0xff);
      names.emplace(spoiled, name);
    }
  }
  if (names.empty()) return std::string(text);
  std::string whole;
  for (std::string_view line : split(text, '\n')) {
    for (const bool is_mark = line.starts_with("#line "); is_mark && contains(line, "/");) {
      const std::size_t start = line.find('/') + 1;
      const std::string_view name = line.substr(start, line.find_first_of("/\"", start) - start);
      const auto found = names.find(name);
      whole.append(line.substr(0, start)).append(found == names.end() ? name : found->second);
      line.remove_prefix(start + name.size());
    }
    whole.append(line) += '\n';
  }
  return whole;
}

}  // namespace cukiln::detail
