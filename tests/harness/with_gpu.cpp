// Usage: with_gpu PROGRAM. Runs it, unless needs_gpu.cpp has ended this process first.

#include <unistd.h>

int main(int /*argc*/, char** argv) { return ::execv(argv[1], argv + 1); }
