/* Dense layers with 4-bit weights, for ARMv6-M. A word holds one input's weights for eight outputs:
 * the even outputs in its low half, the odd ones in its high half. They are stored plus 8, so each
 * sum starts at -8 times the total of the inputs. Up to four sums are written past the last. */
#include "kws_kernels.h"

/* One multiply makes two products, and this many add up within 16 bits. */
#define MOST_CODES 16u

#ifdef KWS_ARMV6M

#define PAIR(word, bit, sums) "lsrs r6, " word ", #" #bit "\n ands r6, r2\n muls r6, r3\n add " sums ", r6\n"
#define ONE_CODE(index, word)                                                           \
    "ldrb r3, [r0, #" #index "]\n" PAIR(word, 4, "r9") PAIR(word, 8, "r10") PAIR(word, 12, "r11") \
    "ands " word ", r2\n muls " word ", r3\n add r8, " word "\n"
#define TWO_CODES(first, second) "ldm r1!, {r4, r5}\n" ONE_CODE(first, "r4") ONE_CODE(second, "r5")
#define ADD_HALVES(sums)                                                            \
    "ldm r0!, {r3, r4}\n mov r5, " sums "\n uxth r6, r5\n lsrs r5, #16\n"           \
    "adds r3, r6\n adds r4, r5\n stm r2!, {r3, r4}\n"

KWS_LOOP const uint32_t *add_eight(const uint32_t *weights, const uint8_t *codes,
                                   const uint8_t *end, uint32_t *sums)
{
    register const uint8_t *code KWS_IN(r0, codes);
    register const uint32_t *weight KWS_IN(r1, weights);
    register uint32_t mask KWS_IN(r2, 0x000F000Fu);
    register const uint8_t *last KWS_IN(r3, end);
    register uint32_t *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("mov r12, r3\n mov lr, r4\n"
                 "movs r3, #0\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "1:\n" TWO_CODES(0, 1) TWO_CODES(2, 3) "adds r0, #4\n cmp r0, r12\n bne 1b\n"
                 "mov r0, lr\n mov r2, lr\n"
                 ADD_HALVES("r8") ADD_HALVES("r9") ADD_HALVES("r10") ADD_HALVES("r11")
                 : "+l"(code), "+l"(weight), "+l"(mask), "+l"(last), "+l"(sum)
                 :
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#else

KWS_LOOP const uint32_t *add_eight(const uint32_t *weights, const uint8_t *codes,
                                   const uint8_t *end, uint32_t *sums)
{
    uint32_t both[4] = {0, 0, 0, 0};
    size_t pair;

    for (; codes != end; ++codes, ++weights) {
        for (pair = 0; pair != 4; ++pair) {
            both[pair] += (*weights >> 4 * pair & 0x000F000Fu) * *codes;
        }
    }
    for (pair = 0; pair != 4; ++pair) {
        sums[2 * pair] += both[pair] & 0xFFFFu;
        sums[2 * pair + 1] += both[pair] >> 16;
    }
    return weights;
}

#endif

void kws_dense4(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        const uint32_t *weights = (const uint32_t *)layer->weights;
        const uint8_t *const end = (const uint8_t *)(input + layer->input_words);
        uint32_t *const last = sums + 4 * layer->groups;
        const uint8_t *codes;
        uint32_t start = 0;

        KWS_ROLLED
        for (codes = (const uint8_t *)input; codes != end; codes += 4) {
            start -= 8u * ((uint32_t)codes[0] + codes[1] + codes[2] + codes[3]);
        }
        KWS_ROLLED
        do {
            const uint8_t *stop = (const uint8_t *)input + (4u * layer->input_words - 1) % MOST_CODES + 1;

            sums[0] = sums[1] = sums[2] = sums[3] = sums[4] = sums[5] = sums[6] = sums[7] = start;
            KWS_ROLLED
            for (codes = (const uint8_t *)input;; codes = stop, stop += MOST_CODES) {
                weights = add_eight(weights, codes, stop, sums);
                if (stop == end) {
                    break;
                }
            }
            sums += 8;
        } while (sums < last);
        sums = last;
        input += layer->step_words;
    } while (--positions);
}
