/* An M0 has no instruction for division, and the compiler's routine for 64 bits is large. */
#ifndef APP_DIVIDE_H
#define APP_DIVIDE_H

#include <stdint.h>

/* Divides in place, by at most 2^31, and returns the remainder. */
static inline uint32_t app_divide(uint64_t *number, uint32_t divisor)
{
    uint64_t bits = *number;
    uint32_t rest = 0;
    int step;

    for (step = 0; step != 64; ++step) {
        rest = rest << 1 | (uint32_t)(bits >> 63);
        bits <<= 1;
        if (rest >= divisor) {
            rest -= divisor;
            bits |= 1;
        }
    }
    *number = bits;
    return rest;
}

#endif
