/* Put before each source that is built with -fvisibility=hidden, it leaves only these names
 * visible. Windows takes them from visible.def. */
#pragma GCC visibility push(default)
#include "queries.h"
#pragma GCC visibility pop
