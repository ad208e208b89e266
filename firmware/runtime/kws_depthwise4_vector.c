/* Depthwise layers with 4-bit weights, for Helium and NEON: 16 channels at a time, and then the rest
 * by fours. The weights of each such block lie together, by tap. A byte holds one of the first half
 * of the block in its low nibble, and one of the second half in its high nibble. With up to 18 taps,
 * the sums fit 16 bits. */
#include "kws_kernels.h"

#if defined(KWS_HELIUM)

#include <arm_mve.h>

KWS_LOOP void store_eight(int32_t *sums, int16x8_t totals)
{
    int32x4x2_t wide;

    wide.val[0] = vmovlbq_s16(totals);
    wide.val[1] = vmovltq_s16(totals);
    vst2q_s32(sums, wide);
}

KWS_LOOP void sixteen_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                           size_t taps, int32_t *sums)
{
    int16x8_t first = vdupq_n_s16(0), second = first;

    KWS_ROLLED
    do {
        const uint8_t *const codes = (const uint8_t *)(corner + *offsets++);
        const int16x8_t both = vldrbq_s16(weights), low = vshrq_n_s16(vshlq_n_s16(both, 12), 12);

        first = vaddq_s16(first, vmulq_s16(vreinterpretq_s16_u16(vldrbq_u16(codes)), low));
        second = vaddq_s16(second, vmulq_s16(vreinterpretq_s16_u16(vldrbq_u16(codes + 8)),
                                             vshrq_n_s16(both, 4)));
        weights += 8;
    } while (--taps);
    store_eight(sums, first);
    store_eight(sums + 8, second);
}

#elif defined(KWS_NEON)

#include <arm_neon.h>

KWS_LOOP void sixteen_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                           size_t taps, int32_t *sums)
{
    int16x8_t first = vdupq_n_s16(0), second = first;

    KWS_ROLLED
    do {
        const uint8x16_t codes = vld1q_u8((const uint8_t *)(corner + *offsets++));
        const int16x8_t both = vmovl_s8(vld1_s8(weights)), low = vshrq_n_s16(vshlq_n_s16(both, 12), 12);

        first = vmlaq_s16(first, vreinterpretq_s16_u16(vmovl_u8(vget_low_u8(codes))), low);
        second = vmlaq_s16(second, vreinterpretq_s16_u16(vmovl_high_u8(codes)), vshrq_n_s16(both, 4));
        weights += 8;
    } while (--taps);
    vst1q_s32(sums, vmovl_s16(vget_low_s16(first)));
    vst1q_s32(sums + 4, vmovl_high_s16(first));
    vst1q_s32(sums + 8, vmovl_s16(vget_low_s16(second)));
    vst1q_s32(sums + 12, vmovl_high_s16(second));
}

#else

KWS_LOOP void sixteen_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                           size_t taps, int32_t *sums)
{
    size_t channel, tap;

    for (channel = 0; channel != 16; ++channel) {
        uint32_t total = 0;

        for (tap = 0; tap != taps; ++tap) {
            const uint8_t *const codes = (const uint8_t *)(corner + offsets[tap]);

            total += KWS_NIBBLE(weights[8 * tap + channel % 8], channel / 8) * codes[channel];
        }
        sums[channel] = (int16_t)total;
    }
}

#endif

KWS_LOOP void four_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                        size_t taps, uint32_t *sums)
{
    uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;

    KWS_ROLLED
    do {
        const uint8_t *const codes = (const uint8_t *)(corner + *offsets++);

        sum0 += KWS_NIBBLE(weights[0], 0) * codes[0];
        sum1 += KWS_NIBBLE(weights[1], 0) * codes[1];
        sum2 += KWS_NIBBLE(weights[0], 1) * codes[2];
        sum3 += KWS_NIBBLE(weights[1], 1) * codes[3];
        weights += 2;
    } while (--taps);
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
}

void kws_depthwise4_vector(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums)
{
    const uint32_t *const offsets = layer->offsets;
    const size_t taps = layer->taps, groups = layer->groups;
    size_t position, count;

    window += layer->start_words;
    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        const int8_t *weights = (const int8_t *)layer->weights;
        const uint32_t *corner = window + position * layer->step_words;

        KWS_ROLLED
        for (count = groups / 4; count; --count, weights += 8 * taps, corner += 4, sums += 16) {
            sixteen_sums(weights, corner, offsets, taps, (int32_t *)sums);
        }
        KWS_ROLLED
        for (count = groups % 4; count; --count, weights += 2 * taps, corner += 1, sums += 4) {
            four_sums(weights, corner, offsets, taps, sums);
        }
    }
}
