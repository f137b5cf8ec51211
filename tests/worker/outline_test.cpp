// The tokeniser, the parser and the reachability pass, each without a compiler.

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
  constexpr std::array kinds{"space", "function",      "variable",  "record",    "enum",
                             "name",  "instantiation", "directive", "assertion", "opaque"};
  const test::Skipped skipped(text);
  const Preprocessed& tokens = skipped.outline.text();
  std::vector<std::string> parts;
  for (const Declaration& one : skipped.outline.all()) {
    std::string& part = parts.emplace_back(kinds.at(static_cast<std::size_t>(one.kind)));
    if (one.owner != none) part.append(" ").append(tokens[one.owner].text).append("::");
    if (one.tag != none) part.append(" ").append(tokens[one.tag].text);
    for (const Declarator& name : one.declarators) part.append(" ").append(tokens[name.name].text);
  }
  return join(parts, "; ");
}

/// What stays of `host` before a kernel that has `use` in its body.
std::string left(const std::string& host, const std::string& use = "") {
  const std::string output = test::Skipped(host + "\n__global__ void k() {" + use + "}").output;
  return spaced(output.substr(0, output.rfind("__global__ void k")));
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

TEST_CASE("the parser finds each declaration and its names") {
  for (const auto& pair : std::initializer_list<std::pair<const char*, const char*>>{
           {"static int a = f<1>(2), *b, c[3]{};", "variable a b c"},
           {"int (*p)(int) = f; Foo x(1, 2);", "variable p; variable x"},
           {"std::map<int, V<2>> m; struct S s;", "variable m; variable S s"},
           {"int f(int); auto g() noexcept(true) -> int { return 1; }", "function f; function g"},
           {"namespace a::b { inline namespace c { extern \"C\" { void f() {} } } }",
            "space a b; space c; space; function f"},
           {"template <class T = A<1>> T f(T) {} template void f<int>(int);",
            "function f; instantiation f"},
           {"struct alignas(8) S : B<2> { S() : a{1}, b(2) {} int a, b : 3; public: ~S(); } s;",
            "record S s; function S; variable a b; function S"},
           {"S::S() try : a(1) {} catch (...) {} int S<T>::f() const {}",
            "function S:: S; function S:: f"},
           {"bool operator<(A, A); A& A::operator()(int) {} A::operator B<1>*() {}",
            "function operator; function A:: operator; function A:: operator"},
           {"typedef struct { int a; } T, *P; enum class E : int { x = f(1, 2), y };",
            "record T P; variable a; enum E; variable x; variable y"},
           {"using std::max, a::b; using R = int; namespace c = a::b; struct F;",
            "name max b; name R; name c; name F"},
           {"using namespace a; static_assert(sizeof(int) == 4);", "directive; assertion"},
           {"int (x), (*y)[2], (z)(), (*w(int))(long), A::*m;", "variable x y z w m"},
           {"typedef count (*on_change)(struct Watch*);", "name on_change"},
           {"template <int N, E<N < 4, int> = 0> void f() {} int g;", "function f; variable g"},
           {"const int n = 1; int a = n < 2, b = n > 3;", "variable n; variable a b"},
           {"template <class T> requires A<T> && requires(T t) { t; } T f() requires (B) {}",
            "function f"},
           {"void f() { static int n; struct L { int a; } l; g(); }",
            "function f; variable n; record L l; variable a"},
           {"__attribute__((global)) void _Pragma(\"x\") k() {}", "function k"},
           {"A B C(x) { y; } int z;", "opaque; variable z"},
           {"void f() { int a; } } int b;", ""},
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

TEST_CASE("a namespace that nothing names is closed, whatever its names") {
  const std::string library = "namespace lib { const int n = 1; bool operator==(A, A); }";
  CHECK(left(library, "n; int lib;").empty());
  CHECK(left(library, "lib::n") == spaced(library));
  CHECK(left(library + "namespace l = lib;", "using namespace l; n") ==
        spaced(library + "namespace l = lib;"));
  CHECK(left("inline namespace v { } namespace v { const int n = 1; }", "n") ==
        "inline namespace v { } namespace v { const int n = 1 ; }");
}

TEST_CASE("every declaration of a name in use stays") {
  CHECK(left("char f(int) { g(); } long f(A); struct A; void g();", "f") ==
        "char f ( int ) ; long f ( A ) ; struct A ;");
  CHECK(left("struct S { S() : a(g()) {} void f() { g(); } void h(); int a; }; int g();",
             "S().f") == "struct S { S ( ) ; void f ( ) ; int a ; } ;");
  CHECK(left("static float *a = 0; const int c = d; enum { d };", "a c") ==
        "typedef :: __a_host_variable a ; const int c = d ; enum { d } ;");
  CHECK(left("auto f() { return g; } const int g = 1;", "sizeof(f())") ==
        "auto f ( ) { return g ; } const int g = 1 ;");
  CHECK(left("template <> int T<int>::f() { g(); } template <class> struct T {};", "T f") ==
        "template < > int T < int > :: f ( ) ; template < class > struct T { } ;");
  CHECK(left("using std::max;", "max") == "using std :: max ;");
  CHECK(spaced(test::Skipped("struct A; struct B;", {"B"}).output) == "struct B ;");
}

TEST_CASE("a specialisation stays unless it is for a class that nothing names") {
  const std::string primary = "template <class> struct T {};";
  CHECK(left(primary + "struct A {}; template <> struct T<A*> {};", "T") == spaced(primary));
  for (const char* other : {"using A = int; template <> struct T<A> {};",
                            "struct A { using B = int; }; template <> struct T<A::B> {};",
                            "struct A {}; template <class A> struct T<A*> {};"}) {
    CHECK(left(primary + other, "T") == spaced(primary + other));
  }
}

TEST_CASE("roots stay although nothing names them") {
  for (const char* root :
       {"__device__ int f() { return 1; }", "namespace a { __constant__ int c; }",
        "using namespace a;", "A operator+(A, A);", "int* begin(A);"}) {
    CHECK(left(root) == spaced(root));
  }
  test::check_has(test::Skipped("void f() { _Pragma(\"pack(1)\") g(); }").output,
                  {"#pragma pack(1)"});
}

TEST_CASE("any mixture of fragments gives a sound outline") {
  const auto fragments = split(
      "{|}|(|)|[|]|<|>|;|;|,|:|::|=|*|.|~|a|b|int|struct|enum|template|operator|namespace|extern "
      "\"C\"|"
      "__device__|const|static|typedef|using|try|catch|requires|_Pragma|\"|\n|1|\n#line 3 \"a\"\n|"
      "\n#pragma pack(2)\n|()|{}|[]|<>|{.a = 1}|({ a; })|void a() {}|int b;|int b : 1;|struct a { "
      "a() {} };|"
      "struct b { int b; int a[]; };|__global__ void k() { a; b; }",
      '|');
  std::mt19937 random(6);
  int understood = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto count = random() % 16; count > 0; --count)
      text.append(fragments[random() % fragments.size()]).append(random() % 2, ' ');
    const test::Skipped skipped(text);
    if (!skipped.broken_property().empty()) FAIL(skipped.broken_property(), " in: ", text);
    skipped.exercise();
    understood += static_cast<int>(std::ranges::any_of(
        skipped.outline.all(), [](const Declaration& one) { return one.kind != Kind::opaque; }));
  }
  CHECK(understood > 1000);
}

TEST_CASE("comparisons that were read before do not hide a template's parameters") {
  std::string text = "template <class T, int N> void f() {";
  for (std::size_t i = 0; i < 40; ++i)
    text += "a < b" + detail::join(std::vector<std::string>(i, " + c"), "") + ";";
  const detail::Outline outline(text + "}", [](std::string_view) { return detail::Origin::user; });
  for (int round = 0; round < 3; ++round) {
    for (std::size_t at = outline[0].body; at < outline[0].end; ++at)
      std::ignore = outline.grammar().step(at);
    CHECK(outline.parameters(outline[0].begin + 1).size() == 2);
  }
}

// A pass that was quadratic would take hours over one of these, and one that recursed would crash.
TEST_CASE("long runs of one fragment") {
  for (const auto& pair :
       std::initializer_list<std::pair<std::string, std::string>>{{"(", ")"},
                                                                  {"namespace a{", "}"},
                                                                  {"struct a{", "};"},
                                                                  {"a<", ">"},
                                                                  {"namespace ", ""},
                                                                  {"int a,", ""},
                                                                  {"R\"(", ""},
                                                                  {"template<int a=1>", ""},
                                                                  {"void a(){static ", "}"},
                                                                  {"int(*a)", ""},
                                                                  {"template<>int a(){}", ""}}) {
    std::string text;
    for (const std::string& part : {pair.first, pair.second}) {
      for (int i = 0; i < 30'000; ++i) text += part;
    }
    CHECK(test::Skipped(text).broken_property().empty());
  }
}
