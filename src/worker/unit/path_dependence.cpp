#include "worker/unit/path_dependence.hpp"

#include "support/text.hpp"

#include <algorithm>

namespace cukiln::detail {
namespace {

/// The compiler knows each file by an absolute path, which starts with one slash alone.
bool may_hold_path(std::string_view literal) {
  for (auto at = literal.find("\"/"); at != std::string_view::npos;
       at = literal.find("\"/", at + 1)) {
    if (!contains("/\"", literal.substr(at + 2, 1))) return true;
  }
  return false;
}

/// Whether the user's code can get at the path of one of its files, other than to print it when an
/// assertion fails. That shows in the image.
bool can_fold_path(const Preprocessed& text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const Token& token = text[at];
    if (token == "__assertfail") at = text.after(at + 1) - 1;
    // As a default argument these give the caller's path, so a library's use of one counts too.
    if (token.kind == Token::Kind::name && token.text.size() > 13 &&
        is_among(token.text, "__builtin_FILE __builtin_source_location source_location") &&
        text.is_for_nvcc(at))
      return true;
    if (token.kind != Token::Kind::literal || !may_hold_path(token.text)) continue;
    // A library may know its own path.
    if (text.origin_of(at) == Origin::user || token != text.line_of(at).file->quoted) return true;
  }
  return false;
}

}  // namespace

bool is_path_dependent(Unit& unit, const NvrtcOutput& output) {
  const Job& job = unit.job();
  std::vector<std::string_view> texts(job.settings.flags.begin(), job.settings.flags.end());
  texts.insert(texts.end(), job.instances().begin(), job.instances().end());
  texts.push_back(job.expression());
  const auto names_file = [](std::string_view text) {
    return contains(text, "FILE") || contains(text, "source_location");
  };
  if (contains(output.ptx, "\t.file\t") || can_fold_path(unit.outline().text()) ||
      std::ranges::any_of(job.instances(), names_file) || names_file(job.expression()))
    return true;

  std::ranges::copy(unit.user_texts(), std::back_inserter(texts));
  texts.insert(texts.end(), {output.ptx, output.cubin});
  return std::ranges::any_of(job.roots(), [&](const std::string& root) {
    const std::string path = root.empty() ? "/" : root;
    const std::vector<unsigned char> codes(path.begin(), path.end());  // as PTX writes a string
    const auto has_path = [&](std::string_view text) { return contains(text, path); };
    return std::ranges::any_of(texts, has_path) || contains(output.ptx, join(codes, ", "));
  });
}

}  // namespace cukiln::detail
