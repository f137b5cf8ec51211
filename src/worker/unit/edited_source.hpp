#pragma once

#include "worker/host_code/skipper.hpp"
#include "worker/instance/caller.hpp"
#include "worker/respell/respell.hpp"

#include <memory>

namespace cukiln::detail {

/// What is to be done to a preprocessed text.
struct Editing {
  /// The standard that it is compiled as; 0 if it is read as plain NVRTC does.
  int standard = 0;
  bool keeps_statics = false;
  std::string own_tag{};
  /// Set if what device code cannot reach is left out.
  std::optional<Purpose> purpose{};
  const Caller* caller = nullptr;
  /// Whether one of the user's files has this text in it, before it is preprocessed.
  std::function<bool(std::string_view)> is_written{};
};

/// Whether a text that needs no skipping would be changed.
bool needs_editing(const Outline& outline, const Editing& editing);

/// A program that is compiled from its preprocessed text.
class EditedSource {
public:
  /// Gives a line of a file as the user wrote it; empty if it is not known.
  using LineOf = std::function<std::string_view(const std::string& path, std::size_t line)>;

  /// `log` is the preprocessor's.
  EditedSource(std::unique_ptr<Outline> outline, std::string log, Editing editing);

  [[nodiscard]] const Outline& outline() const { return *outline_; }
  /// Null unless code is left out.
  [[nodiscard]] const Skipper* skipper() const { return skipper_ ? &*skipper_ : nullptr; }
  /// Makes it anew if the editing or the corrections have changed.
  const Rendering& rendering();
  /// By path, what is left of each of the user's files, with its lines where they were.
  [[nodiscard]] std::map<std::string, std::string> users_texts();
  /// What the compiler gets before that.
  [[nodiscard]] std::string preamble() const;
  /// The errors for what cannot be respelled, as a log of the compiler's.
  [[nodiscard]] std::string refusals();

  /// Takes the log of a compile, and gives it as the user should see it.
  std::string take_log(std::string log, const LineOf& line_of);
  /// Each returns whether that log shows something to change.
  bool correct();
  bool mend();

private:
  void place(PlacedEntry& placed) const;
  [[nodiscard]] std::string quoted(const PlacedEntry& placed, const LineOf& line_of) const;

  const std::unique_ptr<Outline> outline_;
  const std::string preprocessor_log_;
  const Editing editing_;
  std::optional<Skipper> skipper_;
  Corrections corrections_;
  std::optional<Rendering> rendering_;
  std::multimap<std::pair<std::string_view, std::size_t>, const Rendering::Line*> lines_;
  std::string log_;
  /// They are views into `log_`.
  std::vector<PlacedEntry> errors_;
};

}  // namespace cukiln::detail
