#include "oracle/oracle.hpp"

#include "harness/toolkit_nvcc.hpp"
#include "image/ptx.hpp"
#include "model/diagnostics.hpp"
#include "support/text.hpp"

#include <fnmatch.h>
#include <regex.h>

#include <algorithm>
#include <future>
#include <map>

namespace test {
namespace {

using namespace cukiln::detail;

constexpr const char* helpers = R"(
template <class T> struct Kind { static constexpr int id = 100 + sizeof(T); };
template <class T> struct Kind<const T> : Kind<T> {};
#define KIND(T, n) template <> struct Kind<T> { static constexpr int id = n; };
KIND(bool, 1) KIND(char, 2) KIND(signed char, 3) KIND(unsigned char, 4) KIND(short, 5)
KIND(unsigned short, 6) KIND(int, 7) KIND(unsigned, 8) KIND(long, 9) KIND(unsigned long, 10)
KIND(long long, 11) KIND(unsigned long long, 12) KIND(float, 13) KIND(double, 14)
KIND(long double, 15) KIND(wchar_t, 16) KIND(char16_t, 17) KIND(char32_t, 18)
struct Answer { long long kind; unsigned long long bits; };
#define BITS(T) __host__ __device__ constexpr unsigned long long bits_of(T x) { return __builtin_bit_cast(unsigned long long, double(x)); }
BITS(float) BITS(double)
template <class T> __host__ __device__ constexpr unsigned long long bits_of(T x) { return x; }
__host__ __device__ constexpr unsigned long long bits_of(const char* text) { return *text ? *text + 31 * bits_of(text + 1) : 0; }
template <class T> __host__ __device__ constexpr Answer answer(T x) { return {Kind<T>::id, bits_of(x)}; }
template <class T> __device__ void keep(void** p, T x) { *(T*)p[8] = x, *(int*)p[9] = Kind<T>::id; }
)";

struct Said {
  std::string ptx{};
  std::string log{};
};

/// By a row's index.
struct Answers {
  std::map<std::size_t, std::string> values;
  std::map<std::size_t, std::string> messages;
};

/// Each row is in a file of its own name, so that messages tell whose they are.
std::string source_of(const std::string& preamble, const std::vector<Row>& rows,
                      const std::set<std::size_t>& asked) {
  std::string text = preamble + helpers;
  for (const std::size_t i : asked) {
    const Row& row = rows[i];
    text += fmt::format("#line 1 \"row_{0}_\"\nnamespace n{0} {{\n{1}\n", i, row.declarations);
    text += row.constant.empty()
                ? fmt::format("extern \"C\" __global__ void r{}(void** p) {{ {} }} }}\n", i,
                              row.statements)
                : fmt::format(
                      "constexpr Answer a = answer({}); extern \"C\" {{ __device__ Answer r{} = a; "
                      "}} }}\n",
                      row.constant, i);
  }
  return text;
}

/// A variable's bytes, or a kernel's instructions and numbers in no order.
std::string essence(const PtxItem& item) {
  if (item.kind == PtxItem::Kind::variable)
    return std::string(item.text.substr(std::min(item.text.find('='), item.text.size())));
  std::multiset<std::string> words;
  for (std::string_view line : split(item.text, '\n')) {
    line = trim(line);
    if (line.empty() || line[0] < 'a' || line[0] > 'z' || line.starts_with("bra")) continue;
    const std::string_view last = line.substr(line.find_last_of(" \t") + 1);
    const std::string_view opcode = line.substr(0, line.find_first_of(" \t"));
    // The two move values and addresses in their own ways.
    if (is_digit(last[0]) && (opcode.starts_with("mov.u") || opcode.starts_with("st")))
      words.emplace(last);
    if (!opcode.starts_with("mov") && !opcode.starts_with("cvta") &&
        (contains(opcode, ".f") || opcode.starts_with("call")))
      words.emplace(opcode);
  }
  return join(words, " ");
}

/// Leaves out the rows that do not compile, until the rest do.
Answers ask(const std::string& preamble, const std::vector<Row>& rows, std::set<std::size_t> asked,
            const std::function<Said(const std::string&)>& compile) {
  Answers answers;
  while (!asked.empty()) {
    const Said said = compile(source_of(preamble, rows, asked));
    const std::size_t before = asked.size();
    for (const LogEntry& entry : parse_log(said.log)) {
      const auto at = entry.lines.rfind("row_");
      const bool fails = entry.diagnostic.severity == cukiln::Severity::error;
      if (at == std::string_view::npos &&
          (asked.size() > 1 || (!fails && !contains(entry.lines, "nvcc"))))
        continue;
      const std::size_t row = at == std::string_view::npos
                                  ? *asked.begin()
                                  : leading_number(entry.lines.substr(at + 4));
      // Such a remark is no word on a difference.
      if (!fails && contains(entry.diagnostic.text, "bit field")) continue;
      answers.messages.emplace(row, entry.diagnostic.text);
      if (fails) asked.erase(row);
      if (asked.empty()) return answers;
    }
    if (!said.ptx.empty()) {
      const Ptx ptx(said.ptx);
      for (const PtxItem& item : ptx.items()) {
        if (item.name[0] == 'r')
          answers.values[leading_number(item.name.substr(1))] = essence(item);
      }
      break;
    }
    if (asked.size() != before) continue;
    // The error does not say whose it is.
    if (asked.size() == 1) return answers.messages.emplace(*asked.begin(), said.log), answers;
    const auto middle = std::next(asked.begin(), std::ssize(asked) / 2);
    for (const auto& half : {std::set(asked.begin(), middle), std::set(middle, asked.end())}) {
      Answers part = ask(preamble, rows, half, compile);
      answers.values.merge(part.values);
      answers.messages.merge(part.messages);
    }
    break;
  }
  return answers;
}

}  // namespace

std::set<std::string> matches(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  REQUIRE(::regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NEWLINE) == 0);
  std::set<std::string> found;
  for (const std::string_view view : split(text, '\n')) {
    const std::string line(view);
    std::array<regmatch_t, 2> at{};
    for (const char* rest = line.c_str(); ::regexec(&compiled, rest, 2, at.data(), 0) == 0;
         rest += at[0].rm_eo)
      found.emplace(rest + at[1].rm_so, rest + at[1].rm_eo);
  }
  ::regfree(&compiled);
  return found;
}

std::vector<Diagnosed> diagnosed_list() {
  std::vector<Diagnosed> list;
  std::string entry;
  const std::string text = read(SOURCE_DIR "/tests/oracle/diagnosed");
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line[0] == '#') continue;
    if (line[0] == ' ') {
      list.push_back({std::string(trim(line)), entry});
    } else {
      entry = line;
      list.push_back({"", entry});
    }
  }
  return list;
}

Oracle::Oracle() : command(toolkit_nvcc()) {
  if (!command.empty()) return;
  std::puts("skipped: the toolkit has no nvcc to compare with");
  std::exit(77);
}

std::string Oracle::nvcc(const std::string& source, const std::string& words) const {
  write("asked.cu", source);
  const Run result = run(*this, command + " -arch=compute_90 -std=c++17 asked.cu " + words);
  REQUIRE_MESSAGE(result.status == 0, result.err);
  return result.out;
}

std::size_t Oracle::compare(const std::string& preamble, const std::vector<Row>& rows, int standard,
                            Batch batch) {
  std::set<std::size_t> asked;
  for (std::size_t i = 0; i < rows.size(); ++i) asked.insert(i);
  const Answers expected = ask(preamble, rows, asked, [&](const std::string& source) {
    write("rows.cu", source);
    const Run result =
        run(*this,
            command + fmt::format(" -ptx -arch=compute_90 -std=c++{} -w --expt-relaxed-constexpr "
                                  "-Xcudafe --error_limit=9999 rows.cu",
                                  standard));
    return Said{result.status == 0 ? read(root() / "rows.ptx") : "", result.err};
  });
  std::erase_if(asked, [&](std::size_t i) { return !expected.values.contains(i); });

  const auto compile = [&](const std::string& source) {
    try {
      const auto made = loader.compile(
          cukiln::Source{.text = source},
          {.arch = "compute_90", .standard = standard, .flags = {"--expt-relaxed-constexpr"}});
      return Said{made.image, made.log};
    } catch (const cukiln::CompileError& error) {
      return Said{"", error.log()};
    }
  };
  Answers got;
  if (batch == Batch::together) got = ask(preamble, rows, asked, compile);
  for (const std::size_t i : batch == Batch::apart ? asked : std::set<std::size_t>()) {
    Answers one = ask(preamble, rows, {i}, compile);
    got.values.merge(one.values);
    got.messages.merge(one.messages);
  }

  for (const std::size_t i : asked) {
    const std::string name = fmt::format("{} in C++{}", rows[i].name, standard);
    if (got.values.contains(i) && got.values[i] == expected.values.at(i)) continue;
    if (got.messages.contains(i)) {
      diagnosed(name, got.messages[i]);
    } else {
      FAIL_CHECK(name << " differs in silence: " << got.values[i] << ", and under nvcc "
                      << expected.values.at(i));
    }
  }
  return asked.size();
}

void Oracle::diagnosed(const std::string& row, const std::string& message) {
  static const std::vector<Diagnosed> list = diagnosed_list();
  const auto found = std::ranges::find_if(list, [&](const Diagnosed& one) {
    return ::fnmatch((one.pattern + " in C++*").c_str(), row.c_str(), FNM_EXTMATCH) == 0;
  });
  if (found == list.end()) {
    FAIL_CHECK(row << " is not in tests/oracle/diagnosed: " << message);
  } else {
    needed_.insert(found->pattern);
  }
}

void Oracle::check_all_needed(std::string_view kind) const {
  for (const Diagnosed& one : diagnosed_list()) {
    if (one.pattern.starts_with(kind) && !needed_.contains(one.pattern))
      MESSAGE("with these compilers, no row needs " << one.pattern);
  }
}

}  // namespace test
