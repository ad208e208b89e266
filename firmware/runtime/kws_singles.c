/* Sparse layers that keep single weights, each with a byte for the index of its input. A word holds
 * two: the first's index, the second's weight, the second's index, the first's weight. */
#include "kws_kernels.h"

#if defined(KWS_ARMV6M)

#define ADD "ldrb r3, [r0, r3]\n muls r3, r6\n adds r2, r3\n"
#define TWO_WEIGHTS                                               \
    "ldm r1!, {r4}\n uxtb r3, r4\n asrs r6, r4, #24\n" ADD        \
    "rev16 r4, r4\n lsrs r3, r4, #24\n sxtb r6, r4\n" ADD

/* r8 is the bytes of each output, and r12 their end. An odd count of words enters half-way. */
KWS_LOOP void one_position(const kws_singles_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->entries);
    register size_t bytes KWS_IN(r3, 2u * layer->kept);
    register uint32_t *last KWS_IN(r4, sums + layer->outputs), *sum KWS_IN(r5, sums);

    KWS_ASSEMBLY("mov r8, r3\n mov r9, r4\n mov r12, r1\n"
                 "0: movs r2, #0\n add r12, r8\n mov r3, r8\n lsrs r3, #3\n bcs 2f\n"
                 "1:\n" TWO_WEIGHTS "2:\n" TWO_WEIGHTS "cmp r1, r12\n bne 1b\n"
                 "stm r5!, {r2}\n cmp r5, r9\n bne 0b\n"
                 : "+l"(weight), "+l"(bytes), "+l"(sum), "+l"(last)
                 : "l"(codes)
                 : "r2", "r6", "r8", "r9", "r12", "cc", "memory");
}

#elif defined(KWS_ARM_DSP)

#define TWO_WEIGHTS                                                                  \
    "ldrb r3, [r1]\n ldrb r8, [r1, #2]\n ldr r6, [r1], #4\n"                         \
    "ldrb r3, [r0, r3]\n ldrb r8, [r0, r8]\n sxtb16 r6, r6, ror #8\n"                \
    "orr r3, r8, r3, lsl #16\n smlad r9, r3, r6, r9\n"

KWS_LOOP void one_position(const kws_singles_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->entries);
    register size_t kept KWS_IN(r2, layer->kept + 2u);
    register uint32_t *last KWS_IN(r4, sums + layer->outputs), *sum KWS_IN(r5, sums);

    KWS_ASSEMBLY("0: mov r9, #0\n lsrs r12, r2, #2\n bcc 2f\n"
                 "1:\n" TWO_WEIGHTS "2:\n" TWO_WEIGHTS "subs r12, #1\n bne 1b\n"
                 "str r9, [r5], #4\n cmp r5, r4\n bne 0b\n"
                 : "+r"(weight), "+r"(sum)
                 : "r"(codes), "r"(kept), "r"(last)
                 : "r3", "r6", "r8", "r9", "r12", "cc", "memory");
}

#else

KWS_LOOP void one_position(const kws_singles_t *layer, const uint32_t *input, uint32_t *sums)
{
    const uint32_t *word = layer->entries;
    const uint8_t *const codes = (const uint8_t *)input;
    const uint32_t *const last = sums + layer->outputs;

    KWS_ROLLED
    do {
        const uint32_t *const end = word + layer->kept / 2;
        uint32_t sum = 0;

        KWS_ROLLED
        do {
            sum += KWS_WEIGHT(*word, 3) * codes[*word & 0xFFu];
            sum += KWS_WEIGHT(*word, 1) * codes[*word >> 16 & 0xFFu];
        } while (++word != end);
        *sums++ = sum;
    } while (sums != last);
}

#endif

KWS_SPARSE_KERNEL(kws_singles, kws_singles_t)
