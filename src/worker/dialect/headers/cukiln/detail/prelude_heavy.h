// The rest of what nvcc supplies unasked, for a file that turns out to need it.
#pragma once
#include "../../algorithm"
#include "../../cstdlib"
#include "../../cstring"
#include "../../limits"
#include "../../type_traits"
#include "../../utility"
