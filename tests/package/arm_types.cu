// What g++ for Arm says of these types. A kernel must agree, or it would misread its arguments.
#include <climits>
#include <cstdarg>
#include <limits>

struct Gap {
  char first;
  int : 4;
  char last;
};
struct Break {
  char first;
  long : 0;
  char last;
};

static_assert(char(-1) > 0 && CHAR_MAX == 255 && !std::numeric_limits<char>::is_signed);
static_assert(sizeof(std::va_list) == 32);
static_assert(sizeof(Gap) == 4 && alignof(Gap) == 4);
static_assert(sizeof(Break) == 16 && alignof(Break) == 8);
