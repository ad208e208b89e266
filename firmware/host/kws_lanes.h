/* Loops over vectors of floats, for training. */
#include <stddef.h>

#define LANES 8

typedef float lanes_t __attribute__((vector_size(4 * LANES), aligned(4)));

#define AT(pointer) (*(lanes_t *)(pointer))
#define FOR(name, count) for (ptrdiff_t name = 0; name < (count); name++)
/* The last lanes overlap those before them, so a loop's body must bear being repeated. */
#define FOR_LANES(c, channels)                                    \
    for (ptrdiff_t block = 0, c = 0; block * LANES < (channels); \
         block++, c = least(c + LANES, (channels) - LANES))

static const lanes_t zeros;

static ptrdiff_t least(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }
