#include "kws_kernels.h"

#define SCALE_SHIFT 5

/* four_sums gives the scales of the next four outputs. */
#ifdef KWS_ARMV6M

#define ADD(sum, part, at) "ldrb r2, [r1, #" #at "]\n muls r2, " part "\n add " sum ", r2\n"
#define FINISH(sum, part) "mov " part ", " sum "\n asrs " part ", %[shift]\n"

KWS_LOOP const uint8_t *four_sums(const kws_fold_t *layer, const uint8_t *scales,
                                  const uint32_t *parts, uint32_t *sums)
{
    register const uint32_t *part KWS_IN(r0, parts);
    register const uint8_t *scale KWS_IN(r1, scales), *end KWS_IN(r2, scales + 4 * layer->slabs);
    register size_t onwards KWS_IN(r3, 4u * layer->slab_words - 16);
    register uint32_t *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("push {r4}\n mov r12, r2\n mov lr, r3\n"
                 "movs r3, #0\n mov r8, r3\n mov r9, r3\n mov r10, r3\n mov r11, r3\n"
                 "1: ldm r0!, {r3, r4, r5, r6}\n add r0, lr\n"
                 ADD("r8", "r3", 0) ADD("r9", "r4", 1) ADD("r10", "r5", 2) ADD("r11", "r6", 3)
                 "adds r1, #4\n cmp r1, r12\n bne 1b\n"
                 FINISH("r8", "r3") FINISH("r9", "r4") FINISH("r10", "r5") FINISH("r11", "r6")
                 "pop {r0}\n stm r0!, {r3, r4, r5, r6}\n"
                 : "+l"(part), "+l"(scale), "+l"(end), "+l"(onwards), "+l"(sum)
                 : [shift] "i"(SCALE_SHIFT)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return scale;
}

#elif defined(KWS_HELIUM)

#include <arm_mve.h>

KWS_LOOP const uint8_t *four_sums(const kws_fold_t *layer, const uint8_t *scales,
                                  const uint32_t *parts, uint32_t *sums)
{
    uint32x4_t total = vdupq_n_u32(0);
    size_t slab;

    KWS_ROLLED
    for (slab = 0; slab != layer->slabs; ++slab, scales += 4) {
        const uint32x4_t part = vldrwq_u32(parts + slab * layer->slab_words);

        total = vaddq_u32(total, vmulq_u32(part, vldrbq_u32(scales)));
    }
    vstrwq_s32((int32_t *)sums, vshrq_n_s32(vreinterpretq_s32_u32(total), SCALE_SHIFT));
    return scales;
}

#elif defined(KWS_ARM_DSP)

/* Loads come in runs, since all but the first of a run take one cycle. */
#define LOAD(part, scale, at) "ldr " part ", [r0, #" #at "]\n ldrb " scale ", [r1], #1\n"
#define ADD(sum, part, scale) "mla " sum ", " part ", " scale ", " sum "\n"
#define TWO(first, second, at, next) \
    LOAD("r5", "r6", at) LOAD("r12", "lr", next) ADD(first, "r5", "r6") ADD(second, "r12", "lr")

KWS_LOOP const uint8_t *four_sums(const kws_fold_t *layer, const uint8_t *scales,
                                  const uint32_t *parts, uint32_t *sums)
{
    register const uint32_t *part KWS_IN(r0, parts);
    register const uint8_t *scale KWS_IN(r1, scales);
    register size_t slabs KWS_IN(r2, layer->slabs), words KWS_IN(r3, layer->slab_words);
    register uint32_t *sum KWS_IN(r4, sums);

    KWS_ASSEMBLY("mov r8, #0\n mov r9, #0\n mov r10, #0\n mov r11, #0\n"
                 "1:\n" TWO("r8", "r9", 0, 4) TWO("r10", "r11", 8, 12)
                 "add r0, r0, r3, lsl #2\n subs r2, #1\n bne 1b\n"
                 "asr r8, %[shift]\n asr r9, %[shift]\n asr r10, %[shift]\n asr r11, %[shift]\n"
                 "stm r4, {r8, r9, r10, r11}\n"
                 : "+r"(part), "+r"(scale), "+r"(slabs)
                 : "r"(words), "r"(sum), [shift] "i"(SCALE_SHIFT)
                 : "r5", "r6", "r8", "r9", "r10", "r11", "r12", "lr", "cc", "memory");
    return scale;
}

#else

KWS_LOOP const uint8_t *four_sums(const kws_fold_t *layer, const uint8_t *scales,
                                  const uint32_t *parts, uint32_t *sums)
{
    uint32_t sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    size_t slab = 0;

    KWS_ROLLED
    do {
        const uint32_t *const part = parts + slab * layer->slab_words;

        sum0 += scales[0] * part[0];
        sum1 += scales[1] * part[1];
        sum2 += scales[2] * part[2];
        sum3 += scales[3] * part[3];
        scales += 4;
    } while (++slab != layer->slabs);
    sums[0] = KWS_SHIFTED(sum0, SCALE_SHIFT);
    sums[1] = KWS_SHIFTED(sum1, SCALE_SHIFT);
    sums[2] = KWS_SHIFTED(sum2, SCALE_SHIFT);
    sums[3] = KWS_SHIFTED(sum3, SCALE_SHIFT);
    return scales;
}

#endif

void kws_fold(const kws_fold_t *layer, const uint32_t *parts, uint32_t *sums)
{
    size_t positions = layer->positions;

    KWS_ROLLED
    do {
        const uint8_t *scales = layer->scales;
        const uint32_t *const last = sums + layer->outputs;

        KWS_ROLLED
        do {
            scales = four_sums(layer, scales, parts, sums);
            parts += 4;
            sums += 4;
        } while (sums != last);
    } while (--positions);
}
