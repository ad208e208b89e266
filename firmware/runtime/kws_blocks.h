/* Sparse layers in which four outputs keep the same inputs, so that one index and one code serve
 * four products. Blocks come in twos, a halfword for each. With 8-bit weights, one word holds
 * w0 + 256 w1 and the next w2 + 256 w3, as in kws_dense_pairs.c. With 4-bit weights, one word holds
 * all the nibbles. The including file defines KERNEL and WEIGHT_BITS. */
#include "kws_kernels.h"
#include "kws_simd.h"

#if defined(KWS_ARMV6M) && WEIGHT_BITS == 8

#define CODE(at) "ldrb r3, [r2, #" #at "]\n ldrb r3, [r0, r3]\n"
#define ADD(sum, weight) "muls " weight ", r3\n add " sum ", " weight "\n"
#define LOW(word, low, whole) "sxtb r6, " word "\n" ADD(low, "r6") "sxth r6, " word "\n" ADD(whole, "r6")
#define HIGH(word, low, whole) "asrs " word ", #16\n sxtb r6, " word "\n" ADD(low, "r6") ADD(whole, word)
#define TWO_BLOCKS(first, second)                                                    \
    "ldm r1!, {r4, r5}\n" CODE(first) LOW("r4", "r8", "r9") LOW("r5", "r10", "r11")  \
    CODE(second) HIGH("r4", "r8", "r9") HIGH("r5", "r10", "r11")

/* r12 is the end of these outputs' indices, and lr walks the sums. The stack holds the blocks of
 * each output and the sums' end. An odd count of twos enters the loop half-way. */
KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->weights);
    register const uint8_t *index KWS_IN(r2, layer->indices);
    register size_t kept KWS_IN(r3, layer->kept);
    register uint32_t *last KWS_IN(r4, sums + layer->outputs), *sum KWS_IN(r5, sums);

    KWS_ASSEMBLY("push {r3, r4}\n mov lr, r5\n"
                 "0: movs r3, #0\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "ldr r3, [sp]\n adds r4, r2, r3\n mov r12, r4\n"
                 "lsrs r3, #2\n bcc 1f\n subs r2, #2\n b 2f\n"
                 "1:\n" TWO_BLOCKS(0, 1) "2:\n" TWO_BLOCKS(2, 3) "adds r2, #4\n cmp r2, r12\n bne 1b\n"
                 "mov r3, r8\n mov r4, r9\n mov r5, r10\n mov r6, r11\n"
                 "subs r4, r3\n asrs r4, #8\n subs r6, r5\n asrs r6, #8\n"
                 "mov r2, lr\n stm r2!, {r3, r4, r5, r6}\n mov lr, r2\n mov r2, r12\n"
                 "ldr r3, [sp, #4]\n cmp r3, lr\n bne 0b\n add sp, #8\n"
                 : "+l"(weight), "+l"(index), "+l"(kept), "+l"(sum), "+l"(last)
                 : "l"(codes)
                 : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#elif defined(KWS_ARM_DSP)

#define MAC(sum, weights) "smlad " sum ", " weights ", r3, " sum "\n"
#define INDICES "ldrb r3, [r2], #1\n ldrb r4, [r2], #1\n"
#define CODES "ldrb r3, [r0, r3]\n ldrb r4, [r0, r4]\n"
#define JOIN "orr r3, r3, r4, lsl #16\n"

#if WEIGHT_BITS == 8
#define TWO_BLOCKS                                                               \
    INDICES "ldr r5, [r1], #4\n" CODES "ldr r6, [r1], #4\n" JOIN                 \
    "sxtb16 r4, r5\n" MAC("r9", "r5") "sxtb16 r5, r6\n" MAC("r8", "r4") MAC("r11", "r6") MAC("r10", "r5")
#define START ""
#define FINISH "sub r9, r8\n sub r11, r10\n asr r9, #8\n asr r11, #8\n"
#else
/* A nibble at the top of a halfword keeps its sign, and counts 4096 times. */
#define NIBBLE(sum, above) "and r4, r6, r5, lsl #" #above "\n" MAC(sum, "r4")
#define TWO_BLOCKS                                                               \
    INDICES CODES "ldr r5, [r1], #4\n" JOIN NIBBLE("r8", 12) NIBBLE("r9", 8) NIBBLE("r10", 4) NIBBLE("r11", 0)
#define START "mov r6, #0xF000F000\n"
#define FINISH "asr r8, #12\n asr r9, #12\n asr r10, #12\n asr r11, #12\n"
#endif

/* As above, but r12 counts the blocks down. */
KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->weights);
    register const uint8_t *index KWS_IN(r2, layer->indices);
    register size_t kept KWS_IN(r3, layer->kept + 2u);
    register uint32_t *last KWS_IN(r4, sums + layer->outputs), *sum KWS_IN(r5, sums);

    KWS_ASSEMBLY("push {r3, r4}\n mov lr, r5\n" START
                 "0: ldr r12, [sp]\n mov r8, #0\n mov r9, #0\n mov r10, #0\n mov r11, #0\n"
                 "lsrs r12, r12, #2\n bcc 2f\n"
                 "1:\n" TWO_BLOCKS "2:\n" TWO_BLOCKS "subs r12, #1\n bne 1b\n"
                 "ldr r3, [sp, #4]\n" FINISH "stm lr!, {r8, r9, r10, r11}\n cmp r3, lr\n bne 0b\n"
                 "add sp, #8\n"
                 : "+r"(weight), "+r"(index), "+r"(kept), "+r"(sum), "+r"(last)
                 : "r"(codes)
                 : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#else

KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    const uint32_t *weights = layer->weights;
    const uint8_t *index = layer->indices, *const codes = (const uint8_t *)input;
    const uint32_t *const last = sums + layer->outputs;

    KWS_ROLLED
    for (; sums != last; sums += 4) {
        const uint8_t *const end = index + layer->kept;
        uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;

        KWS_ROLLED
        for (; index != end; index += 2, weights += WEIGHT_BITS / 4) {
            const uint32_t both = codes[index[0]] | (uint32_t)codes[index[1]] << 16;

#if WEIGHT_BITS == 8
            sum0 = kws_add_both_products(kws_even_weights(weights[0]), both, sum0);
            sum1 = kws_add_both_products(weights[0], both, sum1);
            sum2 = kws_add_both_products(kws_even_weights(weights[1]), both, sum2);
            sum3 = kws_add_both_products(weights[1], both, sum3);
#else
            sum0 = kws_add_both_products(*weights << 12 & 0xF000F000u, both, sum0);
            sum1 = kws_add_both_products(*weights << 8 & 0xF000F000u, both, sum1);
            sum2 = kws_add_both_products(*weights << 4 & 0xF000F000u, both, sum2);
            sum3 = kws_add_both_products(*weights & 0xF000F000u, both, sum3);
#endif
        }
        sums[0] = WEIGHT_BITS == 8 ? sum0 : KWS_SHIFTED(sum0, 12);
        sums[1] = WEIGHT_BITS == 8 ? KWS_SHIFTED(sum1 - sum0, 8) : KWS_SHIFTED(sum1, 12);
        sums[2] = WEIGHT_BITS == 8 ? sum2 : KWS_SHIFTED(sum2, 12);
        sums[3] = WEIGHT_BITS == 8 ? KWS_SHIFTED(sum3 - sum2, 8) : KWS_SHIFTED(sum3, 12);
    }
}

#endif

KWS_SPARSE_KERNEL(KERNEL, kws_sparse_t)
