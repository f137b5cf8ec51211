// The tokeniser, the splitter and the reachability pass, each without a compiler.

#include "harness/skipping.hpp"
#include "harness/support.hpp"
#include "support/text.hpp"

#include <array>
#include <random>

using namespace cukiln::detail;

namespace {

/// The tokens, with a space between.
std::string spaced(std::string_view text) {
  std::vector<std::string_view> words;
  for (const Token& token : tokenise(text)) {
    if (token.kind != Token::Kind::directive) words.push_back(token.text);
  }
  return join(words, " ");
}

/// Such as "function f; variable a b".
std::string outline(const std::string& text) {
  constexpr std::array kinds{"function",      "variable", "record", "name",
                             "instantiation", "nameless", "opaque"};
  const test::Skipped skipped(text);
  const SplitFile& file = skipped.files[0];
  std::vector<std::string> parts;
  for (const Declaration& one : file.declarations) {
    std::string& part = parts.emplace_back(kinds.at(static_cast<std::size_t>(one.kind)));
    if (one.kind == Declaration::Kind::opaque || one.kind == Declaration::Kind::nameless) continue;
    if (!one.owner.empty()) part.append(" ").append(one.owner).append("::");
    for (const std::size_t name : one.names) part.append(" ").append(file.layout.items[name].text);
  }
  return join(parts, "; ");
}

/// What stays of `host` before a kernel that has `use` in its body.
std::string left(const std::string& host, const std::string& use = "") {
  const std::string output = test::Skipped(host + "\n__global__ void k() {" + use + "}").output;
  return spaced(output.substr(0, host.size()));
}

}  // namespace

TEST_CASE("the tokeniser") {
  CHECK(spaced("a/*b*/c//d\\\ne\nf") == "a c f");
  CHECK(spaced("1'000 1e+3 0x1p-2f x+1") == "1'000 1e+3 0x1p-2f x + 1");
  CHECK(spaced(R"src("a\"}" '}' u8R"x(})")x" ::b)src") == R"src("a\"}" '}' u8R"x(})")x" :: b)src");
  CHECK(spaced("don't {\n}") == "don 't { }");
  const auto tokens = tokenise("a # b\r\n /**/ # define X \\\r\n { /*\n*/ }\r\nc");
  REQUIRE(tokens.size() == 5);
  CHECK(tokens[3].kind == Token::Kind::directive);
  CHECK(tokens[4] == "c");
}

TEST_CASE("the splitter finds each declaration and its names") {
  for (const auto& pair : std::initializer_list<std::pair<const char*, const char*>>{
           {"static int a = f<1>(2), *b, c[3]{};", "variable a b c"},
           {"int (*p)(int) = f; Foo x(1, 2);", "variable p; variable x"},
           {"std::map<int, V<2>> m; struct S s;", "variable m; variable S s"},
           {"int f(int); auto g() noexcept(true) -> int { return 1; }", "function f; function g"},
           {"namespace a { inline namespace b { extern \"C\" { void f() {} } } }", "function f"},
           {"template <class T = A<1>> T f(T) {} template void f<int>(int);",
            "function f; instantiation f"},
           {"struct __align__(8) S : B<2> { S() : a{1}, b(2) {} int a, b; public: ~S(); } s;",
            "record S s; function S; variable a b; function S"},
           {"S::S() try : a(1) {} catch (...) {} int S<T>::f() const {}",
            "function S:: S; function S:: f"},
           {"bool operator<(A, A); A& A::operator()(int) {}", "function; function A::"},
           {"typedef struct { int a; } T, *P; enum class E : int { x, y };",
            "record T P; variable a; name E x y"},
           {"using std::max; using R = int; namespace c = a::b; struct F;",
            "name std:: max; name R; name c; name F"},
           {"using namespace a; static_assert(sizeof(int) == 4);", "nameless; nameless"},
           {"TEST(a, b) { x; } int (x); int y;", "opaque; opaque; variable y"},
           {"#define N name\nint N(); int g();", "opaque; function g"},
           {"#if 0\nprose (\n#else\nint a;\n#endif", "variable a"},
           {"#if A\nvoid f(int) {\n#else\nvoid g() {\n#endif\n} int n;",
            "function f g; variable n"},
           {"#if A\nint f(int)\n#else\nint g()\n#endif\n{}", "function f g"},
           {"#define EACH for (;;) {\nvoid f() { EACH int i; } int j; } int n;",
            "function f; variable n"},
           {"#define IN namespace a {\n#define OUT }\nIN int f(); OUT", "function f"},
           {"void f() { int a; } } int b;", ""},
           {"void f() <% int a; %>", ""},
       }) {
    CHECK_MESSAGE(outline(pair.first) == pair.second, std::string(pair.first));
  }
}

TEST_CASE("what no kernel can reach goes") {
  CHECK(left("int main() { k<<<1, 1>>>(); } std::vector<int> v; class C { void f() {} };").empty());
  CHECK(left("struct Host { Host(); }; Host::Host() {} using std::cout;").empty());
  CHECK(left("int size() {}", "a.size(); p->size();").empty());
  CHECK(left("std::ostream& operator<<(std::ostream&, Host) {} struct Host {};").empty());
  CHECK(left("template <class> struct T {}; template <> struct T<int> {};").empty());
}

TEST_CASE("every declaration of a name in use stays") {
  CHECK(left("char f(int) { g(); } long f(A); struct A; void g();", "f") ==
        "char f ( int ) ; long f ( A ) ; struct A ;");
  CHECK(left("struct S { S() : a(g()) {} void f() { g(); } int a; }; int g();", "S") ==
        "struct S { S ( ) ; void f ( ) ; int a ; } ;");
  CHECK(left("static float *a = 0, b[2]; const int c = d; enum { d };", "a c") ==
        "_Z a , b ; const int c = d ; enum { d } ;");
  CHECK(left("auto f() { return g; } const int g = 1;", "f") ==
        "auto f ( ) { return g ; } const int g = 1 ;");
  CHECK(left("template <> int T<int>::f() { g(); } template <class> struct T {};", "T") ==
        "template < > int T < int > :: f ( ) ; template < class > struct T { } ;");
  CHECK(left("using std::max;", "max") == "using std :: max ;");
  CHECK(test::Skipped("struct A; struct B;", {"B"}).output == "          struct B;");
}

TEST_CASE("roots stay although nothing names them") {
  for (const char* root :
       {"#define HD __device__\nHD int f() { return 1; }", "struct S { __device__ int f(); };",
        "constexpr int f() { return 1; }", "using namespace a;", "A operator+(A, A);",
        "template <> struct std::hash<A> {};", "int* begin(A);", "#define M(x) x;\nM(int a)",
        "namespace a { template <> struct T<int> {}; }"}) {
    CHECK(left(root) == spaced(root));
  }
  CHECK(left("void f() { _Pragma(\"pack(1)\") g(); }") == "_Pragma ( \"pack(1)\" )");
}

TEST_CASE("names are followed through macros and pasting") {
  const std::string names = "const int n_1 = 1; const int n_x = 2; const int n_y = 3;";
  CHECK(left("#define A B\n#if X\n#define B n_1\n#else\n#define B n_y\n#endif\n" + names, "A") ==
        "const int n_1 = 1 ; const int n_y = 3 ;");
  CHECK(left("#define N(a) n_##a\n#define n_z n_y\n" + names, "N(z)") ==
        "const int n_1 = 1 ; const int n_y = 3 ;");
}

TEST_CASE("any mixture of fragments keeps its length, lines and directives") {
  const auto fragments = split(
      "{|}|(|)|[|]|<|>|;|,|:|::|=|*|a|b|M|N|int|struct|enum|template|operator|namespace|extern "
      "\"C\"|"
      "__device__|const|try|catch|_Pragma|\"|'|/*|*/|//|\\\n|\n|\r\n|R\"(|)\"|1|\n#if A\n|\n#if "
      "0\n|"
      "\n#else\n|\n#endif\n|\n#define M |\n#define N(a) |\n#include \"k.cu\"\n|##|void a() {}|int "
      "b;|"
      "struct a { a() {} };|__global__ void k() { a; b; }",
      '|');
  std::mt19937 random(6);
  int changed = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 16; count > 0; --count)
      text.append(fragments[random() % fragments.size()]).append(random() % 2, ' ');
    const test::Skipped skipped(text);
    if (!skipped.broken_property().empty()) FAIL(skipped.broken_property(), " in: ", text);
    changed += static_cast<int>(skipped.output != text);
  }
  CHECK(changed > 1000);
}

// A pass that was quadratic would take hours over one of these, and one that recursed would crash.
TEST_CASE("long runs of one fragment") {
  for (const auto& pair : std::initializer_list<std::pair<std::string, std::string>>{
           {"(", ")"},
           {"namespace a{", "}"},
           {"struct a{", "};"},
           {"a<", ">"},
           {"namespace ", ""},
           {"int a,", ""},
           {"R\"(", ""},
           {"\n#if A\n{\n#else\n{", "\n#endif\n}"},
           {"int(*a)", ""},
           {"template<>int a(){}", ""}}) {
    std::string text;
    for (const std::string& part : {pair.first, pair.second}) {
      for (int i = 0; i < 100'000; ++i) text += part;
    }
    CHECK(test::Skipped(text).broken_property().empty());
  }
}
