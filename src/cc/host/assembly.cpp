#include "cc/host/assembly.hpp"

#include <cukiln/error.hpp>

#include "model/call.hpp"
#include "support/text.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view self_symbol = "_ZN8__cukiln6__selfI";
constexpr std::string_view size_mark = "/* __cukiln_size ";

struct Directive {
  explicit Directive(std::string_view line) {
    line = trim(line);
    if (!line.starts_with('.')) return;
    word = line.substr(0, line.find_first_of(" \t"));
    operands = split(line.substr(word.size()), ',');
    for (std::string_view& operand : operands) operand = trim(operand);
  }
  std::string_view operator[](std::size_t at) const {
    return at < operands.size() ? operands[at] : "";
  }

  std::string_view word;
  std::vector<std::string_view> operands;
};

std::string spelled_out(std::string_view symbol, const HostHalf& host) {
  const auto text = symbol.starts_with("_Z") ? demangle(std::string(symbol)) : std::string(symbol);
  return host.plain_name(text.value_or(""));
}

std::string_view without_tail(std::string_view text) {
  return text.substr(0, text.size() - bracketed_tail(text).size() - 2);
}

/// `self` is the symbol that tells the types of its parameters.
std::string kernel_address(std::string_view symbol, std::string_view self, const HostHalf& host) {
  std::string name = spelled_out(symbol, host);
  const std::string types = spelled_out(self, host);
  if (name.empty() || types.empty()) {
    throw CompileError(
        fmt::format("the kernel {} has a template argument that cannot be named outside its "
                    "function: declare that at namespace scope",
                    symbol));
  }
  if (name.ends_with(')')) name = without_tail(name);
  // An instance's symbol starts with its result.
  if (name.ends_with('>')) name.erase(0, trim(without_tail(name)).rfind(' ') + 1);
  const std::string_view qualified = name.ends_with('>') ? without_tail(name) : name;
  if (!host.is_overloaded(trim(qualified.substr(qualified.rfind(':') + 1)))) return "&::" + name;
  const std::string_view signature = trim(bracketed_tail(without_tail(types)));
  return fmt::format("static_cast<void (*)({})>(&::{})", bracketed_tail(signature), name);
}

/// Nothing unless it stands for a variable of the device.
std::optional<HostSymbol> variable_of(std::string_view symbol, const HostHalf& host) {
  if (symbol.starts_with("_ZT") || symbol.starts_with("_ZZ") || symbol.starts_with("_ZG"))
    return {};
  const std::string whole = spelled_out(symbol, host);
  const std::string name = replace_all(whole, managed_prefix, "");
  const auto found =
      host.variables().find(std::string(name.ends_with('>') ? without_tail(name) : name));
  if (found == host.variables().end() ||
      (found->second == HostHalf::Space::managed) == (name == whole))
    return {};
  return HostSymbol{std::string(symbol), "&::" + name, found->second};
}

std::string with_own_symbols(std::string_view text, const std::set<std::string, std::less<>>& own) {
  std::string result;
  for (const std::string_view line : split(text, '\n')) {
    const Directive said(line);
    if (is_among(said.word, ".globl .global .weak .hidden") && own.contains(said[0])) continue;
    if (said.word == ".section" && said.operands.size() > 4 && said.operands.back() == "comdat" &&
        own.contains(said[said.operands.size() - 2])) {
      std::vector<std::string_view> kept(said.operands.begin(), said.operands.end() - 2);
      const std::string flags = replace_all(kept[1], "G", "");
      kept[1] = flags;
      result += fmt::format("\t.section {}\n", join(kept, ","));
    } else if (said.word == ".type" && own.contains(said[0])) {
      result += replace_all(line, "gnu_unique_object", "object") + '\n';
    } else {
      result.append(line) += '\n';
    }
  }
  return result;
}

}  // namespace

HostAssembly finish_assembly(std::string_view text, const HostHalf& host, const Sharing& sharing) {
  HostAssembly made;
  std::set<std::string, std::less<>> own;
  Edits edits(text);
  std::string ending;
  // The function that the line is in, and what is known of it so far.
  std::string_view function;
  std::string_view self;
  std::vector<std::uint64_t> sizes;
  const auto add = [&](HostSymbol one, bool is_shared) {
    if (!is_shared) own.insert(one.symbol);
    if (is_shared && !sharing.across_libraries && !host.has_own_visibility(one.expression))
      ending += fmt::format("\t.hidden {}\n", one.symbol);
    if (one.space != HostHalf::Space::unregistered) made.symbols.push_back(std::move(one));
  };
  for (const std::string_view line : split(text, '\n')) {
    const Directive said(line);
    if (said.word == ".type" && said[1].ends_with("function") && function.empty()) {
      function = said[0];
    } else if (said.word == ".size" && said[0] == function) {
      if (!self.empty()) {
        const std::string address = kernel_address(function, self, host);
        add({std::string(function), address, {}, sizes},
            sharing.instances || !contains(address.substr(address.find("&::")), "<"));
      }
      function = self = {};
      sizes.clear();
    } else if (!said.word.empty() && is_among(said.word, ".size .comm .lcomm .largecomm")) {
      std::optional<HostSymbol> one = variable_of(said[0], host);
      const auto is_it = [&](const HostSymbol& other) { return other.symbol == said[0]; };
      if (!one || std::ranges::any_of(made.symbols, is_it)) continue;
      if (one->space != HostHalf::Space::managed) one->sizes = {leading_number(said[1])};
      add(*one, sharing.variables && one->space != HostHalf::Space::unregistered);
    } else if (said.word.empty() && !function.empty() && !function.starts_with(self_symbol)) {
      if (trim(line).starts_with(size_mark))
        sizes.push_back(leading_number(trim(line).substr(size_mark.size())));
      made.inspects_kernels |= contains(line, "cudaOccupancy");
      if (!contains(line, self_symbol)) continue;
      self = line.substr(line.find(self_symbol));
      self = {self.begin(), std::ranges::find_if_not(self, is_name_char)};
      edits.replace(self, std::string(function));
    }
  }
  made.text = with_own_symbols(edits.apply(), own) + ending;
  return made;
}

}  // namespace cukiln::detail
