/* The image has no C library, but gcc may call these in code that was tuned for another core.
 * Volatile, or it would turn each loop into a call of the function itself. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t bytes)
{
    while (bytes--) {
        ((volatile char *)to)[bytes] = ((const char *)from)[bytes];
    }
    return to;
}

void *memset(void *to, int value, size_t bytes)
{
    while (bytes--) {
        ((volatile char *)to)[bytes] = (char)value;
    }
    return to;
}
