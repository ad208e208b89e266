/* Dense layers for Helium and NEON. A slab of up to 64 codes stays in registers while the weights
 * of every output pass by. Only the first slab may be short; its rows are padded to whole chunks.
 * The sums are of the codes less 128, which the biases make up for.
 *
 * The including file defines KERNEL and WEIGHT_BITS. With 4 bits, a row serves two outputs: a byte
 * is first + 16 * second. Shifted left it gives 16 times the first, and whole it gives both. */
#include "kws_kernels.h"

#define CHUNK 16u
#define SLAB (4u * CHUNK)
#define ROWS_FOR_FOUR (WEIGHT_BITS / 2)

#if defined(KWS_HELIUM)

#include <arm_mve.h>

typedef int8x16_t chunk_t;

/* Reads no more than `bytes`. */
KWS_LOOP chunk_t load(const uint8_t *codes, size_t bytes)
{
    const uint8x16_t loaded = vldrbq_z_u8(codes, vctp8q((uint32_t)bytes));

    return vreinterpretq_s8_u8(veorq_u8(loaded, vdupq_n_u8(128)));
}

KWS_LOOP chunk_t weights_at(const int8_t *weights, int shifts)
{
    return shifts ? vshlq_n_s8(vldrbq_s8(weights), 4) : vldrbq_s8(weights);
}

KWS_LOOP uint32_t one_sum(const int8_t *row, int shifts, const chunk_t *codes, size_t chunks)
{
    int32_t sum = vmladavq_s8(codes[0], weights_at(row, shifts));

    sum = chunks > 1 ? vmladavaq_s8(sum, codes[1], weights_at(row + CHUNK, shifts)) : sum;
    sum = chunks > 2 ? vmladavaq_s8(sum, codes[2], weights_at(row + 2 * CHUNK, shifts)) : sum;
    sum = chunks > 3 ? vmladavaq_s8(sum, codes[3], weights_at(row + 3 * CHUNK, shifts)) : sum;
    return (uint32_t)sum;
}

KWS_LOOP void four_sums(const int8_t *weights, const chunk_t *codes, size_t chunks, int adds,
                        uint32_t *sums)
{
    const size_t row = chunks * CHUNK;
#if WEIGHT_BITS == 8
    const uint32_t first = one_sum(weights, 0, codes, chunks);
    const uint32_t second = one_sum(weights + row, 0, codes, chunks);
    const uint32_t third = one_sum(weights + 2 * row, 0, codes, chunks);
    const uint32_t fourth = one_sum(weights + 3 * row, 0, codes, chunks);
#else
    const uint32_t first = KWS_SHIFTED(one_sum(weights, 1, codes, chunks), 4);
    const uint32_t second = KWS_SHIFTED(one_sum(weights, 0, codes, chunks) - first, 4);
    const uint32_t third = KWS_SHIFTED(one_sum(weights + row, 1, codes, chunks), 4);
    const uint32_t fourth = KWS_SHIFTED(one_sum(weights + row, 0, codes, chunks) - third, 4);
#endif

    sums[0] = first + (adds ? sums[0] : 0);
    sums[1] = second + (adds ? sums[1] : 0);
    sums[2] = third + (adds ? sums[2] : 0);
    sums[3] = fourth + (adds ? sums[3] : 0);
}

#elif defined(KWS_NEON)

#include <arm_neon.h>

typedef int8x16_t chunk_t;

KWS_LOOP chunk_t load(const uint8_t *codes, size_t bytes)
{
    const uint32_t *const words = (const uint32_t *)(const void *)codes;
    uint32x4_t lanes;

    if (bytes >= CHUNK) {
        lanes = vld1q_u32(words);
    } else {
        lanes = vdupq_n_u32(words[0]);
        lanes = bytes > 4 ? vsetq_lane_u32(words[1], lanes, 1) : lanes;
        lanes = bytes > 8 ? vsetq_lane_u32(words[2], lanes, 2) : lanes;
    }
    return veorq_s8(vreinterpretq_s8_u32(lanes), vdupq_n_s8(-128));
}

KWS_LOOP int32x4_t add_products(int32x4_t parts, chunk_t codes, const int8_t *weights, int shifts)
{
    const chunk_t loaded = shifts ? vshlq_n_s8(vld1q_s8(weights), 4) : vld1q_s8(weights);

#ifdef __ARM_FEATURE_DOTPROD
    return vdotq_s32(parts, codes, loaded);
#else
    const int16x8_t low = vmull_s8(vget_low_s8(codes), vget_low_s8(loaded));

    return vpadalq_s16(parts, vmlal_high_s8(low, codes, loaded)); /* two products fit 16 bits */
#endif
}

KWS_LOOP int32x4_t parts_of(const int8_t *row, int shifts, const chunk_t *codes, size_t chunks)
{
    int32x4_t parts = add_products(vdupq_n_s32(0), codes[0], row, shifts);

    parts = chunks > 1 ? add_products(parts, codes[1], row + CHUNK, shifts) : parts;
    parts = chunks > 2 ? add_products(parts, codes[2], row + 2 * CHUNK, shifts) : parts;
    return chunks > 3 ? add_products(parts, codes[3], row + 3 * CHUNK, shifts) : parts;
}

KWS_LOOP int32x4_t two_outputs(const int8_t *weights, const chunk_t *codes, size_t chunks)
{
#if WEIGHT_BITS == 8
    return vpaddq_s32(parts_of(weights, 0, codes, chunks),
                      parts_of(weights + chunks * CHUNK, 0, codes, chunks));
#else
    const int32x4_t first = vshrq_n_s32(parts_of(weights, 1, codes, chunks), 4);

    return vpaddq_s32(first, vshrq_n_s32(vsubq_s32(parts_of(weights, 0, codes, chunks), first), 4));
#endif
}

KWS_LOOP void four_sums(const int8_t *weights, const chunk_t *codes, size_t chunks, int adds,
                        uint32_t *sums)
{
    const int32x4_t first = two_outputs(weights, codes, chunks);
    const int32x4_t second = two_outputs(weights + ROWS_FOR_FOUR / 2 * chunks * CHUNK, codes, chunks);
    const uint32x4_t four = vreinterpretq_u32_s32(vpaddq_s32(first, second));

    vst1q_u32(sums, adds ? vaddq_u32(vld1q_u32(sums), four) : four);
}

#else

#if defined(__GNUC__) && defined(__thumb__) && !defined(KWS_PLAIN_C)
#pragma message "Helium is off, so kws is many times slower: use -mfloat-abi=hard or softfp"
#endif

typedef struct {
    int16_t lanes[CHUNK];
} chunk_t;

KWS_LOOP chunk_t load(const uint8_t *codes, size_t bytes)
{
    chunk_t chunk;
    size_t lane;

    for (lane = 0; lane != CHUNK; ++lane) {
        chunk.lanes[lane] = (int16_t)(lane < bytes ? codes[lane] - 128 : 0);
    }
    return chunk;
}

KWS_LOOP void four_sums(const int8_t *weights, const chunk_t *codes, size_t chunks, int adds,
                        uint32_t *sums)
{
    size_t output, chunk, lane;

    for (output = 0; output != 4; ++output) {
        const int8_t *row = weights + output * ROWS_FOR_FOUR / 4 * chunks * CHUNK;
        int32_t sum = 0;

        for (chunk = 0; chunk != chunks; ++chunk, row += CHUNK) {
            for (lane = 0; lane != CHUNK; ++lane) {
                const int32_t first = (int32_t)KWS_NIBBLE(row[lane], 0), second = (row[lane] - first) >> 4;

                sum += codes[chunk].lanes[lane] * (WEIGHT_BITS == 8 ? row[lane] : output % 2 ? second : first);
            }
        }
        sums[output] = (uint32_t)sum + (adds ? sums[output] : 0);
    }
}

#endif

/* `chunks` and `adds` are constants wherever this is used. Gives the weights of the next slab. */
KWS_LOOP const int8_t *slab(const int8_t *weights, const uint8_t *input, size_t bytes, size_t chunks,
                            int adds, uint32_t *sums, size_t groups)
{
    chunk_t codes[4];

    codes[0] = load(input, chunks > 1 ? CHUNK : bytes);
    codes[1] = chunks > 1 ? load(input + CHUNK, chunks > 2 ? CHUNK : bytes - CHUNK) : codes[0];
    codes[2] = chunks > 2 ? load(input + 2 * CHUNK, chunks > 3 ? CHUNK : bytes - 2 * CHUNK) : codes[0];
    codes[3] = chunks > 3 ? load(input + 3 * CHUNK, bytes - 3 * CHUNK) : codes[0];
    KWS_ROLLED
    do {
        four_sums(weights, codes, chunks, adds, sums);
        weights += ROWS_FOR_FOUR * chunks * CHUNK;
        sums += 4;
    } while (--groups);
    return weights;
}

void KERNEL(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums)
{
    const size_t bytes = 4u * layer->input_words, groups = layer->groups;
    const size_t first = (bytes - 1) % SLAB + 1;
    const uint8_t *codes = (const uint8_t *)input;
    size_t positions = layer->positions, at;

    KWS_ROLLED
    do {
        const int8_t *weights = (const int8_t *)layer->weights;

        if (first > 3 * CHUNK) {
            weights = slab(weights, codes, first, 4, 0, sums, groups);
        } else if (first > 2 * CHUNK) {
            weights = slab(weights, codes, first, 3, 0, sums, groups);
        } else if (first > CHUNK) {
            weights = slab(weights, codes, first, 2, 0, sums, groups);
        } else {
            weights = slab(weights, codes, first, 1, 0, sums, groups);
        }
        KWS_ROLLED
        for (at = first; at != bytes; at += SLAB) {
            weights = slab(weights, codes + at, SLAB, 4, 1, sums, groups);
        }
        codes += 4u * layer->step_words;
        sums += 4 * groups;
    } while (--positions);
}
