/* The C interface from C99. With the argument "gpu" it also checks what the kernel computed. */

#include <cukiln/cukiln.h>

#include <stdio.h>
#include <string.h>

struct Range {
  int first, last;
};

static int failures = 0;

static void expect(cukiln_status got, cukiln_status wanted, const char* message, int line) {
  if (got == wanted && (!message || strstr(cukiln_last_error(), message))) return;
  printf("line %d: status %d: %s\n", line, (int)got, cukiln_last_error());
  ++failures;
}
#define OK(call) expect(call, CUKILN_OK, NULL, __LINE__)
#define FAILS(call, status, message) expect(call, status, message, __LINE__)

int main(int argc, char** argv) {
  const char* paths[] = {SOURCE_DIR "/tests/c", NULL};
  const char* flags[] = {"-DOFFSET=10", NULL};
  cukiln_loader* loader = NULL;
  cukiln_module* module = NULL;
  cukiln_kernel* kernel = NULL;
  OK(cukiln_create_loader(paths, BINARY_DIR "/cukiln-cache", &loader));
  FAILS(cukiln_load(loader, "absent", NULL, &module), CUKILN_NOT_FOUND_ERROR, "absent.cu");
  FAILS(cukiln_load(loader, "scale", NULL, &module), CUKILN_COMPILE_ERROR, "OFFSET");
  FAILS(cukiln_find_kernel(module, "scale", &kernel), CUKILN_ARGUMENT_ERROR, "module is null");
  OK(cukiln_load(loader, "scale", flags, &module));
  OK(cukiln_find_kernel(module, "scale", &kernel));
  cukiln_destroy_loader(loader);
  cukiln_destroy_module(module);

  unsigned host[4] = {1, 2, 3, 4};
  void* device = NULL;
  OK(cukiln_allocate(sizeof host, &device));
  OK(cukiln_upload(device, host, sizeof host, NULL));
  const struct Range range = {1, 3};
  const cukiln_config config = {.grid = {1}, .block = {4}};
  cukiln_arg args[] = {cukiln_pointer(device, "uint32_t"), cukiln_double(2),
                       cukiln_value(&range, sizeof range, "struct Range"), cukiln_bool(7),
                       cukiln_int(-1)};
  OK(cukiln_launch(kernel, &config, args, 5));
  OK(cukiln_synchronize(NULL));
  OK(cukiln_download(host, device, sizeof host, NULL));
  const unsigned expected[4] = {1, 13, 15, 4};
  if (argc > 1 && strcmp(argv[1], "gpu") == 0 && memcmp(host, expected, sizeof host) != 0) {
    printf("the kernel gave %u %u %u %u\n", host[0], host[1], host[2], host[3]);
    ++failures;
  }

#define REFUSED(index, argument, message)                                           \
  do {                                                                              \
    const cukiln_arg right = args[index];                                           \
    args[index] = argument;                                                         \
    FAILS(cukiln_launch(kernel, &config, args, 5), CUKILN_ARGUMENT_ERROR, message); \
    args[index] = right;                                                            \
  } while (0)
  REFUSED(0, cukiln_pointer(device, "float"), "is float*, but the kernel takes unsigned int*");
  REFUSED(0, cukiln_pointer(device, "const unsigned"), "read-only");
  REFUSED(0, cukiln_pointer(device, NULL), "argument 1 lacks its type");
  REFUSED(2, cukiln_value(&range, 4, "Range"), "4 bytes on the host, 8 on the device");
  REFUSED(4, cukiln_double(1), "argument 5 (extra) is double");
  REFUSED(4, cukiln_uint(40000), "40000, which does not fit");
  FAILS(cukiln_launch(kernel, &config, args, 4), CUKILN_ARGUMENT_ERROR, "takes 5 arguments");

  cukiln_config unclean = config;
  unclean.reserved[7] = 1;
  FAILS(cukiln_launch(kernel, &unclean, args, 5), CUKILN_ARGUMENT_ERROR, "must be zero");

  OK(cukiln_free(device));
  cukiln_destroy_kernel(kernel);
  return failures != 0;
}
