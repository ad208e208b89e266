#include "kws_kernels.h"

#ifdef KWS_ARMV6M

#define BLOCK(at)                                                            \
    "ldrb r3, [r2, #" #at "]\n lsls r3, #2\n ldr r3, [r0, r3]\n ldm r1!, {r4}\n" \
    KWS_FOUR_PRODUCTS("r8", "r8", "r8", "r8")

KWS_LOOP void one_position(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums)
{
    register const uint32_t *codes KWS_IN(r0, input), *weight KWS_IN(r1, layer->weights);
    register const uint8_t *index KWS_IN(r2, layer->indices);
    register size_t kept KWS_IN(r3, layer->kept);
    register uint32_t *sum KWS_IN(r4, sums), *last KWS_IN(r5, sums + layer->outputs);

    /* An odd count enters the inner loop half-way. */
    KWS_ASSEMBLY("mov r9, r3\n mov r10, r5\n mov lr, r4\n"
                 "1: movs r3, #0\n mov r8, r3\n mov r3, r9\n adds r4, r2, r3\n mov r12, r4\n"
                 "lsrs r3, #1\n bcc 2f\n subs r2, #1\n b 3f\n"
                 "2:\n" BLOCK(0) "3:\n" BLOCK(1) "adds r2, #2\n cmp r2, r12\n bne 2b\n"
                 "mov r3, r8\n mov r4, lr\n stm r4!, {r3}\n mov lr, r4\n cmp r4, r10\n bne 1b\n"
                 : "+l"(weight), "+l"(index), "+l"(kept), "+l"(sum), "+l"(last)
                 : "l"(codes)
                 : "r6", "r8", "r9", "r10", "r12", "lr", "cc", "memory");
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
            const uint8_t *const codes = (const uint8_t *)(input + *index++);
            const uint32_t word = *weights++;

            sum += KWS_WEIGHT(word, 0) * codes[0];
            sum += KWS_WEIGHT(word, 1) * codes[1];
            sum += KWS_WEIGHT(word, 2) * codes[2];
            sum += KWS_WEIGHT(word, 3) * codes[3];
        } while (index != end);
        *sums++ = sum;
    } while (sums != last);
}

#endif

KWS_SPARSE_KERNEL(kws_sparse, kws_sparse_t)
