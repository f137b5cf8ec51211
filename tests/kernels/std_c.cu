// Each kernel of this folder that is called `check` stores the line of its first failed EXPECT.
#include <assert.h>
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <cerrno>
#include <climits>

#include "expect.cuh"

struct Record {
  char tag;
  double value;
};
static_assert(offsetof(Record, value) == 8, "");
static_assert(INFINITY > FLT_MAX && HUGE_VAL > DBL_MAX && 1 + FLT_EPSILON > 1, "");
static_assert(sizeof(std::sqrt(1.0f)) == 4 && sizeof(std::sqrt(1)) == 8, "");
static_assert(sizeof(std::fmax(1.0f, 2.0)) == 8 && alignof(std::max_align_t) == 16, "");
#if INT64_MAX != 0x7fffffffffffffff || UINT32_C(1) - 2 < 0 || INT_MIN >= 0 || SIZE_MAX < UINT32_MAX
#error the limits must work in the preprocessor
#endif

__global__ void check(int* failed, int one) {
  assert(one == 1);
  EXPECT(std::sqrt(4 * one) == 2 && pow(2, 3 * one) == 8 && std::hypot(2, 3, 6 * one) == 7);
  EXPECT(std::abs(-2.5f * one) == 2.5f && std::abs(-2 * one) == 2 && std::ldexp(one, 3) == 8);
  EXPECT(std::isnan(NAN * one) && !std::isnan(one) && std::isinf(INFINITY) && std::signbit(-0.0));
  EXPECT(std::fpclassify(FLT_TRUE_MIN * one) == FP_SUBNORMAL && std::fpclassify(0) == FP_ZERO);
  EXPECT(std::isnormal(DBL_MIN * one) && std::isunordered(NAN, one) && std::isless(one, 1.5f));
  EXPECT(std::lround(2.5f * one) == 3 && std::fabs(std::cos(M_PI * one) + 1) < 1e-15);

  char text[16];
  strcat(strcpy(text, "abc"), "abd");
  EXPECT(strlen(text) == 6 && std::strcmp(text, "abcabe") < 0 && strncmp(text, "abcx", 3) == 0);
  EXPECT(strcmp("ab", "abc") < 0 && strcmp("abc", "ab") > 0 && memcmp("\xff", "\x01", 1) > 0);
  EXPECT(strchr(text, 'b') == text + 1 && strrchr(text, 'b') == text + 4 && !strchr(text, 'z'));
  EXPECT(strstr(text, "abd") == text + 3 && !strstr(text, "x") && strpbrk(text, "dc") == text + 2);
  EXPECT(strspn(text, "ab") == 2 && strcspn(text, "d") == 5);
  memmove(text + one, text, 6);
  text[7] = 0;
  EXPECT(strcmp(strncat(text, "xyz", 2), "aabcabdxy") == 0);
  EXPECT(isalpha('q') && !isalpha('[') && std::toupper('q') == 'Q' && isspace('\n') &&
         ispunct('!'));
  EXPECT(div(7 * one, 2).quot == 3 && std::div(-7L, 2L).rem == -1);
  int* zeros = static_cast<int*>(calloc(4, sizeof(int)));
  EXPECT(zeros && zeros[3] == 0);
  free(zeros);
  EXPECT(static_cast<int>((static_cast<unsigned __int128>(one) << 100) >> 99) == 2);
}
