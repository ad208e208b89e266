/* Dense layers with 4-bit weights, for cores with the DSP extension. A halfword holds one input's
 * weights for four outputs: (w0 + 8) + 16 (w1 + 8) + 256 (w2 + 8) + 4096 w3. Four sums are taken,
 * of the whole halfword, its high byte, and the low nibble of each byte. That is one step of
 * unpacking fewer than four nibbles would be, and differences tell the outputs apart. */
#include "kws_kernels.h"
#include "kws_simd.h"

/* `start` takes the 8 off a nibble's sum. The whole halfword has three: at 1, 16 and 256. */
#define WHOLE_STARTS 273u

#ifdef KWS_ARM_DSP

#define MAC(sum, weights, codes) "smlad " sum ", " weights ", " codes ", " sum "\n"
#define TWO_CODES(word, codes)                                                       \
    "and r5, " word ", #0x000F000F\n" MAC("r9", word, codes)                         \
    "sxtb16 " word ", " word ", ror #8\n" MAC("r8", "r5", codes)                     \
    "and r5, " word ", #0x000F000F\n" MAC("r11", word, codes) MAC("r10", "r5", codes)
#define FOUR_CODES                                               \
    "ldr lr, [r0], #4\n ldr r3, [r1], #4\n ldr r4, [r1], #4\n"   \
    "uxtb16 r12, lr\n uxtb16 lr, lr, ror #8\n" TWO_CODES("r3", "r12") TWO_CODES("r4", "lr")

/* r6 counts two words at a time, and an odd count enters the loop half-way. r2 walks the sums.
 * The stack holds the codes' place, their words plus one, the two starts and the sums' end. */
KWS_LOOP void one_position(const kws_dense_t *layer, const uint32_t *input, uint32_t start,
                           uint32_t *sums)
{
    register const void *codes KWS_IN(r0, input), *weights KWS_IN(r1, layer->weights);
    register uint32_t *sum KWS_IN(r2, sums), *end KWS_IN(r6, sums + 4 * layer->groups);
    register uint32_t words KWS_IN(r3, layer->input_words + 1u), first KWS_IN(r4, start);
    register uint32_t whole KWS_IN(r5, WHOLE_STARTS * start);

    KWS_ASSEMBLY("push {r0, r3, r4, r5, r6}\n"
                 "0: ldm sp, {r0, r6, r8, r9}\n mov r10, r8\n mov r11, r8\n lsrs r6, #1\n bcc 2f\n"
                 "1:\n" FOUR_CODES "2:\n" FOUR_CODES "subs r6, #1\n bne 1b\n"
                 "ldr r3, [sp, #16]\n sub r9, r9, r11, lsl #8\n sub r9, r8\n sub r11, r10\n"
                 "asr r9, #4\n asr r11, #4\n stm r2!, {r8, r9, r10, r11}\n cmp r2, r3\n bne 0b\n"
                 "pop {r0, r3, r4, r5, r6}\n"
                 : "+r"(weights), "+r"(sum)
                 : "r"(codes), "r"(words), "r"(first), "r"(whole), "r"(end)
                 : "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
}

#else

KWS_LOOP void one_position(const kws_dense_t *layer, const uint32_t *input, uint32_t start,
                           uint32_t *sums)
{
    const uint32_t *weights = (const uint32_t *)layer->weights;
    const uint32_t *const end = sums + 4 * layer->groups;
    size_t pair;

    KWS_ROLLED
    for (; sums != end; sums += 4) {
        uint32_t first = start, whole = WHOLE_STARTS * start, third = start, high = start;

        KWS_ROLLED
        for (pair = 0; pair != 2u * layer->input_words; ++pair, ++weights) {
            const uint32_t word = input[pair / 2], bytes = kws_odd_weights(*weights);
            const uint32_t codes = pair % 2 ? kws_odd_codes(word) : kws_even_codes(word);

            first = kws_add_both_products(*weights & 0x000F000Fu, codes, first);
            whole = kws_add_both_products(*weights, codes, whole);
            third = kws_add_both_products(bytes & 0x000F000Fu, codes, third);
            high = kws_add_both_products(bytes, codes, high);
        }
        sums[0] = first;
        sums[1] = KWS_SHIFTED(whole - (high << 8) - first, 4);
        sums[2] = third;
        sums[3] = KWS_SHIFTED(high - third, 4);
    }
}

#endif

void kws_dense4_dsp(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        size_t words = layer->input_words;
        uint32_t total = 0;

        KWS_ROLLED
        do {
            total = kws_add_codes(input[--words], 0, total);
        } while (words);
        one_position(layer, input, 0u - 8u * total, sums);
        input += layer->step_words;
        sums += 4 * layer->groups;
    } while (--positions);
}
