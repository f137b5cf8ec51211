#include "support/archive.hpp"

#include "harness/support.hpp"
#include "model/artifact_sections.hpp"

#include <random>

using namespace cukiln::detail;

namespace {

Artifact sample() {
  return {.arch = "sm_90",
          .image = std::string("a\0b", 3),
          .kernels = {{.name = "k", .params = {{{TypeKind::floating, "float", true, 4, 4}}}}},
          .instances = {{"f<int>", "_Z1fIiEvv"}}};
}

}  // namespace

TEST_CASE("a value survives encoding") {
  const auto copy = decode<Artifact>(encode(sample()));
  CHECK(copy.image == sample().image);
  CHECK(copy.kernels.at(0).params == sample().kernels[0].params);
  CHECK(copy.instances == sample().instances);
}

TEST_CASE("fields are delimited") {
  CHECK(hash_of(std::string("ab"), std::string("c")) !=
        hash_of(std::string("a"), std::string("bc")));
}

TEST_CASE("cut or garbled bytes decode or are refused") {
  const std::string whole = encode(sample());
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(decode<Artifact>(whole.substr(0, size)), CorruptData);
  }
  CHECK_THROWS_AS(decode<Artifact>(whole + 'x'), CorruptData);
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 2000; ++i) {
    std::string garbled = whole;
    garbled[random() % garbled.size()] = static_cast<char>(random());
    try {
      CHECK(encode(decode<Artifact>(garbled)).size() <= whole.size());
    } catch (const CorruptData&) {
      ++refused;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("each member of an artifact has a section, and an absent one keeps its default") {
  // Every member is set, and not to its default.
  const TypeLevel type{TypeKind::pointer, "int*", true, 8, 8};
  const Artifact full{"sm_90",
                      "image",
                      {{"k", "_Z1k", {{type}}, {"x"}, false, {"v"}}},
                      {{"v", "_Zv", 8, type, true}},
                      {{"f<1>", "_Zf"}},
                      {"f"},
                      "log",
                      {{"g", true}},
                      {"h"},
                      {TypeKind::floating, 7}};
  CHECK(encode(decode_sections<Artifact>(encode_sections(full))) == encode(full));
  const auto sparse = decode_sections<KernelRecord>(encode("name", encode("k"), ""));
  CHECK(sparse.name == "k");
  CHECK(sparse.described);
}
