#include "harness/programs.hpp"

#include <future>

namespace {

constexpr const char* watched_main = R"(#include "k.cuh"
#include "room.h"
#include <unistd.h>
#include <cstdio>
int main() {
  const int one = 1;
  cudaMemcpyToSymbol(gain, &one, sizeof one);
  while (access("stop", F_OK) != 0) {
    k<<<1, block>>>(Pair{});
    std::fprintf(stderr, "%.0d", __LINE__ < 0);
    usleep(20000);
  }
}
)";

std::string watched_header(int mark, const std::string& members = "int a, b;", int block = 32) {
  return std::string(static_cast<std::size_t>(mark), '\n') + "struct Pair { " + members +
         " };\nconstexpr int block = " + std::to_string(block) +
         ";\nconstexpr int mark = " + std::to_string(mark) + R"(;
__constant__ int gain;
__device__ int sum;
__global__ void k(Pair p) { asm("// mark %0" :: "n"(mark)); sum += gain * block; }
)";
}

}  // namespace

using test::Programs;

TEST_CASE_FIXTURE(Programs,
                  "a saved kernel reaches the program, unless the host would have to follow") {
  write("main.cu", watched_main);
  write("k.cuh", watched_header(1));
  write("other.cu", "#include \"room.h\"\nchar memory[ROOM];");
  write("room.h", "#define ROOM 1\n");
  must(std::string("cukiln-cc -arch=compute_90 main.cu other.cu") + test::with_fake_runtime);
  auto running = std::async(std::launch::async, [&] {
    return trace("CUKILN_WATCH=1 timeout 300 ./a.out >launches 2>messages");
  });
  const auto comes = [&](const char* file, const std::string& part) {
    return test::eventually([&] { return test::has(test::read(*this / file), part); });
  };
  CHECK(comes("launches", " mark 1\n"));
  write("k.cuh", watched_header(2));
  CHECK(comes("launches", " mark 2\n"));
  write("k.cuh", watched_header(3, "int b, a;"));
  CHECK(comes("messages", "would have to follow the edit at k.cuh(4)"));
  write("k.cuh", watched_header(4, "int a, b;", 64));
  CHECK(comes("messages", "would have to follow the edit at k.cuh(6)"));
  write("k.cuh", watched_header(5) + "__global__ void broken() { lost(); }");
  CHECK(comes("messages", "\"lost\" is undefined"));
  write("room.h", "#define ROOM 2\n");
  write("k.cuh", watched_header(5));
  CHECK(comes("messages", "would have to follow the edit at other.cu(2)"));
  write("k.cuh", watched_header(6));
  write("room.h", "#define ROOM 1\n");
  CHECK(comes("launches", " mark 6\n"));
  write("stop", "");
  running.wait();
  for (const char* mark : {" mark 3", " mark 4", " mark 5"})
    CHECK(!test::has(test::read(*this / "launches"), mark));

  write("k.cuh", watched_header(7));
  const std::string unwatched = trace("sh -c 'rm stop; (sleep 1; touch stop) & ./a.out'");
  CHECK(test::has(unwatched, " mark 1\n"));
  CHECK(!test::has(unwatched, " mark 7"));
}

TEST_CASE_FIXTURE(Programs, "a program gets a variant, and its next run starts with it") {
  write("main.cu", R"(#include <unistd.h>
#include <cstdio>
extern "C" int fake_foreign_launches();
__global__ void k(int* x, int n) { x[threadIdx.x] /= n; }
int main(int argc, char**) {
  // The first run goes on until the race is won, and the second never waits for the GPU.
  for (int i = 0; i < (argc == 1 ? 60000 : 3) && fake_foreign_launches() < 100; ++i) {
    k<<<1, 32>>>(nullptr, 7);
    if (argc == 1) cudaDeviceSynchronize(), usleep(1000);
  }
  std::printf("variants %d\n", fake_foreign_launches());
})");
  CHECK(built_and_traced("main.cu").ends_with("variants 100\n"));
  CHECK(trace("./a.out again").ends_with("variants 3\n"));
  CHECK(trace("CUKILN_SPECIALISE=0 ./a.out again").ends_with("variants 0\n"));
}
