#include "kws_kernels.h"
#include "kws_simd.h"

#ifdef KWS_ARM_DSP

#define DOT(codes, word)                                                                   \
    "uxtb16 r12, " codes "\n sxtb16 lr, " word "\n smlad r8, r12, lr, r8\n"                \
    "uxtb16 r12, " codes ", ror #8\n sxtb16 lr, " word ", ror #8\n smlad r8, r12, lr, r8\n"
#define INDEX_AND_WEIGHTS(index, word) "ldrb " index ", [r2], #1\n ldr " word ", [r1], #4\n"
#define CODES(index) "ldr " index ", [r0, " index ", lsl #2]\n"

KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->weights);
    register const uint8_t *index KWS_IN(r2, layer->indices);
    register uint32_t *sum KWS_IN(r4, sums);
    /* Registers are short, so r10 holds the outputs still to do above the blocks of each. */
    register uint32_t counts KWS_IN(r3, (layer->outputs - 1u) << 16 | layer->kept);

    KWS_ASSEMBLY("mov r10, r3\n mov r11, r4\n"
                 "1: mov r8, #0\n uxth r9, r10\n lsrs r9, r9, #1\n bcc 2f\n"
                 INDEX_AND_WEIGHTS("r3", "r4") CODES("r3") DOT("r3", "r4") "beq 3f\n"
                 "2:\n" INDEX_AND_WEIGHTS("r3", "r4") INDEX_AND_WEIGHTS("r5", "r6")
                 CODES("r3") CODES("r5") DOT("r3", "r4") DOT("r5", "r6") "subs r9, r9, #1\n bne 2b\n"
                 "3: str r8, [r11], #4\n subs r10, r10, #0x10000\n bcs 1b\n"
                 : "+r"(weight), "+r"(index), "+r"(counts), "+r"(sum)
                 : "r"(codes)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#else

KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    const uint32_t *weights = layer->weights;
    const uint8_t *index = layer->indices;
    const uint32_t *const last = sums + layer->outputs;

    KWS_ROLLED
    do {
        const uint8_t *const end = index + layer->kept;
        uint32_t sum = 0;

        KWS_ROLLED
        do {
            const uint32_t codes = input[*index++];

            sum = kws_dot(*weights++, kws_even_codes(codes), kws_odd_codes(codes), sum);
        } while (index != end);
        *sums++ = sum;
    } while (sums != last);
}

#endif

KWS_SPARSE_KERNEL(kws_sparse_dsp, kws_sparse_t)
