#include "model/type_name.hpp"

#include "harness/support.hpp"
#include "model/long_names.hpp"
#include "support/text.hpp"

#include <random>

using namespace cukiln::detail;

TEST_CASE("types are written as people write them") {
  CHECK(readable_type("float const*") == "const float*");
  CHECK(readable_type("float const* const*") == "const float* const*");
  CHECK(readable_type("V<V<unsigned int const> const>&") == "V<const V<const unsigned int>>&");
  CHECK(readable_type("P<int, a::b const*>") == "P<int, const a::b*>");
  CHECK(readable_type("my constant") == "my constant");
}

TEST_CASE("spellings of one type are equal, and those of two are not") {
  const auto same = [](const char* a, const char* b) {
    return canonical_name(a) == canonical_name(b);
  };
  CHECK(same("A<long long*, unsigned long long>", "A<long*, unsigned long>"));
  CHECK(same("A<4ul>", "A< 4 >"));
  CHECK(same("(anonymous namespace)::S", "S"));
  CHECK(same("cuda::std::__4::complex<float>", "cuda::std::complex<float>"));
  CHECK(!same("long", "unsigned long"));
  CHECK(!same("long double", "double"));
  CHECK(!same("a::S", "S"));
  CHECK(!same("float const*", "float*"));
  CHECK(!same("S2u", "S2"));
}

TEST_CASE("a symbol gives its name and parameters") {
  const SymbolName name = parse_symbol("_Z5scaleIfLi4EEvPT_i");
  CHECK(name.name == "scale<float, 4>");
  CHECK(name.params == std::vector<std::string>{"float*", "int"});
  CHECK(parse_symbol("_Z1kv").params == std::vector<std::string>{});
  CHECK(!parse_symbol("f").params);
}

namespace {

std::string random_type(std::mt19937& random, int depth) {
  const auto pick = [&](std::initializer_list<const char*> choices) {
    return std::string(std::data(choices)[random() % choices.size()]);
  };
  if (depth == 0)
    return pick({"int", "float", "unsigned long", "char16_t", "S", "a::b::S", "Own", "a::E"});
  std::string text =
      pick({"P<@>", "C<@>", "V<P<@>>", "Ptr<A<@>>", "Ptr<F<@, @>>", "L<@, @, @>", "L<>",
            "a::b::L<@>", "a::b::L<@>::In<@>", "std::pair<@, @>", "std::allocator<@>", "L<@&>",
            "N<@, -3, 4u, true, a::E(2), 'x', 5ul>", "W<L, @>", "L<A<A<@>>>"});
  for (auto at = text.find('@'); at != std::string::npos; at = text.find('@'))
    text.replace(at, 1,
                 random_type(random, static_cast<int>(random() % static_cast<unsigned>(depth))));
  return text;
}

}  // namespace

TEST_CASE_FIXTURE(test::Scratch, "long names are read as libstdc++ reads short ones") {
  std::string source = R"(
    #include <memory>
    struct S; namespace { struct Own; }
    namespace a { enum class E; namespace b { struct S; template <class...> struct L { template <class> struct In; }; } }
    template <class...> struct L; template <class, auto...> struct N;
    template <template <class...> class, class> struct W;
    template <class T> using Ptr = T*; template <class T> using P = L<T>*;
    template <class T> using C = const L<T>*; template <class T> using V = volatile T*;
    template <class T> using A = T[3]; template <class R, class T> using F = R*(T*, int);
    template <class T, int, class U> void f(const T*, L<U*, T>*, U*);
    int main() {)";
  std::mt19937 random(1);
  for (int i = 0; i < 300; ++i)
    source += fmt::format("auto* volatile p{1} = f<L<{0}>, {1}, L<{2}>>;\n", random_type(random, 4),
                          i, random_type(random, 3));
  write("names.cpp", source + "}");
  const test::Run listed =
      test::run(*this, CXX " -std=c++17 -w -fpermissive -S names.cpp -o - | grep -o '_Z1f\\w*'");
  const auto symbols = split(listed.out, '\n');
  REQUIRE_MESSAGE(symbols.size() >= 300, listed.err);
  for (const std::string_view symbol : symbols) {
    INFO(symbol);
    CHECK(canonical_name(demangle_long(symbol).value_or("")) ==
          canonical_name(demangle(std::string(symbol)).value()));
    CHECK_NOTHROW(demangle_long(symbol.substr(0, random() % symbol.size())));
  }
  CHECK(!demangle_long(std::string(100'000, 'P') + 'i'));
}
