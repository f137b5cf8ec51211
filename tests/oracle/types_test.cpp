#include "oracle/oracle.hpp"
#include "support/text.hpp"

#include <random>

namespace {

using namespace test;

TEST_CASE_FIXTURE(Oracle, "standard typedefs name nvcc's types") {
  const std::string headers =
      "#include <cmath>\n#include <cstddef>\n#include <cstdint>\n#include <cstdio>\n#include "
      "<cstdlib>\n#include <ctime>\n";
  const std::string text = preprocessed(headers);
  const auto row = [](const std::string& type) {
    return Row{"typedef " + type, fmt::format("Kind<{0}>::id * 1000 + alignof({0})", type)};
  };
  std::vector<Row> rows;
  for (const std::string& name : matches(text, "using ::([a-z0-9_]+_t);")) {
    for (const char* scope : {"::", "std::"}) rows.push_back(row(scope + name));
  }
  for (const std::string& name : matches(text, "^typedef [a-z0-9_ ]+ ([a-z][a-z0-9_]*);")) {
    // A va_list never leaves the function that has it.
    if (!name.starts_with("cuda") && name != "va_list") rows.push_back(row(name));
  }
  CHECK(compare(headers, rows) > 100);

  rows.clear();
  for (const std::string& name : matches(text, "using ::(u?int[a-z0-9_]+_t);"))
    rows.push_back(row("cuda::std::" + name));
  CHECK(compare("#include <cuda/std/cstdint>\n", rows) == 28);
  check_all_needed("typedef");
}

TEST_CASE_FIXTURE(Oracle, "numeric limits and constants have nvcc's values") {
  const std::string headers = "#include <limits>\n#include <numbers>\n";
  const std::string text = preprocessed("#include <limits>\n");
  std::vector<Row> rows;
  for (const std::string& type : matches(text, "struct numeric_limits<([a-z][a-z0-9_ ]+)>")) {
    for (const std::string_view member :
         cukiln::detail::split("digits digits10 max_digits10 min_exponent min_exponent10 "
                               "max_exponent max_exponent10 radix is_specialized is_signed "
                               "is_integer is_exact is_iec559 is_bounded is_modulo traps "
                               "has_infinity has_quiet_NaN min() max() lowest() epsilon() "
                               "round_error() denorm_min() infinity()",
                               ' ')) {
      const std::string limit = fmt::format("std::numeric_limits<{}>::{}", type, member);
      rows.push_back({"limit " + limit, limit});
    }
  }
  for (const std::string& name :
       matches(nvcc("#include <numbers>\n", "-E -std=c++20"), "constexpr _Tp ([a-z0-9_]+_v)")) {
    // The last shows the digits that a double lacks.
    for (const char* form :
         {"{0}<float>", "{0}<double>", "double({0}<long double> - {0}<double>)"}) {
      const std::string number = fmt::format(fmt::runtime(form), "std::numbers::" + name);
      rows.push_back({"number " + number, number});
    }
  }
  CHECK(compare(headers, rows, 20) > 500);
  check_all_needed("limit");
}

TEST_CASE_FIXTURE(Oracle, "standard types have nvcc's layout") {
  const std::vector<std::string> members{"char",   "short", "int",   "double",
                                         "float4", "Empty", "Padded"};
  std::vector<Row> rows;
  const auto add = [&](const std::string& type, const std::vector<std::string>& parts = {}) {
    rows.push_back(
        {"layout " + type, "sizeof(T) * 1000 + alignof(T)", "", "using T = " + type + ';'});
    for (const std::string& part : parts) {
      rows.push_back({fmt::format("layout {}, {}", type, part), "",
                      fmt::format("T& x = *(T*)4096; keep(p, int((size_t)&{}));", part),
                      "using T = " + type + ';'});
    }
  };
  for (const std::string& a : members) {
    for (const char* count : {"0", "3"}) add(fmt::format("std::array<{}, {}>", a, count));
    add(fmt::format("std::optional<{}>", a), {"*x"});
    for (const char* name : {"span", "initializer_list", "reference_wrapper", "vector",
                             "unique_ptr", "shared_ptr", "set", "deque", "list"})
      add(fmt::format("std::{}<{}>", name, a));
    for (const std::string& b : members) {
      add(fmt::format("std::pair<{}, {}>", a, b), {"x.second"});
      add(fmt::format("std::variant<{}, {}>", a, b));
      add(fmt::format("std::tuple<{}, {}, char>", a, b),
          {"std::get<0>(x)", "std::get<1>(x)", "std::get<2>(x)"});
    }
  }
  for (const char* type : {"std::complex<float>",
                           "std::complex<double>",
                           "std::tuple<>",
                           "std::tuple<int&, char>",
                           "std::span<int, 3>",
                           "std::chrono::seconds",
                           "std::chrono::hours",
                           "std::chrono::days",
                           "std::byte",
                           "std::max_align_t",
                           "std::div_t",
                           "std::ldiv_t",
                           "std::string",
                           "std::string_view",
                           "std::mutex",
                           "std::function<void()>",
                           "std::map<int, int>",
                           "std::bitset<70>",
                           "long double",
                           "__int128",
                           "wchar_t",
                           "int Padded::*",
                           "void (Padded::*)()",
                           "dim3",
                           "double4",
                           "ulonglong2"})
    add(type);
  for (const char* unit : {"nanoseconds", "seconds", "minutes", "hours", "days"})
    rows.push_back({fmt::format("layout std::chrono::{}::rep", unit),
                    fmt::format("std::chrono::{}::rep()", unit)});

  std::string preamble = "struct Empty {}; struct Padded { int a = 0; char b; };\n";
  for (const char* header :
       {"array", "bitset", "chrono", "complex", "deque", "functional", "list", "map", "memory",
        "mutex", "optional", "set", "span", "string", "string_view", "tuple", "variant", "vector"})
    preamble += fmt::format("#include <{}>\n", header);
  CHECK(compare(preamble, rows, 20) > 400);

  rows.clear();
  for (const char* type : {"<char>", "<int>", "<long>", "<float4>", "_flag"})
    add(fmt::format("std::atomic{}", type));
  CHECK(compare("#include <atomic>\n", rows, 17, Batch::apart) == 5);
  check_all_needed("layout");
}

TEST_CASE_FIXTURE(Oracle, "enums, bit-fields and attributed structs have nvcc's layout") {
  std::mt19937 random(12);
  const auto pick = [&](const std::vector<std::string>& from) {
    return from[random() % from.size()];
  };
  const std::vector<std::string> attributes{"",
                                            "",
                                            "",
                                            "",
                                            "__attribute__((packed))",
                                            "__attribute__((aligned(8)))",
                                            "ALIGNED(4)",
                                            "__attribute__((__packed__, aligned(2)))",
                                            "PACKED",
                                            "__align__(16)"};
  std::vector<Row> rows;
  for (int i = 0; i < 300; ++i) {
    std::string members;
    for (auto n = 1 + random() % 4; n-- > 0;) {
      const std::string type = pick({"char", "short", "int", "long", "bool", "Small"});
      members +=
          random() % 2
              ? fmt::format(
                    "{} {}; ", type,
                    pick({": 0", ": 3", fmt::format("b{} : 1", n), fmt::format("b{} : 7", n)}))
              : fmt::format("{} {} m{} {}; ",
                            pick({"", "", "", "[[gnu::aligned(16)]]", "[[no_unique_address]]"}),
                            pick({type, "Empty", "double", "float4"}), n, pick(attributes));
    }
    const std::string pack = pick({"", "", "", "1", "2"});
    const std::string text =
        fmt::format("{} {} T {} {{ {}char last; }} {};", i % 5 ? "struct" : "union",
                    random() % 3 ? pick(attributes) : "[[gnu::packed]]",
                    i % 5 ? pick({"", "", ": Empty", ": Padded"}) : "", members, pick(attributes));
    rows.push_back({fmt::format("struct {} under pack({})", text, pack),
                    "sizeof(T) * 1000000 + alignof(T) * 1000 + offsetof(T, last)", "",
                    fmt::format("#pragma pack({})\n{}\n#pragma pack()", pack, text)});
  }
  for (const char* values : {"", "a", "a = -1", "a = 255", "a = 0x80000000",
                             "a = -1, b = 0x80000000", "a = 1L << 40", "a = ~0UL", "a = 1U"}) {
    for (const char* head :
         {"enum E", "enum class E", "enum E : int", "enum __attribute__((packed)) E"}) {
      const std::string text = fmt::format("{} {{ {} }};", head, values);
      rows.push_back({text + " underlying", "std::underlying_type_t<E>()", "", text});
      rows.push_back({text + " promoted", "+E()", "", text});
    }
  }
  const std::string preamble =
      "#include <type_traits>\n#define PACKED __attribute__((packed))\n#define ALIGNED(n) "
      "__align__(n)\nstruct Empty {}; struct Padded { int a = 0; char b; }; enum Small : char { "
      "one };\n";
  CHECK(compare(preamble, rows) > 300);
  check_all_needed("struct");
}

}  // namespace
