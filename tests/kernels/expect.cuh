#pragma once

#define EXPECT(...) \
  if (!(__VA_ARGS__) && *failed == 0) *failed = __LINE__
