#include "wake.h"

#define main second_self_test
#include "my second/board/selftest.c"
