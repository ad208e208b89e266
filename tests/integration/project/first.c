#include "kws.h"

#define main first_self_test
#include "my first/board/selftest.c"
