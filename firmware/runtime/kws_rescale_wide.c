/* Three short loops over the sums serve every mix of widths, and each fits the M0+'s registers. */
#include "kws_kernels.h"

#ifdef KWS_ARM_DSP

KWS_LOOP uint32_t scaled(uint32_t sum, uint32_t multiplier, uint32_t bias)
{
    __asm__("smlawb %0, %1, %2, %0" : "+r"(bias) : "r"(sum), "r"(multiplier));
    return bias;
}

#define CLAMP(value, bits) __asm__("usat %0, #" #bits ", %0" : "+r"(value))

#else

KWS_LOOP uint32_t scaled(uint32_t sum, uint32_t multiplier, uint32_t bias)
{
    return KWS_SHIFTED(sum, 16) * multiplier + ((sum & 0xFFFFu) * multiplier >> 16) + bias;
}

#ifdef KWS_ARMV6M
/* Neither way has a branch, so that the time taken does not depend on the audio. */
#define CLAMP(value, bits)                                                                   \
    do {                                                                                     \
        uint32_t mask;                                                                       \
        KWS_ASSEMBLY("asrs %1, %0, #31\n bics %0, %1\n lsrs %1, %0, #" #bits "\n negs %1, %1\n" \
                     "asrs %1, #31\n lsrs %1, #32 - " #bits "\n orrs %0, %1\n"               \
                     "lsls %0, #32 - " #bits "\n lsrs %0, #32 - " #bits "\n"                 \
                     : "+l"(value), "=&l"(mask) : : "cc");                                   \
    } while (0)
#else
#define CLAMP(value, bits) ((value) = (int32_t)(value) < 0 ? 0 : (value) >> (bits) ? (1u << (bits)) - 1 : (value))
#endif

#endif

KWS_LOOP void scale(const kws_rescale_wide_t *layer, uint32_t *sums, const uint32_t *end)
{
    const uint16_t *multiplier = layer->multipliers;
    const int32_t *bias = layer->biases;
    const size_t lift = layer->lift, step = layer->multiplier_step;

    KWS_ROLLED
    do {
        *sums = scaled(*sums << lift, *multiplier, (uint32_t)*bias++);
        multiplier += step;
    } while (++sums != end);
}

KWS_LOOP void add(const kws_rescale_wide_t *layer, uint32_t *sums, const uint8_t *codes)
{
    const uint32_t *const end = sums + layer->skip_channels;
    const uint32_t multiplier = (uint32_t)layer->skip_multiplier;

    if (layer->skip_bits == 8) {
        KWS_ROLLED
        do {
            *sums += *codes++ * multiplier;
        } while (++sums != end);
        return;
    }
    KWS_ROLLED
    do {
        *sums += (codes[0] | (uint32_t)codes[1] << 8) * multiplier;
        codes += 2;
    } while (++sums != end);
}

KWS_LOOP void store(const kws_rescale_wide_t *layer, const uint32_t *sums, const uint32_t *end,
                    uint32_t *output)
{
    const size_t shift = layer->shift;

    if (layer->output_bits == 8) {
        uint8_t *code = (uint8_t *)output;

        KWS_ROLLED
        do {
            uint32_t value = KWS_SHIFTED(*sums, shift);

            CLAMP(value, 8);
            *code++ = (uint8_t)value;
        } while (++sums != end);
        return;
    }
    KWS_ROLLED
    do {
        uint32_t low = KWS_SHIFTED(sums[0], shift), high = KWS_SHIFTED(sums[1], shift);

        CLAMP(low, 15);
        CLAMP(high, 15);
        *output++ = low | high << 16;
    } while ((sums += 2) != end);
}

void kws_rescale_wide(const kws_rescale_wide_t *layer, uint32_t *sums, uint32_t *output,
                      const uint32_t *skip)
{
    uint32_t *next = sums;
    size_t position;

    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position, next += layer->channels) {
        scale(layer, next, next + layer->channels);
        if (skip) {
            add(layer, next, (const uint8_t *)(skip + position * layer->skip_words));
        }
    }
    store(layer, sums, next, output);
}
