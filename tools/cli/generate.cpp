#include "generate.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace cukiln::cli {

using detail::replace_all;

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

std::string depfile_text(const std::string& target,
                         const std::vector<std::filesystem::path>& files) {
  const auto escaped = [](const std::string& path) {
    return replace_all(replace_all(replace_all(path, "$", "$$"), " ", "\\ "), "#", "\\#");
  };
  std::string text = escaped(target) + ':';
  for (const auto& file : files) text += " \\\n  " + escaped(file);
  return text + '\n';
}

void refuse_overwriting(const std::string& output,
                        const std::vector<std::filesystem::path>& sources) {
  for (const auto& source : sources) {
    std::error_code ignored;
    if (std::filesystem::equivalent(output, source, ignored))
      throw ArgumentError(output + " is one of the sources: choose another output");
  }
}

}  // namespace cukiln::cli
