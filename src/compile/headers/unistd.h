#pragma once
#include "cukiln/detail/host_only.h"

#define _POSIX_VERSION 200809L
