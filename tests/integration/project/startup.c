#include "my first/board/startup.c"
