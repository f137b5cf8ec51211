#include "fuzz/targets.hpp"
#include "harness/support.hpp"

#include <random>

namespace {

/// The reader must take the original, and both take and refuse some of the changed ones.
void check_mutations(bool (*reader)(std::string_view), const std::string& original,
                     int rounds = 1500) {
  REQUIRE(reader(original));
  std::mt19937 random(10);
  int taken = 0;
  for (int i = 0; i < rounds; ++i) {
    std::string bytes = original;
    for (auto changes = 1 + random() % 3; changes > 0; --changes)
      bytes[random() % bytes.size()] =
          static_cast<char>(random() % 2 == 0 ? random() : random() % 4);
    if (i % 10 == 0) bytes.resize(random() % bytes.size());
    taken += static_cast<int>(reader(bytes));
  }
  CHECK(taken > 0);
  CHECK(taken < rounds);
}

}  // namespace

TEST_CASE("the readers survive changes to the golden files") {
  const std::string bundle = test::read(SOURCE_DIR "/tests/golden/v1.bundle");
  check_mutations(test::fuzz::bundle, bundle);
  check_mutations(test::fuzz::bundle, test::read(SOURCE_DIR "/tests/golden/v2.bundle"));
  for (const char* folder : {SOURCE_DIR "/tests/golden/cache", SOURCE_DIR "/tests/golden/cache2"}) {
    for (const auto& file : test::fs::recursive_directory_iterator(folder)) {
      // The code of format 1 is never read.
      if (file.is_regular_file() && file.path().extension() != ".artifact")
        check_mutations(test::fuzz::entry, test::read(file));
    }
  }
  const cukiln::detail::Bundle read = cukiln::detail::read_bundle(bundle, "");
  for (const auto& build : read.files.at(0).builds) {
    if (build.constant.empty()) check_mutations(test::fuzz::signature, build.artifact.image);
  }
}

TEST_CASE_FIXTURE(test::Project, "the steps towards a variant survive changes to its PTX") {
  check_mutations(test::fuzz::ptx, compile(SOURCE_DIR "/tests/fuzz/seed.cu").image, 300);
}
