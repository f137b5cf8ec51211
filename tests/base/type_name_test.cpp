#include "base/type_name.hpp"

#include "support/support.hpp"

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
