/* kws_blocks for 4-bit weights on ARMv6-M. A word holds two blocks, a halfword each, with every
 * nibble stored plus 8. Times the two codes the other way round, an output's two weights leave the
 * sum of both products in the high half. */
#include "kws_kernels.h"

#define NIBBLES 0x000F000Fu

#ifdef KWS_ARMV6M

#define ADD(sum, weights) "ands " weights ", r5\n muls " weights ", r3\n lsrs " weights ", #16\n add " sum ", " weights "\n"
#define TWO_BLOCKS(first, second)                                                         \
    "ldrb r3, [r2, #" #first "]\n ldrb r3, [r0, r3]\n ldrb r6, [r2, #" #second "]\n"      \
    "ldrb r6, [r0, r6]\n lsls r3, #16\n orrs r3, r6\n add lr, r3\n ldm r1!, {r4}\n"       \
    "lsrs r6, r4, #4\n" ADD("r9", "r6") "lsrs r6, r4, #8\n" ADD("r10", "r6")              \
    "lsrs r6, r4, #12\n" ADD("r11", "r6") ADD("r8", "r4")
#define TWO_SUMS(first, second) \
    "mov r3, " first "\n subs r3, r2\n mov r4, " second "\n subs r4, r2\n stm r6!, {r3, r4}\n"

/* r12 is the end of these outputs' indices, and lr adds up the codes. The stack holds the blocks of
 * each output, the sums' end and their place. An odd count of twos enters the loop half-way. */
KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->weights);
    register const uint8_t *index KWS_IN(r2, layer->indices);
    register uint32_t kept KWS_IN(r3, layer->kept), mask KWS_IN(r5, NIBBLES);
    register uint32_t *last KWS_IN(r4, sums + layer->outputs), *sum KWS_IN(r6, sums);

    KWS_ASSEMBLY("push {r3, r4, r6}\n"
                 "0: movs r3, #0\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n mov lr, r3\n"
                 "ldr r3, [sp]\n adds r4, r2, r3\n mov r12, r4\n"
                 "lsrs r3, #2\n bcc 1f\n subs r2, #2\n b 2f\n"
                 "1:\n" TWO_BLOCKS(0, 1) "2:\n" TWO_BLOCKS(2, 3) "adds r2, #4\n cmp r2, r12\n bne 1b\n"
                 "mov r3, lr\n uxth r2, r3\n lsrs r3, #16\n adds r2, r3\n lsls r2, #3\n"
                 "ldr r6, [sp, #8]\n" TWO_SUMS("r8", "r9") TWO_SUMS("r10", "r11")
                 "str r6, [sp, #8]\n mov r2, r12\n ldr r3, [sp, #4]\n cmp r3, r6\n bne 0b\n"
                 "add sp, #12\n"
                 : "+l"(weight), "+l"(index), "+l"(kept), "+l"(sum), "+l"(last)
                 : "l"(codes), "l"(mask)
                 : "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#else

KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    const uint32_t *weights = layer->weights;
    const uint8_t *index = layer->indices, *const codes = (const uint8_t *)input;
    const uint32_t *const last = sums + layer->outputs;
    size_t block, output;

    KWS_ROLLED
    for (; sums != last; sums += 4) {
        sums[0] = sums[1] = sums[2] = sums[3] = 0;
        KWS_ROLLED
        for (block = 0; block != layer->kept; block += 2, index += 2, ++weights) {
            const uint32_t first = codes[index[0]], second = codes[index[1]];

            for (output = 0; output != 4; ++output) {
                const uint32_t both = (*weights >> 4 * output & NIBBLES) * (first << 16 | second);

                sums[output] += (both >> 16) - 8 * (first + second);
            }
        }
    }
}

#endif

KWS_SPARSE_KERNEL(kws_blocks4, kws_sparse_t)
