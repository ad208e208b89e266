#include "kws_kernels.h"
#include "kws_simd.h"

#ifdef KWS_ARM_DSP

#define TAP(codes, word, operation, also)                                                   \
    "uxtb16 r12, " codes "\n sxtb16 lr, " word "\n"                                         \
    operation "bb r8, r12, lr" also("r8") "\n" operation "tt r10, r12, lr" also("r10") "\n" \
    "uxtb16 r12, " codes ", ror #8\n sxtb16 lr, " word ", ror #8\n"                         \
    operation "bb r9, r12, lr" also("r9") "\n" operation "tt r11, r12, lr" also("r11") "\n"
#define NOTHING(sum) ""
#define PLUS(sum) ", " sum
#define LOAD(codes, word) "ldr " codes ", [r2], #4\n ldr " word ", [r1], #4\n"
#define CODES(codes) "ldr " codes ", [r0, " codes ", lsl #2]\n"

/* The first tap, at offset zero, starts the sums. The others go two at a time, counted in r3.
 * The stack holds the second offset's place, the taps left, the sums' place and the last corner. */
KWS_LOOP void one_position(const kws_depthwise_t *layer, const uint32_t *corner, uint32_t *sums)
{
    register const void *codes KWS_IN(r0, corner), *weight KWS_IN(r1, layer->weights);
    register const uint32_t *offset KWS_IN(r2, layer->offsets + 1);
    register size_t taps KWS_IN(r3, layer->taps - 1u);
    register const uint32_t *sum KWS_IN(r4, sums), *end KWS_IN(r5, corner + layer->groups);

    KWS_ASSEMBLY("push {r2, r3, r4, r5, r7}\n"
                 "0: ldr r2, [sp]\n ldr r3, [sp, #4]\n ldr r4, [r0]\n ldr r6, [r1], #4\n"
                 TAP("r4", "r6", "smul", NOTHING) "lsrs r3, #1\n bcs 3f\n beq 2f\n"
                 "1:\n" LOAD("r4", "r6") LOAD("r5", "r7") CODES("r4") CODES("r5")
                 TAP("r4", "r6", "smla", PLUS) TAP("r5", "r7", "smla", PLUS)
                 "subs r3, #1\n bne 1b\n"
                 "2: ldr r4, [sp, #8]\n ldr r5, [sp, #12]\n adds r0, #4\n"
                 "str r9, [r4, #4]\n str r10, [r4, #8]\n str r11, [r4, #12]\n str r8, [r4], #16\n"
                 "str r4, [sp, #8]\n cmp r0, r5\n bne 0b\n b 4f\n"
                 "3:\n" LOAD("r4", "r6") CODES("r4") TAP("r4", "r6", "smla", PLUS) "bne 1b\n b 2b\n"
                 "4: pop {r2, r3, r4, r5, r7}\n"
                 : "+r"(codes), "+r"(weight), "+r"(sum)
                 : "r"(offset), "r"(taps), "r"(end)
                 : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#else

KWS_LOOP void one_position(const kws_depthwise_t *layer, const uint32_t *corner, uint32_t *sums)
{
    const uint32_t *weights = (const uint32_t *)layer->weights;
    size_t group, tap;

    KWS_ROLLED
    for (group = 0; group != layer->groups; ++group, sums += 4) {
        uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;

        KWS_ROLLED
        for (tap = 0; tap != layer->taps; ++tap) {
            const uint32_t codes = corner[group + layer->offsets[tap]], word = *weights++;

            sum0 = kws_add_low_product(kws_even_weights(word), kws_even_codes(codes), sum0);
            sum2 = kws_add_high_product(kws_even_weights(word), kws_even_codes(codes), sum2);
            sum1 = kws_add_low_product(kws_odd_weights(word), kws_odd_codes(codes), sum1);
            sum3 = kws_add_high_product(kws_odd_weights(word), kws_odd_codes(codes), sum3);
        }
        sums[0] = sum0;
        sums[1] = sum1;
        sums[2] = sum2;
        sums[3] = sum3;
    }
}

#endif

void kws_depthwise_dsp(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums)
{
    size_t position;

    window += layer->start_words;
    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        one_position(layer, window + position * layer->step_words, sums + position * 4 * layer->groups);
    }
}
