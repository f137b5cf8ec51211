#include "harness/odd_types.hpp"
#include "harness/support.hpp"
#include "launch/host_shapes.hpp"

namespace {

/// "a@0 b@4".
template <class T>
std::string seen_members() {
  using namespace cukiln::detail;
  TypeLayouts shapes;
  const ShapeIndex index = add_host_shape(shapes, &shape_of<T>);
  CHECK(shapes.is_sound());
  std::string text;
  for (const Shape::Member& member : shapes.all[index].members)
    text += (text.empty() ? "" : " ") + member.name + '@' + std::to_string(member.offset);
  return text;
}

template <class... T>
void check_unseen() {
  const auto check = [](const char* name, const std::string& members) {
    CHECK_MESSAGE(members.empty(), std::string(name), " has ", members);
  };
  (check(typeid(T*).name(), seen_members<T>()), ...);
}

struct WithoutLinkage {
  int a;
  odd::Two two;
};

}  // namespace

TEST_CASE("the members of an aggregate are found by name and offset") {
  using namespace odd;
  struct Local {
    char a;
    double b;
  };
  CHECK(seen_members<Local>() == "a@0 b@8");
  CHECK(seen_members<WithoutLinkage>() == "a@0 two@4");
  CHECK(seen_members<Arrays>() == "c@0 m@4 two@28 last@44");
  CHECK(seen_members<Large>() == "bytes@0 many@16777216 n@25165824");
  CHECK(seen_members<Qualified>() == "a@0 b@4 c@8 d@16");
  CHECK(seen_members<Packed>() == "c@0 n@1 d@5 two@21");
  CHECK(seen_members<Aligned>() == "c@0 n@64");
  CHECK(seen_members<Empties>().ends_with("n@4"));
  CHECK(seen_members<Defaults>() == "a@0 b@4 two@12");
  CHECK(seen_members<BadDefault<int>>() == "v@0 n@4");
  CHECK(seen_members<Marked<'>'>>() == "a@0 b@4");
  CHECK(seen_members<UnnamedTypes>() == "at@0 u@8 mode@12");
  CHECK(seen_members<HoldsAnonymous>() == "at@0 gain@12 c@16 e@24");
  CHECK(seen_members<HasOdd>() == "a@0 h@4");
  CHECK(seen_members<Library>().starts_with("o@0 c@8 p@16 a@24 s@40 n@56"));
  CHECK(seen_members<Node>() == "next@0 kids@8 o@24 v@32 f@40 m@48 rows@56");
  CHECK(seen_members<Unsafe>() == "n@0 p@8 v@16 e@32 o@48");
  CHECK(seen_members<Old>() == "a@0 b@4");
  CHECK(seen_members<Zero>() == "n@0 none@4 m@4");
  CHECK(seen_members<Flexible>() == "n@0");
  CHECK(seen_members<HasConverts>() == "c@0 n@4");
  CHECK(seen_members<Unmovable>() == "n@0");
  CHECK(seen_members<Widest>().ends_with("h6@62 h7@63"));
}

TEST_CASE("members that some compilers cannot see are never seen wrongly") {
  using namespace odd;
  const auto check = [](const std::string& seen, const std::string& whole) {
#ifdef __clang__
    if (seen.empty()) return;
#endif
    CHECK(seen == whole);
  };
  check(seen_members<Bits>(), "gain@4");
  check(seen_members<HasValues>(), "a@0 b@4");
  check(seen_members<HasExplicit>(), "a@0 b@4");
  const std::string extended = seen_members<Extended>();
  CHECK((extended.empty() || extended == "i@0 c@16 v@32 p@48"));
}

TEST_CASE("a type whose members cannot be seen still compiles") {
  using namespace odd;
  check_unseen<odd::Empty, odd::Opaque, Hidden, Greedy, Union, Vast, VolatileBits, TooWide,
               TupleLike, Owns>();
  check_unseen<Reference, ConstReference, DefaultReference>();
  check_unseen<AnonymousUnion, AnonymousFirst, AnonymousStruct, Either<int>, CStyle>();
  check_unseen<Derived, OnlyBase, EmptyBase, PrivateBase, FromArray, FromView>();
  check_unseen<NeedsValue, HasValue, HasGreedy, HasGreedyOnly>();
}
