#include "kws_kernels.h"
#include "kws_simd.h"

/* For rows too long for kws_dense_pairs. The weights are by group of four outputs, then word of
 * inputs, then output. four_sums gives the weights of the next group. */
#ifdef KWS_ARM_DSP

/* Loads come in runs, since all but the first of a run take one cycle. */
#define TWO_WEIGHTS "ldr r3, [r1], #4\n ldr r4, [r1], #4\n"
#define DOT(word, sum)                                                  \
    "sxtb16 r12, " word "\n sxtb16 " word ", " word ", ror #8\n"        \
    "smlad " sum ", r12, r5, " sum "\n smlad " sum ", " word ", r6, " sum "\n"
#define TILE                                                                  \
    "ldr r6, [r0], #4\n" TWO_WEIGHTS "uxtb16 r5, r6\n uxtb16 r6, r6, ror #8\n" \
    DOT("r3", "r8") DOT("r4", "r9") TWO_WEIGHTS DOT("r3", "r10") DOT("r4", "r11")

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *codes, size_t words,
                                   uint32_t *sums)
{
    register const uint32_t *code KWS_IN(r0, codes), *weight KWS_IN(r1, weights);
    register size_t count KWS_IN(r2, words + 1);
    register uint32_t *sum KWS_IN(r3, sums);

    /* An odd count enters the loop half-way. */
    KWS_ASSEMBLY("mov lr, r3\n mov r8, #0\n mov r9, #0\n mov r10, #0\n mov r11, #0\n"
                 "lsrs r2, r2, #1\n bcc 2f\n"
                 "1:\n" TILE "2:\n" TILE "subs r2, #1\n bne 1b\n"
                 "str r8, [lr]\n str r9, [lr, #4]\n str r10, [lr, #8]\n str r11, [lr, #12]\n"
                 : "+r"(code), "+r"(weight), "+r"(count), "+r"(sum)
                 :
                 : "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#else

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *codes, size_t words,
                                   uint32_t *sums)
{
    const uint32_t *const end = codes + words;
    uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;

    KWS_ROLLED
    do {
        const uint32_t word = *codes++;
        const uint32_t even = kws_even_codes(word), odd = kws_odd_codes(word);

        sum0 = kws_dot(weights[0], even, odd, sum0);
        sum1 = kws_dot(weights[1], even, odd, sum1);
        sum2 = kws_dot(weights[2], even, odd, sum2);
        sum3 = kws_dot(weights[3], even, odd, sum3);
        weights += 4;
    } while (codes != end);
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
    return weights;
}

#endif

void kws_dense_dsp(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    const size_t words = layer->input_words;
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        const uint32_t *weights = (const uint32_t *)layer->weights;
        const uint32_t *const last = sums + 4 * layer->groups;

        KWS_ROLLED
        do {
            weights = four_sums(weights, input, words, sums);
            sums += 4;
        } while (sums != last);
        input += layer->step_words;
    } while (--positions);
}
