/* The parts of a softmax: a share is power(top - logit) * reciprocal(all powers) >> 16. */
#ifndef KWS_SOFTMAX_H
#define KWS_SOFTMAX_H

#include <stdint.h>

#include "kws_compiler.h"

/* 2 to the power of minus `eighths` / 8, in Q15. */
static inline uint32_t power(uint32_t eighths)
{
    static const uint16_t halvings[8] = {32768, 30048, 27554, 25268, 23170, 21247, 19484, 17867};

    return (uint32_t)halvings[eighths % 8] >> (eighths / 8);
}

/* (2^31 - 1) / total, for a total of at least 2^15. ARMv6-M has no division. */
static inline uint32_t reciprocal(uint32_t total)
{
    uint32_t remainder = 0x7FFF, quotient = 0;
    int bit;

    KWS_ROLLED
    for (bit = 0; bit != 16; ++bit) {
        remainder = 2 * remainder + 1;
        quotient *= 2;
        if (remainder >= total) {
            remainder -= total;
            ++quotient;
        }
    }
    return quotient;
}

#endif
