#include "generate.hpp"

#include "commands.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cukiln::cli {

using detail::make_word;

std::string literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    quoted += plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return quoted + '"';
}

std::string identifier(std::string_view text) {
  std::string name;
  bool gap = false;
  for (const char c : text) {
    const bool kept = detail::is_name_char(c) && c > 0;
    if (kept) name.append(gap && !name.empty() ? "_" : "").push_back(c);
    gap = !kept;
  }
  return name.empty() || detail::is_digit(name[0]) ? 'k' + name : name;
}

std::string name_of(const std::filesystem::path& path, const std::string& base) {
  if (base.empty()) return path.filename();
  const auto name = path.lexically_normal().lexically_relative(
      std::filesystem::path(detail::absolute_path(base)).lexically_normal());
  if (name.empty() || *name.begin() == "..")
    throw ArgumentError(fmt::format("{} is not under the base folder {}", path.native(), base));
  return name;
}

std::string old_output(const std::string& path, std::initializer_list<std::string_view> starts) {
  std::error_code ignored;
  auto old = std::filesystem::is_regular_file(path, ignored)
                 ? detail::read_file(path, detail::max_blob_bytes)
                 : std::nullopt;
  if (!old || old->bytes.empty()) return {};
  if (std::ranges::none_of(starts, [&](auto start) { return old->bytes.starts_with(start); }))
    throw ArgumentError(path +
                        " was not written by this command: choose another name, or delete it");
  return std::move(old->bytes);
}

void write_depfile(const std::string& path, const std::string& target,
                   const std::vector<std::filesystem::path>& files) {
  std::string text = make_word(target) + ':';
  old_output(path, {text});
  for (const auto& file : files) text += " \\\n  " + make_word(file.native());
  write_file(path, text + '\n');
}

}  // namespace cukiln::cli
