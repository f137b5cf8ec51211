// Places reads on reference sequences by counting the seeds that match, over ragged vectors of a
// bit-field struct and vectors of CUDA's uint4 and short4. Then it passes a wrong argument.
#include <cukiln/cukiln.hpp>

#include "../kernels/seed_match.hpp"
#include "common/check.hpp"

#include <cstdio>
#include <random>
#include <string_view>
#include <vector>

#if __has_include(<vector_types.h>)
#include <vector_types.h>
#else
// The same names, sizes and alignments as CUDA's are all that a launch asks for.
struct alignas(16) uint4 {
  unsigned x, y, z, w;
};
struct alignas(8) short4 {
  short x, y, z, w;
};
#endif

namespace {

constexpr unsigned min_quality = 2, max_mismatches = 1, min_votes = 8;
constexpr unsigned window_size = 64;

using Sequence = std::vector<Seed>;

struct Problem {
  std::vector<Sequence> reads, references;
  std::vector<uint4> windows;
};

Problem make_problem() {
  std::mt19937 random(1);
  const auto below = [&](std::size_t limit) { return static_cast<unsigned>(random() % limit); };
  const auto seeds_of = [&](const std::vector<unsigned>& bases) {
    Sequence seeds;
    unsigned packed = 0;
    for (std::size_t i = 0; i < bases.size(); ++i) {
      packed = packed << 2 | bases[i];
      if (i + 1 >= seed_length) seeds.push_back({packed & 0xFFFFFU, below(8) & 7U, below(16) == 0});
    }
    return seeds;
  };

  Problem problem;
  for (unsigned reference = 0; reference < 8; ++reference) {
    std::vector<unsigned> bases(5000 + below(5000));
    for (unsigned& base : bases) base = below(4);
    problem.references.push_back(seeds_of(bases));

    // Reads are pieces of it, with some bases changed. One window in four lies anywhere.
    for (int n = 0; n < 125; ++n) {
      const unsigned length = 40 + below(60);
      const unsigned origin = window_size + below(bases.size() - length - window_size);
      std::vector<unsigned> piece(bases.begin() + origin, bases.begin() + origin + length);
      for (unsigned& base : piece) base = below(16) == 0 ? below(4) : base;
      const unsigned first = n % 4 == 0 ? below(bases.size()) : origin - below(window_size);
      const auto read = static_cast<unsigned>(problem.reads.size());
      problem.windows.push_back({read, reference, first, first + window_size});
      problem.reads.push_back(seeds_of(piece));
    }
  }
  return problem;
}

bool matches(Seed ours, Seed theirs) {
  unsigned mismatches = 0;
  for (unsigned shift = 0; shift < 2 * seed_length; shift += 2) {
    if ((ours.bases >> shift & 3) != (theirs.bases >> shift & 3)) ++mismatches;
  }
  return ours.quality >= min_quality && !theirs.repeat && mismatches <= max_mismatches;
}

short4 on_cpu(const Problem& problem, const uint4& window) {
  const Sequence& read = problem.reads[window.x];
  const Sequence& reference = problem.references[window.y];
  short4 best{-1, 0, -1, -1};
  for (unsigned start = window.z; start < window.w; ++start) {
    std::vector<short> votes;
    for (std::size_t i = 0; i < read.size() && start + i < reference.size(); ++i) {
      if (matches(read[i], reference[start + i])) votes.push_back(static_cast<short>(i));
    }
    const auto count = static_cast<short>(votes.size());
    if (votes.size() >= min_votes && count > best.y) {
      best = {static_cast<short>(start - window.z), count, votes.front(), votes.back()};
    }
  }
  return best;
}

}  // namespace

int main() {
  const Problem problem = make_problem();
  const std::size_t count = problem.windows.size();

  cukiln::Loader loader({.search_paths = {"kernels"}});
  const auto kernel = loader.load("seed_match").kernel("seed_match");
  const cukiln::Vector<cukiln::Vector<Seed>> reads(problem.reads), references(problem.references);
  const cukiln::Vector<uint4> windows(problem.windows);
  cukiln::Vector<short4> hits(count);
  cukiln::Vector<unsigned> placed(1);
  kernel.launch(cukiln::cover(count), reads, references, count, windows, hits, placed, min_quality,
                max_mismatches, min_votes);
  std::printf("placed %u of %zu reads on %zu references\n", placed[0], count, references.size());

  bool same = true;
  unsigned expected_placed = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const short4 gpu = hits[i], cpu = on_cpu(problem, problem.windows[i]);
    same &= gpu.x == cpu.x && gpu.y == cpu.y && gpu.z == cpu.z && gpu.w == cpu.w;
    if (cpu.x >= 0) ++expected_placed;
  }
  bool ok = check(same && placed[0] == expected_placed, "the hits are the CPU's");

  bool refused = false;
  try {
    cukiln::Vector<short> wrong(count);
    kernel.launch(cukiln::cover(count), reads, references, count, windows, hits, placed,
                  min_quality, max_mismatches, wrong);
  } catch (const cukiln::ArgumentError& error) {
    const std::string_view message = error.what();
    std::puts(error.what());
    refused = message.substr(message.find('\n') + 1) ==
              "  argument 9 (min_votes) is Vector<short>, but the kernel takes unsigned int";
  }
  ok &= check(refused, "a wrong ninth argument is refused by name");
  return ok ? 0 : 1;
}
