// The parser and all that works on its outline, run on one text with no compiler.
#pragma once

#include "worker/host_code/remedy.hpp"
#include "worker/host_code/skipper.hpp"
#include "worker/respell/lambdas.hpp"
#include "worker/respell/respell.hpp"

namespace test {

struct Skipped {
  explicit Skipped(std::string_view text, std::vector<std::string> roots = {})
      : outline(text, [](std::string_view) { return cukiln::detail::Origin::user; }) {
    using namespace cukiln::detail;
    Draft draft(outline.text());
    Skipper(outline, {.expressions = std::move(roots)}).apply(draft);
    output = draft.render().text;
  }

  /// What must hold for any bytes. Empty if it does.
  [[nodiscard]] std::string_view broken_property() const {
    using namespace cukiln::detail;
    std::size_t begin = 0;
    for (const Declaration& one : outline.all()) {
      const std::size_t end = one.parent == none ? outline.text().size() : outline[one.parent].end;
      if (one.begin < begin || one.begin >= one.end || one.end > end)
        return "a declaration is out of order";
      if (one.body != none && (one.body < one.begin || one.body >= one.end))
        return "a body lies outside its declaration";
      begin = one.begin + 1;
    }
    if (!is_plain()) return {};
    const std::string whole = Draft(outline.text()).render().text;
    const Preprocessed again(whole, [](std::string_view) { return Origin::user; });
    for (std::size_t at = 0; at <= outline.text().size(); ++at) {
      if (again[at].text != outline.text()[at].text) return "an empty draft changed a token";
    }
    return {};
  }

  /// Makes every kind of edit, and takes each token for the place of an error.
  void exercise() const {
    using namespace cukiln::detail;
    constexpr std::size_t most_errors = 64;
    Draft draft(outline.text());
    respell_classes(outline, {}, draft);
    respell_designators(outline, draft);
    respell_expressions(outline, {}, draft);
    keep_statics(outline, draft);
    lift_lambdas(outline, draft);
    Skipper skipper(outline, {});
    for (std::size_t at = 0; at < std::min(outline.text().size(), most_errors); ++at)
      skipper.mend({{{}, at, at}});
    skipper.apply(draft);
    (void)draft.render();
  }

  cukiln::detail::Outline outline;
  std::string output;

private:
  /// It has nothing that a preprocessor would not leave.
  [[nodiscard]] bool is_plain() const {
    for (std::size_t at = 0; at < outline.text().size(); ++at) {
      const std::string_view token = outline.text()[at].text;
      if (token.find_first_of("#\\\"'/") != std::string_view::npos || token == "_Pragma")
        return false;
    }
    return true;
  }
};

}  // namespace test
