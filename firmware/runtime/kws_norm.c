#include "kws_kernels.h"

#define LEAST_VARIANCE 16u

/* ARMv6-M has no division. Neither this nor the root branches, so their time is fixed. */
KWS_LOOP uint32_t quotient(uint32_t value, uint32_t divisor)
{
    uint32_t remainder = 0;
    int bit;

    KWS_ROLLED
    for (bit = 0; bit != 32; ++bit) {
        uint32_t is_short;

        remainder = (remainder << 1 | value >> 31) - divisor;
        is_short = KWS_SIGN(remainder);
        remainder += divisor & is_short;
        value = 2 * value + 1 + is_short;
    }
    return value;
}

KWS_LOOP uint32_t square_root(uint32_t value)
{
    uint32_t root = 0, bit;

    KWS_ROLLED
    for (bit = 1u << 15; bit; bit >>= 1) {
        const uint32_t tried = root | bit;

        root = tried ^ (bit & KWS_SIGN(value - tried * tried));
    }
    return root;
}

void kws_norm(const kws_norm_t *layer, const uint32_t *input, uint32_t *sums)
{
    const size_t count = layer->channels;
    uint32_t total = 0, mean, scale;
    size_t index;

    KWS_ROLLED
    for (index = 0; index != count; ++index) {
        total += sums[index] = (uint32_t)kws_widened(input, index, layer->bits);
    }
    mean = quotient(total, (uint32_t)count);
    total = 0;
    KWS_ROLLED
    for (index = 0; index != count; ++index) {
        const uint32_t centred = sums[index] -= mean;

        total += centred * centred >> 9;
    }
    scale = square_root((quotient(8 * total, (uint32_t)count) + LEAST_VARIANCE) << 8);
    scale = quotient(1u << 26, scale);
    KWS_ROLLED
    for (index = 0; index != count; ++index) {
        sums[index] = KWS_SHIFTED(sums[index] * scale, 14);
    }
}
