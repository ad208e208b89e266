#include "kws_kernels.h"

/* The weights are by group of four outputs, then input, then output. They are stored plus 128, so
 * each sum starts at -128 times the total of the inputs. four_sums gives the weights of the next group. */
#ifdef KWS_ARMV6M

/* A product fits 16 bits, so one multiply makes two. r8 and r9 add up both halves, carries and
 * all; r10 and r11 add up the high halves alone, which tells the two apart at the end. */
#define ONE_CODE(index, word)                                                            \
    "ldrb r3, [r0, #" #index "]\n lsrs r6, " word ", #8\n ands r6, r2\n ands " word ", r2\n" \
    "muls " word ", r3\n muls r6, r3\n add r8, " word "\n add r9, r6\n"                  \
    "lsrs " word ", #16\n lsrs r6, #16\n add r10, " word "\n add r11, r6\n"
#define TWO_CODES(first, second) "ldm r1!, {r4, r5}\n" ONE_CODE(first, "r4") ONE_CODE(second, "r5")

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint8_t *codes,
                                   const uint8_t *end, uint32_t start, uint32_t *sums)
{
    register const uint8_t *code KWS_IN(r0, codes);
    register const uint32_t *weight KWS_IN(r1, weights);
    register uint32_t mask KWS_IN(r2, 0x00FF00FFu), first KWS_IN(r3, start);
    register const uint8_t *last KWS_IN(r4, end);
    register uint32_t *sum KWS_IN(r5, sums);

    KWS_ASSEMBLY("mov r12, r4\n mov lr, r5\n mov r10, r3\n mov r11, r3\n"
                 "lsls r4, r3, #16\n adds r3, r4\n mov r8, r3\n mov r9, r3\n"
                 "1:\n" TWO_CODES(0, 1) TWO_CODES(2, 3) "adds r0, #4\n cmp r0, r12\n bne 1b\n"
                 "mov r5, r10\n lsls r0, r5, #16\n mov r3, r8\n subs r3, r3, r0\n"
                 "mov r6, r11\n lsls r0, r6, #16\n mov r4, r9\n subs r4, r4, r0\n"
                 "mov r0, lr\n stm r0!, {r3, r4, r5, r6}\n"
                 : "+l"(code), "+l"(weight), "+l"(first), "+l"(last), "+l"(sum)
                 : "l"(mask)
                 : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#else

#define ACCUMULATE(i)                     \
    do {                                  \
        const uint32_t code = codes[i];   \
        sum0 += weight[4 * (i)] * code;     \
        sum1 += weight[4 * (i) + 1] * code; \
        sum2 += weight[4 * (i) + 2] * code; \
        sum3 += weight[4 * (i) + 3] * code; \
    } while (0)

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint8_t *codes,
                                   const uint8_t *end, uint32_t start, uint32_t *sums)
{
    uint32_t sum0 = start, sum1 = start, sum2 = start, sum3 = start;

    KWS_ROLLED
    do {
        const uint8_t *const weight = (const uint8_t *)weights;

        ACCUMULATE(0);
        ACCUMULATE(1);
        ACCUMULATE(2);
        ACCUMULATE(3);
        codes += 4;
        weights += 4;
    } while (codes != end);
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
    return weights;
}

#endif

void kws_dense(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        const uint32_t *weights = (const uint32_t *)layer->weights;
        const uint8_t *const end = (const uint8_t *)(input + layer->input_words);
        const uint32_t *const last = sums + 4 * layer->groups;
        const uint8_t *codes;
        uint32_t start = 0;

        KWS_ROLLED
        for (codes = (const uint8_t *)input; codes != end; codes += 4) {
            start -= 128u * ((uint32_t)codes[0] + codes[1] + codes[2] + codes[3]);
        }
        KWS_ROLLED
        do {
            weights = four_sums(weights, (const uint8_t *)input, end, start, sums);
            sums += 4;
        } while (sums != last);
        input += layer->step_words;
    } while (--positions);
}
