/* Dense layers for cores with the DSP extension, with the weights of two outputs in one halfword:
 * first + 256 * second. Its low byte alone gives the first sum. The whole halfword, which needs no
 * unpacking, gives that plus 256 times the second. This holds for up to 256 inputs. */
#include "kws_kernels.h"
#include "kws_simd.h"

#ifdef KWS_ARM_DSP

/* Loads come in runs, since all but the first of a run take one cycle. */
#define MAC(sum, word, codes) "smlad " sum ", " word ", " codes ", " sum "\n"
#define LOW_BYTES(word) "sxtb16 " word ", " word "\n"
#define CLEAR(low, whole) "mov " low ", #0\n mov " whole ", #0\n"
#define STORE(low, whole, at, offset)                                  \
    "sub " whole ", " whole ", " low "\n asr " whole ", " whole ", #8\n" \
    "str " low ", [" at ", #" offset "]\n str " whole ", [" at ", #4 + " offset "]\n"

#define BOTH(word, codes, low, whole) MAC(whole, word, codes) LOW_BYTES(word) MAC(low, word, codes)
#define WORD_OF_TWO_PAIRS                                                                       \
    "ldr r4, [r1, r2]\n ldr r3, [r1], #4\n ldr lr, [r0], #4\n ldr r6, [r1, r2]\n ldr r5, [r1], #4\n" \
    "uxtb16 r12, lr\n uxtb16 lr, lr, ror #8\n"                                                  \
    BOTH("r3", "r12", "r8", "r9") BOTH("r4", "r12", "r10", "r11")                               \
    BOTH("r5", "lr", "r8", "r9") BOTH("r6", "lr", "r10", "r11")

/* r2 is the bytes of a pair's weights, 8 for each word of codes. r7 counts two words at a time,
 * and an odd count enters the loop half-way. The stack holds the sums' place and their end. */
KWS_LOOP void one_position(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const void *codes KWS_IN(r0, input), *weights KWS_IN(r1, layer->weights);
    register size_t pair_bytes KWS_IN(r2, 8u * layer->input_words);
    register uint32_t *sum KWS_IN(r3, sums), *end KWS_IN(r4, sums + 4 * layer->groups);

    KWS_ASSEMBLY("push {r3, r4, r7}\n"
                 "0:\n" CLEAR("r8", "r9") CLEAR("r10", "r11")
                 "add r7, r2, #8\n lsrs r7, #4\n bcc 2f\n"
                 "1:\n" WORD_OF_TWO_PAIRS "2:\n" WORD_OF_TWO_PAIRS "subs r7, #1\n bne 1b\n"
                 "ldr r3, [sp]\n ldr r4, [sp, #4]\n sub r0, r0, r2, lsr #1\n add r1, r2\n"
                 STORE("r8", "r9", "r3", "0") STORE("r10", "r11", "r3", "8")
                 "adds r3, #16\n str r3, [sp]\n cmp r3, r4\n bne 0b\n"
                 "pop {r3, r4, r7}\n"
                 : "+r"(weights), "+r"(sum), "+r"(end)
                 : "r"(codes), "r"(pair_bytes)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#define HALF_OF_THREE                                                                   \
    "ldr r3, [r1], #4\n ldr r5, [r0, r2]\n ldr r6, [r0, r2, lsl #1]\n ldr r4, [r0], #4\n" \
    MAC("r9", "r3", "r4") MAC("r11", "r3", "r5") MAC("lr", "r3", "r6") LOW_BYTES("r3")  \
    MAC("r8", "r3", "r4") MAC("r10", "r3", "r5") MAC("r12", "r3", "r6")
#define WORD_OF_THREE HALF_OF_THREE HALF_OF_THREE
#define HALF_OF_TWO(word, first, second)                               \
    MAC("r9", word, first) MAC("r11", word, second) LOW_BYTES(word)    \
    MAC("r8", word, first) MAC("r10", word, second)
#define WORD_OF_TWO                                                \
    "ldr r5, [r0, r2]\n ldr r4, [r0], #4\n ldr r3, [r1], #4\n"     \
    "ldr lr, [r0, r2]\n ldr r12, [r0], #4\n ldr r6, [r1], #4\n"    \
    HALF_OF_TWO("r3", "r4", "r5") HALF_OF_TWO("r6", "r12", "lr")

/* As above, but r2 is also the step between positions, and the stack holds that of the sums too.
 * r7 counts four words at a time; the rest are done first, by entering the loop part-way. */
#define TILE(word, clear_third, store_third)                                                   \
    KWS_ASSEMBLY("push {r3, r4, r5, r7}\n"                                                     \
                 "0:\n" CLEAR("r8", "r9") CLEAR("r10", "r11") clear_third                      \
                 "add r7, r2, #24\n lsrs r7, #5\n lsls r3, r2, #28\n bcs 5f\n bmi 4f\n"        \
                 "1:\n" word "2:\n" word "3:\n" word "4:\n" word "subs r7, #1\n bne 1b\n"      \
                 "ldm sp, {r3, r4, r5}\n subs r0, r2\n"                                        \
                 STORE("r8", "r9", "r3", "0") "adds r6, r3, r5\n"                              \
                 STORE("r10", "r11", "r6", "0") store_third                                    \
                 "adds r3, #8\n str r3, [sp]\n cmp r3, r4\n bne 0b\n b 6f\n"                   \
                 "5: bmi 2b\n b 3b\n"                                                          \
                 "6: pop {r3, r4, r5, r7}\n"                                                   \
                 : "+r"(weights), "+r"(sum), "+r"(end), "+r"(sum_bytes)                        \
                 : "r"(codes), "r"(pair_bytes)                                                 \
                 : "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory")

KWS_LOOP void tile(const kws_dense_t *layer, const uint32_t *wide, uint32_t *sums, size_t positions)
{
    register const void *codes KWS_IN(r0, wide), *weights KWS_IN(r1, layer->weights);
    register size_t pair_bytes KWS_IN(r2, 8u * layer->input_words);
    register uint32_t *sum KWS_IN(r3, sums), *end KWS_IN(r4, sums + 4 * layer->groups);
    register size_t sum_bytes KWS_IN(r5, 16u * layer->groups);

    if (positions == 3) {
        TILE(WORD_OF_THREE, CLEAR("r12", "lr"), "add r6, r5\n" STORE("r12", "lr", "r6", "0"));
    } else {
        TILE(WORD_OF_TWO, "", "");
    }
}

#else

KWS_LOOP void all_pairs(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums, int is_wide)
{
    const uint32_t *weights = (const uint32_t *)layer->weights;
    const uint32_t *const end = sums + 4 * layer->groups;
    size_t word;

    for (; sums != end; sums += 2) {
        uint32_t low = 0, whole = 0;

        for (word = 0; word != layer->input_words; ++word, weights += 2) {
            const uint32_t even = is_wide ? input[2 * word] : kws_even_codes(input[word]);
            const uint32_t odd = is_wide ? input[2 * word + 1] : kws_odd_codes(input[word]);

            whole = kws_add_both_products(weights[0], even, whole);
            whole = kws_add_both_products(weights[1], odd, whole);
            low = kws_add_both_products(kws_even_weights(weights[0]), even, low);
            low = kws_add_both_products(kws_even_weights(weights[1]), odd, low);
        }
        sums[0] = low;
        sums[1] = (uint32_t)((int32_t)(whole - low) >> 8);
    }
}

KWS_LOOP void one_position(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    all_pairs(layer, input, sums, 0);
}

KWS_LOOP void tile(const kws_dense_t *layer, const uint32_t *wide, uint32_t *sums, size_t positions)
{
    while (positions--) {
        all_pairs(layer, wide + positions * 2 * layer->input_words,
                  sums + positions * 4 * layer->groups, 1);
    }
}

#endif

void kws_dense_pairs(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        one_position(layer, input, sums);
        input += layer->step_words;
        sums += 4 * layer->groups;
    } while (--positions);
}

void kws_widen(const kws_widen_t *layer, const uint32_t *input, uint32_t *wide)
{
    const uint32_t *const end = input + layer->words;

    KWS_ROLLED
    do {
        const uint32_t codes = *input++;

        *wide++ = kws_even_codes(codes);
        *wide++ = kws_odd_codes(codes);
    } while (input != end);
}

void kws_dense_tiles(const kws_dense_t *layer, const uint32_t *wide, uint32_t *sums)
{
    size_t left = layer->positions;

    KWS_ROLLED
    do {
        const size_t positions = left == 2 || left == 4 ? 2 : 3;

        tile(layer, wide, sums, positions);
        wide += positions * 2 * layer->input_words;
        sums += positions * 4 * layer->groups;
        left -= positions;
    } while (left);
}
