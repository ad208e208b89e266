#include "kws_kernels.h"

/* four_sums gives the weights of the next group. */
#ifdef KWS_ARMV6M

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *corner,
                                   const uint32_t *offsets, const uint32_t *end, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, corner), *weight KWS_IN(r1, weights);
    register const uint32_t *offset KWS_IN(r2, offsets), *last KWS_IN(r3, end);
    register uint32_t *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("mov r12, r3\n mov lr, r4\n"
                 "movs r3, #0\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "1: ldm r2!, {r3}\n lsls r3, #2\n ldr r3, [r0, r3]\n ldm r1!, {r4}\n"
                 KWS_FOUR_PRODUCTS("r8", "r9", "r10", "r11") "cmp r2, r12\n bne 1b\n"
                 "mov r3, r8\n mov r4, r9\n mov r5, r10\n mov r6, r11\n"
                 "mov r2, lr\n stm r2!, {r3, r4, r5, r6}\n"
                 : "+l"(weight), "+l"(offset), "+l"(last), "+l"(sum)
                 : "l"(codes)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#else

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *corner,
                                   const uint32_t *offsets, const uint32_t *end, uint32_t *sums)
{
    uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;

    KWS_ROLLED
    do {
        const uint8_t *const codes = (const uint8_t *)(corner + *offsets++);
        const uint32_t word = *weights++;

        sum0 += KWS_WEIGHT(word, 0) * codes[0];
        sum1 += KWS_WEIGHT(word, 1) * codes[1];
        sum2 += KWS_WEIGHT(word, 2) * codes[2];
        sum3 += KWS_WEIGHT(word, 3) * codes[3];
    } while (offsets != end);
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
    return weights;
}

#endif

void kws_depthwise(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums)
{
    const uint32_t *const offsets = layer->offsets, *const end = offsets + layer->taps;
    size_t position;

    window += layer->start_words;
    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        const uint32_t *weights = (const uint32_t *)layer->weights;
        const uint32_t *corner = window + position * layer->step_words;
        const uint32_t *const last = corner + layer->groups;

        KWS_ROLLED
        do {
            weights = four_sums(weights, corner, offsets, end, sums);
            sums += 4;
        } while (++corner != last);
    }
}
