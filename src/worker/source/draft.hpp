// Changes to a preprocessed text, and the source that comes of them.
#pragma once

#include "worker/source/preprocessed.hpp"

#include <optional>

namespace cukiln::detail {

/// A source with no macros, whose #line directives give each token the place that it came from.
struct Rendering {
  struct Line {
    const Preprocessed::Line* from;
    /// In `text`.
    std::size_t offset;
  };

  std::string text;
  std::vector<Line> lines;
  /// Where each token that is there starts in `text`, with what was put before it, and its index.
  std::vector<std::pair<std::size_t, std::size_t>> tokens;
  /// The reasons that Draft::refuse was given, by token.
  std::map<std::size_t, std::string> refusals;

  [[nodiscard]] std::string_view text_of(const Line& line) const;
  /// The token at that column of a line.
  [[nodiscard]] std::size_t token_at(const Line& line, std::size_t column) const;
};

/// Tokens are given by their index.
class Draft {
public:
  explicit Draft(const Preprocessed& text) : text_(&text), dropped_(text.size()) {}

  /// With all changes that were made to them so far.
  void drop(std::size_t begin, std::size_t end);
  void drop(std::size_t at) { drop(at, at + 1); }
  /// Removes the tokens, and gives their spelling.
  std::string take(std::size_t begin, std::size_t end);
  /// Each puts text at a token, even at one that was dropped.
  void replace(std::size_t at, std::string text) { changes_[at].spelling = std::move(text); }
  void insert_before(std::size_t at, std::string_view text) { changes_[at].before += text; }
  void insert_after(std::size_t at, std::string_view text) { changes_[at].after.insert(0, text); }
  /// The source is an error, unless that token is dropped later.
  void refuse(std::size_t at, std::string reason) { changes_[at].refusal = std::move(reason); }

  [[nodiscard]] bool is_changed() const { return has_dropped_ || !changes_.empty(); }
  [[nodiscard]] bool is_dropped(std::size_t at) const { return dropped_[at]; }
  [[nodiscard]] Rendering render() const;

private:
  struct Change {
    std::string before;
    std::optional<std::string> spelling;
    std::string after;
    std::string refusal;
  };

  const Preprocessed* text_;
  std::vector<bool> dropped_;
  bool has_dropped_ = false;
  std::map<std::size_t, Change> changes_;
};

}  // namespace cukiln::detail
