/* Depthwise layers whose codes and weights are not both bytes. The including file defines KERNEL,
 * CODE_BITS and WEIGHT_BITS. four_sums gives the weights of the next group. */
#include "kws_kernels.h"
#include "kws_simd.h"

#if WEIGHT_BITS == 4
typedef uint16_t unit_t;
#else
typedef uint32_t unit_t;
#endif

#ifdef KWS_ARMV6M

/* Each leaves the next code in r5, or the next weight in r6. r3 starts as the tap's offset. */
#if CODE_BITS == 8
#define CODE0 "ldr r3, [r0, r3]\n uxtb r5, r3\n"
#define CODE1 "lsrs r3, #8\n uxtb r5, r3\n"
#define CODE2 CODE1
#define CODE3 "lsrs r5, r3, #8\n"
#else
#define CODE0 "adds r3, r0\n ldrh r5, [r3]\n"
#define CODE1 "ldrh r5, [r3, #2]\n"
#define CODE2 "ldrh r5, [r3, #4]\n"
#define CODE3 "ldrh r5, [r3, #6]\n"
#endif

#if WEIGHT_BITS == 4
#define NIBBLE(above) "lsls r6, r4, #" #above "\n asrs r6, #28\n"
#define WEIGHT0 "ldrh r4, [r1]\n adds r1, #2\n" NIBBLE(28)
#define WEIGHT1 NIBBLE(24)
#define WEIGHT2 NIBBLE(20)
#define WEIGHT3 NIBBLE(16)
#elif WEIGHT_BITS == 8
#define WEIGHT0 "ldm r1!, {r4}\n sxtb r6, r4\n"
#define WEIGHT1 "asrs r4, #8\n sxtb r6, r4\n"
#define WEIGHT2 WEIGHT1
#define WEIGHT3 "asrs r6, r4, #8\n"
#else
#define WEIGHT0 "ldm r1!, {r4}\n sxth r6, r4\n"
#define WEIGHT1 "asrs r6, r4, #16\n"
#define WEIGHT2 WEIGHT0
#define WEIGHT3 WEIGHT1
#endif

#define ADD(channel, sum) CODE##channel WEIGHT##channel "muls r5, r6\n add " sum ", r5\n"

KWS_LOOP const unit_t *four_sums(const unit_t *weights, const uint32_t *corner,
                                 const uint32_t *offsets, const uint32_t *end, uint32_t *sums)
{
    register const void *codes KWS_IN(r0, corner);
    register const unit_t *weight KWS_IN(r1, weights);
    register const uint32_t *offset KWS_IN(r2, offsets), *last KWS_IN(r3, end);
    register uint32_t *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("mov r12, r3\n mov lr, r4\n"
                 "movs r3, #0\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "1: ldm r2!, {r3}\n lsls r3, #2\n"
                 ADD(0, "r8") ADD(1, "r9") ADD(2, "r10") ADD(3, "r11") "cmp r2, r12\n bne 1b\n"
                 "mov r3, r8\n mov r4, r9\n mov r5, r10\n mov r6, r11\n"
                 "mov r2, lr\n stm r2!, {r3, r4, r5, r6}\n"
                 : "+l"(weight), "+l"(offset), "+l"(last), "+l"(sum)
                 : "l"(codes)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#else

/* Halves of words, which the DSP instructions multiply where they lie. */
KWS_LOOP uint32_t code_of(const uint32_t *codes, int channel)
{
#if CODE_BITS == 8
    return KWS_HALF(channel % 2 ? kws_odd_codes(*codes) : kws_even_codes(*codes), channel / 2 * 16);
#else
    return KWS_HALF(codes[channel / 2], channel % 2 * 16);
#endif
}

KWS_LOOP uint32_t weight_of(const unit_t *weights, int channel)
{
#if WEIGHT_BITS == 4
    return KWS_NIBBLE(*weights, channel);
#elif WEIGHT_BITS == 8
    return KWS_HALF(channel % 2 ? kws_odd_weights(*weights) : kws_even_weights(*weights), channel / 2 * 16);
#else
    return KWS_HALF(weights[channel / 2], channel % 2 * 16);
#endif
}

KWS_LOOP const unit_t *four_sums(const unit_t *weights, const uint32_t *corner,
                                 const uint32_t *offsets, const uint32_t *end, uint32_t *sums)
{
    uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;

    KWS_ROLLED
    do {
        const uint32_t *const codes = corner + *offsets++;

        sum0 += weight_of(weights, 0) * code_of(codes, 0);
        sum1 += weight_of(weights, 1) * code_of(codes, 1);
        sum2 += weight_of(weights, 2) * code_of(codes, 2);
        sum3 += weight_of(weights, 3) * code_of(codes, 3);
        weights += WEIGHT_BITS == 16 ? 2 : 1;
    } while (offsets != end);
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
    return weights;
}

#endif

void KERNEL(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums)
{
    const uint32_t *const offsets = layer->offsets, *const end = offsets + layer->taps;
    size_t position;

    window += layer->start_words;
    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        const unit_t *weights = (const unit_t *)layer->weights;
        const uint32_t *corner = window + position * layer->step_words;
        const uint32_t *const last = sums + 4 * layer->groups;

        KWS_ROLLED
        do {
            weights = four_sums(weights, corner, offsets, end, sums);
            corner += CODE_BITS / 8;
            sums += 4;
        } while (sums != last);
    }
}
