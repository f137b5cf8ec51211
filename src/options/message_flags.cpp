#include "options/message_flags.hpp"

#include "support/text.hpp"

namespace cukiln::detail {
namespace {

struct MessageKind {
  /// The front end's.
  std::string_view names;
  /// Of those that NVRTC can give.
  std::string_view numbers{};
};

/// Null unless it is one of nvcc's kinds.
const MessageKind* message_kind(std::string_view kind) {
  static const std::map<std::string_view, MessageKind> kinds{
      {"cross-execution-space-call", {"h_hd_illegal_call,h_hd_illegal_call_generic"}},
      {"default-stream-launch", {"default_stream_launch"}},
      {"deprecated-declarations",
       {"deprecated_entity,deprecated_entity_with_custom_message", "1215,1444"}},
      {"ext-lambda-captures-this", {"this_addr_capture_ext_lambda"}},
      {"missing-launch-bounds", {"missing_launch_bounds", "20238"}},
      {"reorder", {"out_of_order_ctor_init", "1719"}}};
  const auto found = kinds.find(kind);
  return found == kinds.end() ? nullptr : &found->second;
}

void set_severity(std::string_view name, std::string_view messages, Settings& settings) {
  if (const MessageKind* kind = message_kind(messages)) messages = kind->names;
  for (const std::string& message : tool_words(messages))
    settings.flags.push_back(fmt::format("{}={}", name, message));
}

void make_errors(std::string_view list, Settings& settings, std::vector<std::string>& warnings) {
  std::vector<std::string> kinds = tool_words(list);
  if (kinds.empty()) kinds.emplace_back();
  for (const std::string& kind : kinds) {
    if (kind == "all-warnings") {
      settings.warnings_are_errors = true;
    } else if (const MessageKind* known = message_kind(kind)) {
      set_severity(known->numbers.empty() ? "--diag-error" : "--diag-warn", kind, settings);
      for (const std::string& number : tool_words(known->numbers))
        settings.refused_warnings.push_back(number);
    } else {
      warnings.push_back(without_effect(trim("-Werror " + kind),
                                        "it takes one of nvcc's kinds, such as all-warnings"));
    }
  }
}

void add_front_end_flags(std::string_view list, Settings& settings) {
  std::string severity;
  for (const std::string& word : tool_words(replace_all(without_quotes(list), "=", " "))) {
    if (word == "--diag_suppress" || word == "--diag_warning" || word == "--diag_warn" ||
        word == "--diag_error") {
      severity = replace_all(replace_all(word, "_", "-"), "warning", "warn");
    } else if (word == "--promote_warnings") {
      settings.warnings_are_errors = true;
    } else if (!word.starts_with('-') && !severity.empty()) {
      set_severity(severity, word, settings);
    } else if (word != "--display_error_number") {
      refuse_flag("-Xcudafe " + word, "NVRTC lacks it");
    }
  }
}

}  // namespace

bool add_message_flag(const Flag& flag, Settings& settings, std::vector<std::string>& warnings) {
  const auto& [name, value] = flag;
  if (name == "--Werror") {
    make_errors(value, settings, warnings);
  } else if (name == "--cudafe-options") {
    add_front_end_flags(value, settings);
  } else if (name == "--diag-error" || name == "--diag-suppress" || name == "--diag-warn") {
    set_severity(name, value, settings);
  } else {
    return false;
  }
  return true;
}

}  // namespace cukiln::detail
