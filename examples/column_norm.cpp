// Normalises the columns of a float** matrix. The tile and block sizes live only in a file that the
// kernel includes: this edits a scratch copy of it, and the next launch follows.
#include <cukiln/cukiln.hpp>

#include "common/check.hpp"

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace {

namespace fs = std::filesystem;

constexpr std::size_t rows = 1000, columns = 777;
using Matrix = std::vector<std::vector<float>>;

/// A new temporary folder, for as long as this object lives.
struct Scratch {
  Scratch() {
    std::string name = fs::temp_directory_path() / "column_norm.XXXXXX";
    if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), name);
    path = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

Matrix make_matrix() {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Matrix matrix(rows, std::vector<float>(columns));
  for (auto& row : matrix) {
    for (std::size_t c = 1; c < columns; ++c) row[c] = uniform(random);  // column 0 stays zero
  }
  return matrix;
}

/// Whether the kernel, launched with the sizes that it was built with, agrees with the CPU.
bool normalises(const cukiln::Module& module, const Matrix& input) {
  const auto tile = module.constant<std::size_t>("TILE_SIZE");
  const auto block = module.constant<int>("BLOCK_SIZE");
  std::printf("launching with tiles of %zu columns and blocks of %d threads\n", tile, block);

  cukiln::Vector<cukiln::Vector<float>> matrix(input);
  const auto kernel = module.kernel("normalise_columns");
  kernel.launch({.grid = (columns + tile - 1) / tile, .block = block}, matrix, rows, columns);

  const auto result = matrix.read();
  for (std::size_t c = 0; c < columns; ++c) {
    double total = 0;
    for (const auto& row : input) total += double{row[c]} * row[c];
    for (std::size_t r = 0; r < rows; ++r) {
      const double expected = total == 0 ? 0 : input[r][c] / std::sqrt(total);
      if (!(std::abs(result[r][c] - expected) <= 5e-6 * std::abs(expected))) return false;
    }
  }
  return true;
}

bool rebuilt(const cukiln::Compiled& compiled, std::string_view reason) {
  if (!compiled.cached) std::printf("compiled, since %s\n", compiled.reason.c_str());
  return !compiled.cached && compiled.reason.ends_with(reason);
}

}  // namespace

int main() {
  const Scratch scratch;
  const fs::path kernels = scratch.path / "kernels";
  fs::copy("kernels/column_norm", kernels);
  cukiln::Loader loader({.search_paths = {kernels}, .cache_dir = scratch.path / "cache"});
  const Matrix input = make_matrix();

  bool ok = check(normalises(loader.load("normalise"), input), "the columns are the CPU's");
  ok &= check(loader.compile("normalise").cached, "unchanged files come from the cache");

  std::ofstream(kernels / "sizes.cu") << "#define TILE_SIZE 32\n#define BLOCK_SIZE 512\n";
  ok &= check(rebuilt(loader.compile("normalise"), "sizes.cu changed"), "an edit rebuilds");
  const auto edited = loader.load("normalise");
  ok &= check(edited.constant<int>("BLOCK_SIZE") == 512, "the host sees the new block size");
  ok &= check(normalises(edited, input), "the columns are still the CPU's");

  ok &= check(loader.compile("normalise").cached, "the new build is cached");
  const auto forced = loader.compile("normalise", {.rebuild = cukiln::Rebuild::always});
  ok &= check(rebuilt(forced, "a rebuild was asked for"), "forcing rebuilds too");
  return ok ? 0 : 1;
}
