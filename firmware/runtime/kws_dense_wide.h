/* Dense layers with 16-bit codes or weights. The including file defines KERNEL, CODE_BITS and
 * WEIGHT_BITS. The weights are by group of four outputs, then by pair of inputs. Each word holds
 * the first input's weights in its low half and the second's in its high half, for as many outputs
 * as fit. Byte codes pair up as 0 and 2, then 1 and 3. 4-bit weights are stored plus 8, so each sum
 * starts at -8 times the total of the inputs. four_sums gives the weights of the next group. */
#include "kws_kernels.h"
#include "kws_simd.h"

#define WORDS_OF_FOUR_CODES (CODE_BITS / 8)

#ifdef KWS_ARMV6M

#if CODE_BITS == 8
#define FIRST_CODES "ldrb r2, [r0]\n ldrb r3, [r0, #2]\n"
#define SECOND_CODES "ldrb r2, [r0, #1]\n ldrb r3, [r0, #3]\n adds r0, #4\n"
#else
#define FIRST_CODES "ldm r0!, {r3}\n uxth r2, r3\n lsrs r3, #16\n"
#define SECOND_CODES FIRST_CODES
#endif

#define ADD(sum, code) "muls r6, " code "\n add " sum ", r6\n"
#if WEIGHT_BITS == 16
#define WORD(word, sum) "sxth r6, " word "\n" ADD(sum, "r2") "asrs r6, " word ", #16\n" ADD(sum, "r3")
#define PAIR                                                       \
    "ldm r1!, {r4, r5}\n" WORD("r4", "r8") WORD("r5", "r9")        \
    "ldm r1!, {r4, r5}\n" WORD("r4", "r10") WORD("r5", "r11")
#elif WEIGHT_BITS == 8
#define ENDS(word, low, high) "sxtb r6, " word "\n" ADD(low, "r2") "asrs r6, " word ", #24\n" ADD(high, "r3")
#define WORD(word, first, second) ENDS(word, first, second) "rev16 " word ", " word "\n" ENDS(word, second, first)
#define PAIR "ldm r1!, {r4, r5}\n" WORD("r4", "r8", "r9") WORD("r5", "r10", "r11")
#else
#define NIBBLE(sum, code, bit) "lsrs r6, r4, #" #bit "\n ands r6, r5\n" ADD(sum, code)
#define PAIR                                                                               \
    "ldm r1!, {r4}\n movs r5, #15\n movs r6, #15\n ands r6, r4\n" ADD("r8", "r2")          \
    NIBBLE("r9", "r2", 4) NIBBLE("r10", "r2", 8) NIBBLE("r11", "r2", 12) NIBBLE("r8", "r3", 16) \
    NIBBLE("r9", "r3", 20) NIBBLE("r10", "r3", 24) "lsrs r6, r4, #28\n" ADD("r11", "r3")
#endif

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *codes,
                                   const uint32_t *end, uint32_t start, uint32_t *sums)
{
    register const uint32_t *code KWS_IN(r0, codes), *weight KWS_IN(r1, weights);
    register const uint32_t *last KWS_IN(r2, end);
    register uint32_t first KWS_IN(r3, start), *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("mov r12, r2\n mov lr, r4\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "1:\n" FIRST_CODES PAIR SECOND_CODES PAIR "cmp r0, r12\n bne 1b\n"
                 "mov r3, r8\n mov r4, r9\n mov r5, r10\n mov r6, r11\n"
                 "mov r2, lr\n stm r2!, {r3, r4, r5, r6}\n"
                 : "+l"(code), "+l"(weight), "+l"(last), "+l"(first), "+l"(sum)
                 :
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#elif defined(KWS_ARM_DSP)

/* Loads come in runs, since all but the first of a run take one cycle. A pair of codes is in r12. */
#define LOAD(word) "ldr " word ", [r1], #4\n"
#define MAC(sum, weights) "smlad " sum ", " weights ", r12, " sum "\n"
#define MACS MAC("r8", "r3") MAC("r9", "r4") MAC("r10", "r5") MAC("r11", "r6")
#if WEIGHT_BITS == 16
#define WEIGHTS LOAD("r3") LOAD("r4") LOAD("r5") LOAD("r6")
#elif WEIGHT_BITS == 8
#define UNPACK(even, odd) "sxtb16 " even ", " odd "\n sxtb16 " odd ", " odd ", ror #8\n"
#define WEIGHTS LOAD("r4") LOAD("r6") UNPACK("r3", "r4") UNPACK("r5", "r6")
#else
#define NIBBLES(pair, bit) "and " pair ", r7, r6, lsr #" #bit "\n"
#define WEIGHTS LOAD("r6") "and r3, r7, r6\n" NIBBLES("r4", 4) NIBBLES("r5", 8) NIBBLES("r6", 12)
#endif

#if CODE_BITS == 8
#define FOUR_CODES \
    "ldr lr, [r0], #4\n" WEIGHTS "uxtb16 r12, lr\n" MACS "uxtb16 r12, lr, ror #8\n" WEIGHTS MACS
#else
#define FOUR_CODES "ldr r12, [r0], #4\n" WEIGHTS MACS "ldr r12, [r0], #4\n" WEIGHTS MACS
#endif

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *codes,
                                   const uint32_t *end, uint32_t start, uint32_t *sums)
{
    register const uint32_t *code KWS_IN(r0, codes), *weight KWS_IN(r1, weights);
    register const uint32_t *last KWS_IN(r2, end);
    register uint32_t first KWS_IN(r3, start), *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("push {r4, r7}\n mov r7, #0x000F000F\n"
                 "mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "1:\n" FOUR_CODES "cmp r0, r2\n bne 1b\n"
                 "pop {r4, r7}\n stm r4, {r8, r9, r10, r11}\n"
                 : "+r"(code), "+r"(weight), "+r"(first)
                 : "r"(last), "r"(sum)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return weight;
}

#else

/* Both weights of one output, as halfwords. */
KWS_LOOP uint32_t pair_of(const uint32_t *weights, int output)
{
#if WEIGHT_BITS == 16
    return weights[output];
#elif WEIGHT_BITS == 8
    return output % 2 ? kws_odd_weights(weights[output / 2]) : kws_even_weights(weights[output / 2]);
#else
    return *weights >> 4 * output & 0x000F000Fu;
#endif
}

#define ADD_PAIR(both)                                                  \
    do {                                                                \
        const uint32_t pair = (both);                                   \
        sum0 = kws_add_both_products(pair_of(weights, 0), pair, sum0);  \
        sum1 = kws_add_both_products(pair_of(weights, 1), pair, sum1);  \
        sum2 = kws_add_both_products(pair_of(weights, 2), pair, sum2);  \
        sum3 = kws_add_both_products(pair_of(weights, 3), pair, sum3);  \
        weights += WEIGHT_BITS / 4;                                     \
    } while (0)

KWS_LOOP const uint32_t *four_sums(const uint32_t *weights, const uint32_t *codes,
                                   const uint32_t *end, uint32_t start, uint32_t *sums)
{
    uint32_t sum0 = start, sum1 = start, sum2 = start, sum3 = start;

    KWS_ROLLED
    do {
        ADD_PAIR(CODE_BITS == 8 ? kws_even_codes(codes[0]) : codes[0]);
        ADD_PAIR(CODE_BITS == 8 ? kws_odd_codes(codes[0]) : codes[1]);
        codes += WORDS_OF_FOUR_CODES;
    } while (codes != end);
    sums[0] = sum0;
    sums[1] = sum1;
    sums[2] = sum2;
    sums[3] = sum3;
    return weights;
}

#endif

void KERNEL(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        const uint32_t *weights = (const uint32_t *)layer->weights;
        const uint32_t *const end = input + WORDS_OF_FOUR_CODES * layer->input_words;
        const uint32_t *const last = sums + 4 * layer->groups;
        uint32_t start = 0;
#if WEIGHT_BITS == 4
        const uint32_t *codes = input;

        KWS_ROLLED
        do {
            const uint32_t both = codes[0] + codes[1]; /* no carry: the top bits are clear */

            start -= 8u * ((both & 0xFFFFu) + (both >> 16));
        } while ((codes += 2) != end);
#endif

        KWS_ROLLED
        do {
            weights = four_sums(weights, input, end, start, sums);
            sums += 4;
        } while (sums != last);
        input = end;
    } while (--positions);
}
