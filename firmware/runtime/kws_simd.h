/* The Arm DSP instructions that the kernels use, and the same in plain C for any other machine. */
#ifndef KWS_SIMD_H
#define KWS_SIMD_H

#include <stdint.h>

#include "kws_compiler.h"

#ifdef KWS_ARM_DSP

#define KWS_UNARY(name, instruction, plain)              \
    static inline uint32_t name(uint32_t a)              \
    {                                                    \
        uint32_t result;                                 \
        __asm__(instruction : "=r"(result) : "r"(a));    \
        return result;                                   \
    }
#define KWS_MAC(name, instruction, plain)                               \
    static inline uint32_t name(uint32_t a, uint32_t b, uint32_t sum)   \
    {                                                                   \
        __asm__(instruction " %0, %1, %2, %0" : "+r"(sum) : "r"(a), "r"(b)); \
        return sum;                                                     \
    }

#else

#define KWS_UNARY(name, instruction, plain) \
    static inline uint32_t name(uint32_t a) { return plain; }
#define KWS_MAC(name, instruction, plain) \
    static inline uint32_t name(uint32_t a, uint32_t b, uint32_t sum) { return sum + (plain); }

#endif

#define KWS_HALF(word, bit) ((uint32_t)(int16_t)((word) >> (bit)))
#define KWS_BYTE(word, bit) ((uint32_t)(int8_t)((word) >> (bit)))
#define KWS_PRODUCT(bit) (KWS_HALF(a, bit) * KWS_HALF(b, bit))

/* Bytes 0 and 2 of a word, or 1 and 3, each widened to a halfword. */
KWS_UNARY(kws_even_codes, "uxtb16 %0, %1", a & 0x00FF00FFu)
KWS_UNARY(kws_odd_codes, "uxtb16 %0, %1, ror #8", (a >> 8) & 0x00FF00FFu)
KWS_UNARY(kws_even_weights, "sxtb16 %0, %1", (KWS_BYTE(a, 0) & 0xFFFFu) | KWS_BYTE(a, 16) << 16)
KWS_UNARY(kws_odd_weights, "sxtb16 %0, %1, ror #8",
          (KWS_BYTE(a, 8) & 0xFFFFu) | KWS_BYTE(a, 24) << 16)

KWS_MAC(kws_add_both_products, "smlad", KWS_PRODUCT(0) + KWS_PRODUCT(16))
KWS_MAC(kws_add_low_product, "smlabb", KWS_PRODUCT(0))
KWS_MAC(kws_add_high_product, "smlatt", KWS_PRODUCT(16))

/* Adds the four codes of the first word. The second must be zero. */
KWS_MAC(kws_add_codes, "usada8", b + (a & 0xFFu) + (a >> 8 & 0xFFu) + (a >> 16 & 0xFFu) + (a >> 24))

/* Adds the four products of a word of weights and a word of codes, already widened. */
static inline uint32_t kws_dot(uint32_t weights, uint32_t even, uint32_t odd, uint32_t sum)
{
    sum = kws_add_both_products(kws_even_weights(weights), even, sum);
    return kws_add_both_products(kws_odd_weights(weights), odd, sum);
}

#endif
