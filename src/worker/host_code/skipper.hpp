// Leaves out of a preprocessed text all that device code cannot reach, and then what the compiler's
// errors show to be host code.
#pragma once

#include "model/diagnostics.hpp"
#include "worker/host_code/reach.hpp"
#include "worker/source/draft.hpp"

namespace cukiln::detail {

/// What a source needs before it, once a Skipper has changed it.
std::string_view skipper_preamble();

/// One of the compiler's messages, and the token that it is about.
struct PlacedEntry {
  LogEntry entry;
  /// Of a message from within a template, the token that led there. `none` if it has no place.
  std::size_t token = none;
  /// The token within the template, or else the same.
  std::size_t inner = none;
};

class Skipper {
public:
  Skipper(const Outline& outline, Purpose purpose);

  void apply(Draft& draft) const;
  /// Returns whether the errors show more to leave out.
  bool mend(const std::vector<PlacedEntry>& errors);

  [[nodiscard]] Fate fate_of(const Declaration& one) const {
    return reach_.fates[outline_.index_of(one)];
  }
  /// Whether that token is left out, as host code or with it.
  [[nodiscard]] bool is_skipped(std::size_t token) const;
  /// Whether a warning there is about code that is not for the device.
  [[nodiscard]] bool is_noise(std::size_t token) const;
  /// The lines to put before an error at that token: why the name there is hidden, if it is.
  [[nodiscard]] std::string cause_of(std::size_t token) const;
  /// Why a function of this name has no body here; empty if none has lost it.
  [[nodiscard]] std::string why_bodiless(std::string_view name) const;

private:
  void hide(const Declaration& one, Draft& draft) const;
  void take_body(const Declaration& one, Draft& draft) const;
  [[nodiscard]] std::string why_hidden(std::size_t token) const;
  void drop_members(const Declaration& record);
  void hide_namesakes(const Declaration& one, const std::string& cause);
  [[nodiscard]] std::vector<std::size_t> names_of(const Declaration& one) const;

  const Outline& outline_;
  const Preprocessed& text_;
  const ProgramNames names_;
  const Purpose purpose_;
  std::vector<Fate> at_least_;
  /// By declaration, the error that raised its entry in `at_least_`.
  std::map<std::size_t, std::string> causes_;
  Reach reach_;
};

}  // namespace cukiln::detail
