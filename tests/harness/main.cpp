#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdlib>

int main(int argc, char** argv) {
  for (const char* name :
       {"CUKILN_PATH", "CUKILN_CACHE_DIR", "CUKILN_REBUILD", "CUKILN_LOG", "CUKILN_DEBUG",
        "CUKILN_SPECIALISE", "CUKILN_BUNDLES", "CUKILN_CACHE_LAYERS", "CUKILN_CACHE_SIZE_LIMIT",
        "CUKILN_REMOTE", "CUKILN_RETUNE"}) {
    ::unsetenv(name);
  }
  return doctest::Context(argc, argv).run();
}
