#include "kws_kernels.h"

#define FIELD(name) [name] "i"(offsetof(kws_rescale_t, name))

#ifdef KWS_ARMV6M

/* Counts r4 up to zero, with the end of the codes in r3. r7 takes the shift, and is parked in lr.
 * A branch over one instruction takes two cycles either way, so the audio cannot change the time. */
#define LOOP(before, add)                                                                    \
    "1:\n" before "ldm r0!, {r5}\n ldrh r6, [r1]\n add r1, r12\n muls r5, r6\n"              \
    "ldm r2!, {r6}\n adds r5, r6\n" add "asrs r5, r7\n"                                      \
    "bpl 2f\n movs r5, #0\n 2: cmp r5, #255\n bls 3f\n movs r5, #255\n"                      \
    "3: strb r5, [r3, r4]\n adds r4, #1\n bne 1b\n"

void kws_rescale(const kws_rescale_t *layer, const uint32_t *sums, uint32_t *output,
                 const uint32_t *skip)
{
    size_t position;

    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        uint8_t *const codes = (uint8_t *)output + position * layer->channels;
        const uint32_t *const added = skip ? skip + position * layer->skip_words : NULL;
        register const uint32_t *sum KWS_IN(r0, sums);
        register const uint32_t *other KWS_IN(r1, added);
        register const kws_rescale_t *fields KWS_IN(r2, layer);
        register uint8_t *code KWS_IN(r3, codes);

        KWS_ASSEMBLY(
            "mov lr, r7\n ldrh r7, [r2, %[shift]]\n"
            "ldrh r5, [r2, %[multiplier_step]]\n lsls r5, #1\n mov r12, r5\n"
            "ldr r5, [r2, %[skip_multiplier]]\n mov r9, r5\n"
            "ldrh r4, [r2, %[skip_channels]]\n adds r1, r4\n mov r8, r1\n"
            "ldrh r5, [r2, %[channels]]\n subs r5, r5, r4\n mov r11, r5\n"
            "ldr r1, [r2, %[multipliers]]\n ldr r2, [r2, %[biases]]\n"
            "adds r3, r4\n negs r4, r4\n beq 4f\n"
            LOOP("mov r5, r8\n ldrb r5, [r5, r4]\n mov r6, r9\n muls r5, r6\n mov r10, r5\n",
                 "add r5, r10\n")
            "4: mov r4, r11\n adds r3, r4\n negs r4, r4\n beq 5f\n" LOOP("", "")
            "5: mov r7, lr\n"
            : "+l"(sum), "+l"(other), "+l"(fields), "+l"(code)
            : FIELD(biases), FIELD(multipliers), FIELD(skip_multiplier), FIELD(channels),
              FIELD(multiplier_step), FIELD(skip_channels), FIELD(shift)
            : "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
        sums = sum;
    }
}

#elif defined(KWS_HELIUM) || defined(KWS_NEON)

#ifdef KWS_HELIUM

#include <arm_mve.h>

KWS_LOOP uint32x4_t scaled(const uint32_t *sums, const uint16_t *multipliers, const int32_t *biases)
{
    const uint32x4_t products = vmulq_u32(vldrwq_u32(sums), vldrhq_u32(multipliers));

    return vaddq_u32(products, vldrwq_u32((const uint32_t *)biases));
}

/* Zeros follow the last of `count`. */
KWS_LOOP uint32x4_t some_codes(const uint32_t *word, int32_t count)
{
    return vldrbq_z_u32((const uint8_t *)word, vctp32q((uint32_t)count));
}

KWS_LOOP void store(uint32_t *word, uint32x4_t totals, int32_t shift)
{
    const int32x4_t values = vshlq_s32(vreinterpretq_s32_u32(totals), vdupq_n_s32(-shift));

    vstrbq_s32((int8_t *)word, vminq_s32(vmaxq_s32(values, vdupq_n_s32(0)), vdupq_n_s32(255)));
}

#else

#include <arm_neon.h>

KWS_LOOP uint32x4_t scaled(const uint32_t *sums, const uint16_t *multipliers, const int32_t *biases)
{
    const uint32x4_t start = vld1q_u32((const uint32_t *)biases);

    return vmlaq_u32(start, vld1q_u32(sums), vmovl_u16(vld1_u16(multipliers)));
}

KWS_LOOP uint32x4_t some_codes(const uint32_t *word, int32_t count)
{
    const uint32_t codes = count < 4 ? *word & ((1u << 8 * count) - 1) : *word;

    return vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(codes))));
}

KWS_LOOP void store(uint32_t *word, uint32x4_t totals, int32_t shift)
{
    const uint16x4_t values =
        vqmovun_s32(vshlq_s32(vreinterpretq_s32_u32(totals), vdupq_n_s32(-shift)));

    *word = vget_lane_u32(vreinterpret_u32_u8(vqmovn_u16(vcombine_u16(values, values))), 0);
}

#endif

void kws_rescale(const kws_rescale_t *layer, const uint32_t *sums, uint32_t *output,
                 const uint32_t *skip)
{
    const int32_t shift = layer->shift;
    const size_t step = 4u * layer->multiplier_step, skipped = (layer->skip_channels + 3u) / 4;
    const size_t plain = layer->channels / 4u - skipped;
    size_t position, count;

    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        const uint16_t *multipliers = layer->multipliers;
        const int32_t *biases = layer->biases;

        KWS_ROLLED
        for (count = 0; count != skipped; ++count, sums += 4, multipliers += step, biases += 4) {
            const uint32x4_t added = some_codes(skip + position * layer->skip_words + count,
                                                (int32_t)(layer->skip_channels - 4 * count));
            const uint32x4_t totals = scaled(sums, multipliers, biases);

            store(output++, vmlaq_n_u32(totals, added, (uint32_t)layer->skip_multiplier), shift);
        }
        KWS_ROLLED
        for (count = plain / 2; count; --count, sums += 8, multipliers += 2 * step, biases += 8) {
            store(output++, scaled(sums, multipliers, biases), shift);
            store(output++, scaled(sums + 4, multipliers + 4, biases + 4), shift);
        }
        if (plain % 2) {
            store(output++, scaled(sums, multipliers, biases), shift);
            sums += 4;
        }
    }
}

#elif defined(KWS_ARM_DSP)

/* r0 to r3 walk the sums, multipliers, biases and codes. r12 is the shift, and lr the multipliers'
 * step in bytes. Loads come in runs, since all but the first of a run take one cycle. */
#define LOAD(sum, multiplier, bias, at) \
    "ldr " sum ", [r0], #4\n ldrh " multiplier ", [r1, #" at "]\n ldr " bias ", [r2], #4\n"
#define SCALE(sum, multiplier, bias) "mla " sum ", " sum ", " multiplier ", " bias "\n"
#define STORE(sum) "asr " sum ", r12\n usat " sum ", #8, " sum "\n strb " sum ", [r3], #1\n"
#define TWO_CODES(first, second)                                  \
    LOAD("r5", "r6", "r8", first) LOAD("r9", "r10", "r11", second) \
    SCALE("r5", "r6", "r8") SCALE("r9", "r10", "r11") STORE("r5") STORE("r9")

void kws_rescale(const kws_rescale_t *layer, const uint32_t *sums, uint32_t *output,
                 const uint32_t *skip)
{
    size_t position;

    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        const uint32_t *const added = skip ? skip + position * layer->skip_words : NULL;
        register const uint32_t *sum KWS_IN(r0, sums);
        register const uint32_t *other KWS_IN(r1, added);
        register const kws_rescale_t *fields KWS_IN(r2, layer);
        register uint32_t *code KWS_IN(r3, output);

        /* Codes with a skip come first, then single ones up to a whole word, then the words. */
        KWS_ASSEMBLY("mov r10, r1\n ldrh r12, [r2, %[shift]]\n ldrh lr, [r2, %[multiplier_step]]\n"
                     "ldr r11, [r2, %[skip_multiplier]]\n ldrh r6, [r2, %[skip_channels]]\n"
                     "ldrh r4, [r2, %[channels]]\n ldr r1, [r2, %[multipliers]]\n"
                     "ldr r2, [r2, %[biases]]\n add lr, lr\n subs r4, r6\n cbz r6, 3f\n"
                     "1:\n" LOAD("r5", "r8", "r9", "0") SCALE("r5", "r8", "r9") "ldrb r9, [r10], #1\n"
                     SCALE("r9", "r11", "r5") STORE("r9") "add r1, lr\n subs r6, #1\n bne 1b\n"
                     "2: lsls r5, r4, #30\n beq 3f\n" LOAD("r5", "r6", "r8", "0")
                     SCALE("r5", "r6", "r8") STORE("r5") "add r1, lr\n subs r4, #1\n b 2b\n"
                     "3: cbz r4, 5f\n"
                     "4:\n" TWO_CODES("0", "2") TWO_CODES("4", "6")
                     "add r1, r1, lr, lsl #2\n subs r4, #4\n bne 4b\n5:\n"
                     : "+r"(sum), "+r"(other), "+r"(fields), "+r"(code)
                     : FIELD(biases), FIELD(multipliers), FIELD(skip_multiplier), FIELD(channels),
                       FIELD(multiplier_step), FIELD(skip_channels), FIELD(shift)
                     : "r4", "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
        sums = sum;
        output = code;
    }
}

#else

/* Without a branch, so that the time taken does not depend on the audio. */
static inline uint8_t clamped(uint32_t total, uint32_t shift)
{
    const int32_t value = (int32_t)total >> shift;
    const int32_t positive = value & ~(int32_t)KWS_SIGN(value);

    return (uint8_t)(positive | (int32_t)KWS_SIGN(255 - positive));
}

void kws_rescale(const kws_rescale_t *layer, const uint32_t *sums, uint32_t *output,
                 const uint32_t *skip)
{
    const uint32_t shift = layer->shift;
    const size_t multiplier_step = layer->multiplier_step;
    uint8_t *code = (uint8_t *)output;
    size_t position;

    KWS_ROLLED
    for (position = 0; position != layer->positions; ++position) {
        const uint16_t *multiplier = layer->multipliers;
        const int32_t *bias = layer->biases;
        const uint32_t *end = sums + layer->skip_channels;

        if (skip) {
            const uint8_t *added = (const uint8_t *)(skip + position * layer->skip_words);
            const uint32_t skip_multiplier = (uint32_t)layer->skip_multiplier;

            KWS_ROLLED
            do {
                const uint32_t total = *sums++ * *multiplier + (uint32_t)*bias++;

                *code++ = clamped(total + *added++ * skip_multiplier, shift);
                multiplier += multiplier_step;
            } while (sums != end);
        }
        end += layer->channels - layer->skip_channels;
        KWS_ROLLED
        while (sums != end) {
            *code++ = clamped(*sums++ * *multiplier + (uint32_t)*bias++, shift);
            multiplier += multiplier_step;
        }
    }
}

#endif
