// What the preprocessor of NVRTC or g++ has made of a source: its tokens, and the place that each
// came from.
#pragma once

#include "model/origin.hpp"
#include "worker/source/edits.hpp"

#include <cstdint>
#include <functional>
#include <map>

namespace cukiln::detail {

/// The index of no token, and of no declaration.
constexpr std::size_t none = static_cast<std::size_t>(-1);
/// A file of this name is not part of the program. Each of its lines is an expression to expand.
constexpr std::string_view expression_file = "__cukiln_expression";
constexpr std::string_view built_in_file = "__nv_nvrtc_builtin_header.h";

class Preprocessed {
public:
  struct File {
    std::string path;
    /// As a #line directive spells it, and with g++'s flag if it is a system header.
    std::string quoted;
    Origin origin;
  };
  struct Line {
    /// Its first token.
    std::size_t begin;
    const File* file;
    std::size_t number;
  };
  /// A #pragma or a _Pragma. Neither is among the tokens.
  struct Pragma {
    /// The token that follows it.
    std::size_t before;
    std::string words;
  };
  using OriginOf = std::function<Origin(std::string_view path)>;
  enum class Extent { whole, without_toolkit };

  /// Takes any bytes, in linear time. NVRTC's built-in header is left out, and so are the stand-ins
  /// where the toolkit is. `__device__` and its like get their usual spelling back.
  Preprocessed(std::string_view output, const OriginOf& origin_of, Extent extent = Extent::whole);
  Preprocessed(const Preprocessed&) = delete;
  Preprocessed& operator=(const Preprocessed&) = delete;

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  [[nodiscard]] TokenRun run() const { return TokenRun(tokens_); }
  [[nodiscard]] TokenRun run(std::size_t begin, std::size_t end) const {
    return run().upto(end).from(begin);
  }
  /// An empty token lies on either side of the text.
  const Token& operator[](std::size_t at) const { return run()[at]; }
  [[nodiscard]] bool is_name(std::size_t at) const { return run().is_name(at); }
  /// Whether the tokens from `at` on spell an operator such as "->", with nothing between them.
  [[nodiscard]] bool spells(std::size_t at, std::string_view marks) const;

  /// The token after `at`, and after the bracket that it opens.
  [[nodiscard]] std::size_t after(std::size_t at) const {
    return at < size() ? closers_[at] + 1 : at + 1;
  }
  /// False if some bracket has no partner. Such a text does not compile.
  [[nodiscard]] bool is_paired() const { return is_paired_; }

  /// Whether its lines are marked as g++ marks them.
  [[nodiscard]] bool is_from_host() const { return is_from_host_; }

  [[nodiscard]] const Line& line_of(std::size_t at) const;
  [[nodiscard]] Origin origin_of(std::size_t at) const { return line_of(at).file->origin; }
  /// Whether it is in a file that was written for nvcc, and not for NVRTC.
  [[nodiscard]] bool is_for_nvcc(std::size_t at) const {
    return origin_of(at) == Origin::user || origin_of(at) == Origin::installed;
  }
  /// As "FILE(LINE)".
  [[nodiscard]] std::string place_of(std::size_t at) const;
  [[nodiscard]] const std::map<std::string, File, std::less<>>& files() const { return files_; }
  /// Those that have tokens.
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  [[nodiscard]] const std::vector<Pragma>& pragmas() const { return pragmas_; }
  /// By the token from which it is in force, the limit of `#pragma pack`; 0 for none.
  [[nodiscard]] std::map<std::size_t, std::size_t> packings() const;
  /// By their line in expression_file.
  [[nodiscard]] const std::map<std::size_t, std::string>& expressions() const {
    return expressions_;
  }
  /// The lines of NVRTC's built-in header, where the extent is whole.
  [[nodiscard]] const std::string& built_in() const { return built_in_; }
  /// The file that the last of the user's files had begun to include when the text ended.
  [[nodiscard]] const File* open_library() const { return open_library_; }

private:
  const File& file_named(std::string_view quoted, const OriginOf& origin_of);
  void add_line(std::string_view line, const File& file, std::size_t number);
  void pair_brackets();

  std::string text_;
  std::string built_in_;
  std::map<std::string, File, std::less<>> files_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> closers_;
  std::vector<Line> lines_;
  std::vector<Pragma> pragmas_;
  std::map<std::size_t, std::string> expressions_;
  const File* open_library_ = nullptr;
  bool is_paired_ = true;
  bool is_from_host_ = false;
};

}  // namespace cukiln::detail
