/* Depthwise layers for Helium and NEON: 16 channels at a time, and then the rest by fours.
 * The weights of each such block lie together, by tap. The sums are of the codes less 128, which
 * the biases make up for; so two products fit 16 bits. */
#include "kws_kernels.h"

#if defined(KWS_HELIUM)

#include <arm_mve.h>

typedef struct {
    int16x8_t even, odd;
} products_t;

KWS_LOOP products_t products(const int8_t *weights, const uint32_t *corner)
{
    const int8x16_t codes = veorq_s8(vldrbq_s8((const int8_t *)corner), vdupq_n_s8(-128));
    const int8x16_t factors = vldrbq_s8(weights);
    products_t made;

    made.even = vmullbq_int_s8(codes, factors);
    made.odd = vmulltq_int_s8(codes, factors);
    return made;
}

KWS_LOOP void sixteen_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                           size_t taps, int32_t *sums)
{
    int32x4x4_t totals; /* each of every fourth channel */
    products_t one = products(weights, corner);

    if (taps % 2 == 0) {
        const products_t other = products(weights += 16, corner + *++offsets);

        one.even = vaddq_s16(one.even, other.even);
        one.odd = vaddq_s16(one.odd, other.odd);
    }
    totals.val[0] = vmovlbq_s16(one.even);
    totals.val[1] = vmovlbq_s16(one.odd);
    totals.val[2] = vmovltq_s16(one.even);
    totals.val[3] = vmovltq_s16(one.odd);
    /* Every vector register is in use, and compilers would spill. */
    if ((taps = (taps - 1) / 2) != 0) {
        const uint32_t *first, *second;

        KWS_ASSEMBLY("dls lr, %[pairs]\n"
                     "1: ldrd %[first], %[second], [%[offsets], #4]\n add %[offsets], #8\n"
                     "add %[first], %[corner], %[first], lsl #2\n vldrb.u8 q4, [%[first]]\n"
                     "add %[second], %[corner], %[second], lsl #2\n vadd.i8 q4, q4, %[half]\n"
                     "vldrb.u8 q5, [%[weights], #16]\n vmullb.s8 q6, q4, q5\n"
                     "vldrb.u8 q7, [%[second]]\n vmullt.s8 q4, q4, q5\n vadd.i8 q7, q7, %[half]\n"
                     "vldrb.u8 q5, [%[weights], #32]!\n"
                     "vmullb.s8 q5, q7, q5\n vadd.i16 q6, q6, q5\n vldrb.u8 q5, [%[weights]]\n"
                     "vmullt.s8 q7, q7, q5\n vadd.i16 q4, q4, q7\n"
                     "vqdmlah.s32 %q[third], q6, %[down]\n vmovlb.s16 q6, q6\n"
                     "vadd.i32 %q[first_sums], %q[first_sums], q6\n"
                     "vqdmlah.s32 %q[fourth], q4, %[down]\n vmovlb.s16 q4, q4\n"
                     "vadd.i32 %q[second_sums], %q[second_sums], q4\n le lr, 1b\n"
                     : [first_sums] "+w"(totals.val[0]), [second_sums] "+w"(totals.val[1]),
                       [third] "+w"(totals.val[2]), [fourth] "+w"(totals.val[3]),
                       [first] "=&r"(first), [second] "=&r"(second), [offsets] "+r"(offsets),
                       [weights] "+r"(weights)
                     : [corner] "r"(corner), [pairs] "r"(taps), [half] "r"(128),
                       [down] "r"(1 << 15) /* adds the top halves */
                     : "q4", "q5", "q6", "q7", "lr", "memory");
    }
    vst4q_s32(sums, totals);
}

KWS_LOOP void four_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                        size_t taps, int32_t *sums)
{
    int32x4_t total = vdupq_n_s32(0);

    KWS_ROLLED
    do {
        const uint32x4_t codes = vsubq_n_u32(vldrbq_u32((const uint8_t *)(corner + *offsets++)), 128);

        total = vaddq_s32(total, vmulq_s32(vreinterpretq_s32_u32(codes), vldrbq_s32(weights)));
        weights += 4;
    } while (--taps);
    vstrwq_s32(sums, total);
}

#elif defined(KWS_NEON)

#include <arm_neon.h>

KWS_LOOP void sixteen_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                           size_t taps, int32_t *sums)
{
    int32x4_t first = vdupq_n_s32(0), second = first, third = first, fourth = first;

    KWS_ROLLED
    do {
        const int8_t *const at = (const int8_t *)(corner + *offsets++);
        const int8x16_t codes = veorq_s8(vld1q_s8(at), vdupq_n_s8(-128)), factors = vld1q_s8(weights);
        const int16x8_t low = vmull_s8(vget_low_s8(codes), vget_low_s8(factors));
        const int16x8_t high = vmull_high_s8(codes, factors);

        first = vaddw_s16(first, vget_low_s16(low));
        second = vaddw_high_s16(second, low);
        third = vaddw_s16(third, vget_low_s16(high));
        fourth = vaddw_high_s16(fourth, high);
        weights += 16;
    } while (--taps);
    vst1q_s32(sums, first);
    vst1q_s32(sums + 4, second);
    vst1q_s32(sums + 8, third);
    vst1q_s32(sums + 12, fourth);
}

KWS_LOOP void four_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                        size_t taps, int32_t *sums)
{
    const uint32_t *words = (const uint32_t *)(const void *)weights;
    int32x4_t total = vdupq_n_s32(0);

    KWS_ROLLED
    do {
        const int8x8_t codes = vcreate_s8(corner[*offsets++] ^ 0x80808080u);

        total = vaddw_s16(total, vget_low_s16(vmull_s8(codes, vcreate_s8(*words++))));
    } while (--taps);
    vst1q_s32(sums, total);
}

#else

KWS_LOOP void some_sums(const int8_t *weights, const uint32_t *corner, const uint32_t *offsets,
                        size_t taps, int32_t *sums, size_t channels)
{
    size_t channel, tap;

    for (channel = 0; channel != channels; ++channel) {
        int32_t total = 0;

        for (tap = 0; tap != taps; ++tap) {
            const uint8_t *const codes = (const uint8_t *)(corner + offsets[tap]);

            total += weights[tap * channels + channel] * (codes[channel] - 128);
        }
        sums[channel] = total;
    }
}

#define sixteen_sums(...) some_sums(__VA_ARGS__, 16)
#define four_sums(...) some_sums(__VA_ARGS__, 4)

#endif

void kws_depthwise_vector(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums)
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
        for (count = groups / 4; count; --count, weights += 16 * taps, corner += 4, sums += 16) {
            sixteen_sums(weights, corner, offsets, taps, (int32_t *)sums);
        }
        KWS_ROLLED
        for (count = groups % 4; count; --count, weights += 4 * taps, corner += 1, sums += 4) {
            four_sums(weights, corner, offsets, taps, (int32_t *)sums);
        }
    }
}
