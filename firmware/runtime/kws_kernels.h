/* The network's kernels. Each takes a constant description of its layer; the caller owns all
 * memory. Buffers are arrays of words that hold codes, with channels padded to a multiple of four.
 * Weights and codes are bytes, unless a name says otherwise: a number gives the bits of the weights,
 * and "wide" codes are halfwords from 0 to 32767.
 * Sums are taken modulo 2^32: the exporter has proven that each final value fits an int32_t.
 * Fields run from widest to narrowest, so that the structures hold no inner padding.
 */
#ifndef KWS_KERNELS_H
#define KWS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include "kws_compiler.h"

/* Signed weight 0 to 3 of a word. */
#define KWS_WEIGHT(word, index) ((uint32_t)(int8_t)((word) >> (8 * (index))))

/* A shift that keeps the sign, and signed 4-bit weight 0 to 7 of a word. */
#define KWS_SHIFTED(word, bits) ((uint32_t)((int32_t)(word) >> (bits)))
#define KWS_NIBBLE(word, index) KWS_SHIFTED((uint32_t)(word) << (28 - 4 * (index)), 28)

/* All ones if the word is negative, else zero. */
#define KWS_SIGN(word) (0u - ((uint32_t)(word) >> 31))

/* ARMv6-M: adds the products of the codes in r3 and the weights in r4 to four sums. */
#define KWS_OUTER_BYTES(low, high)                                 \
    "uxtb r5, r3\n sxtb r6, r4\n muls r5, r6\n add " low ", r5\n"  \
    "lsrs r5, r3, #24\n asrs r6, r4, #24\n muls r5, r6\n add " high ", r5\n"
#define KWS_FOUR_PRODUCTS(sum0, sum1, sum2, sum3) \
    KWS_OUTER_BYTES(sum0, sum3) "rev16 r3, r3\n rev16 r4, r4\n" KWS_OUTER_BYTES(sum1, sum2)

/* The latest frames of a layer's input, oldest first, with borders of `zero` along frequency.
 * A dilated layer keeps one such window for each phase, so that its taps always lie together.
 * `zero` is a halfword of padding: one wide code, or two bytes. */
typedef struct {
    uint16_t taps, phases, stride, first;
    uint16_t row_words, border_words, frame_bytes, zero;
} kws_history_t;

void kws_forget(const kws_history_t *history, uint32_t *state);

/* Returns the window when an output is due, else NULL. A NULL frame is one of padding. */
const uint32_t *kws_remember(const kws_history_t *history, uint32_t *state, const uint32_t *frame);

/* Copies the patch of each position out of a window, making a 2-D convolution a dense layer. */
typedef struct {
    uint16_t positions, start_bytes, step_bytes;
    uint16_t taps, row_bytes, run_bytes, patch_words;
} kws_gather_t;

void kws_gather(const kws_gather_t *layer, const uint32_t *window, uint32_t *patches);

/* Each of these kernels has its own order of weights, which its file describes. A position has
 * `input_words` fours of codes, and the next starts `step_words` fours later. */
typedef struct {
    const void *weights;
    uint16_t positions, input_words, step_words, groups;
} kws_dense_t;

void kws_dense(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense_dsp(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense_pairs(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense_vector(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense4(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense4_dsp(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense4_vector(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense16(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense_wide(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense4_wide(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);
void kws_dense16_wide(const kws_dense_t *layer, const uint32_t *input, uint32_t *sums);

/* Where groups of weights have scales of their own, a dense kernel sums each group as one slab.
 * sum = (the total of scale * slab's sum) >> 5. Scales are by four outputs, then slab. */
typedef struct {
    const uint8_t *scales;
    uint16_t positions, outputs, slabs, slab_words;
} kws_fold_t;

void kws_fold(const kws_fold_t *layer, const uint32_t *parts, uint32_t *sums);

/* Makes two words of each: its even codes, and its odd ones, as halfwords. */
typedef struct {
    uint16_t words;
} kws_widen_t;

void kws_widen(const kws_widen_t *layer, const uint32_t *input, uint32_t *wide);

/* For two positions or more, which share each load of weights. */
void kws_dense_tiles(const kws_dense_t *layer, const uint32_t *wide, uint32_t *sums);

/* Each output keeps `kept` blocks of weights, and for each the index of its inputs. In kws_sparse a
 * block has four inputs. In kws_blocks it has four outputs, and `kept` is even. */
typedef struct {
    const uint32_t *weights;
    const uint8_t *indices;
    uint16_t positions, input_words, outputs, kept;
} kws_sparse_t;

void kws_sparse(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums);
void kws_sparse_dsp(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums);
void kws_blocks(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums);
void kws_blocks4(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums);
void kws_blocks4_dsp(const kws_sparse_t *layer, const uint32_t *input, uint32_t *sums);

/* Each output keeps an even number of single weights. */
typedef struct {
    const uint32_t *entries;
    uint16_t positions, input_words, outputs, kept;
} kws_singles_t;

void kws_singles(const kws_singles_t *layer, const uint32_t *input, uint32_t *sums);

/* Defines any of these from its file's one_position. */
#define KWS_SPARSE_KERNEL(name, layer_t)                                   \
    void name(const layer_t *layer, const uint32_t *input, uint32_t *sums) \
    {                                                                      \
        size_t positions = layer->positions;                               \
                                                                           \
        KWS_ROLLED                                                         \
        do {                                                               \
            one_position(layer, input, sums);                              \
            input += layer->input_words;                                   \
            sums += layer->outputs;                                        \
        } while (--positions);                                             \
    }

/* Weights by group of four channels, then tap. `offsets` locates each tap, in words. */
typedef struct {
    const void *weights;
    const uint32_t *offsets;
    uint16_t positions, start_words, step_words, groups, taps;
} kws_depthwise_t;

void kws_depthwise(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise_dsp(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise_vector(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise4(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise4_vector(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise16(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise_wide(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise4_wide(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);
void kws_depthwise16_wide(const kws_depthwise_t *layer, const uint32_t *window, uint32_t *sums);

typedef struct {
    uint16_t rows, groups;
} kws_total_t;

void kws_total(const kws_total_t *layer, const uint32_t *window, uint32_t *sums);
void kws_total_wide(const kws_total_t *layer, const uint32_t *window, uint32_t *sums);

/* The kernels from here to the rescaling take codes of either width: `bits` is 8 or 16. */
KWS_LOOP uint32_t kws_code(const uint32_t *frame, size_t index, unsigned bits)
{
    const uint8_t *const bytes = (const uint8_t *)frame;

    return bits == 8 ? bytes[index] : bytes[2 * index] | (uint32_t)bytes[2 * index + 1] << 8;
}

KWS_LOOP int32_t kws_widened(const uint32_t *frame, size_t index, unsigned bits)
{
    return (int32_t)(bits == 8 ? kws_code(frame, index, 8) << 7 : kws_code(frame, index, 16));
}

typedef struct {
    uint16_t positions, channels, bits;
} kws_spread_t;

void kws_spread(const kws_spread_t *layer, const uint32_t *input, uint32_t *sums);

/* Each code's distance from their mean, in 2048ths of their standard deviation. */
typedef struct {
    uint16_t channels, bits;
} kws_norm_t;

void kws_norm(const kws_norm_t *layer, const uint32_t *input, uint32_t *sums);

/* The input holds a query, a key and a value for each head, in bytes. `age_biases` are by head, the
 * oldest frame first. It needs `context` words after the sums. */
typedef struct {
    const int16_t *age_biases;
    uint16_t heads, head_size, context, score_multiplier, score_shift;
} kws_attend_t;

void kws_attend(const kws_attend_t *layer, const uint32_t *input, uint32_t *sums, uint32_t *state);

/* A cell's gates are the totals of two shares: the frame's own, and that of its last output. Its
 * state holds a halfword for each output, in Q15, and then for each unit of an LSTM its memory. */
typedef struct {
    const uint16_t *sigmoid;
    uint16_t units, leak_bits, own_bits, recalled_bits;
} kws_cell_t;

void kws_lstm(const kws_cell_t *layer, const uint32_t *own, const uint32_t *recalled,
              uint32_t *state);
void kws_gru(const kws_cell_t *layer, const uint32_t *own, const uint32_t *recalled,
             uint32_t *state);

/* A cell's latest outputs, as sums. */
typedef struct {
    uint16_t units;
} kws_recall_t;

void kws_recall(const kws_recall_t *layer, const uint32_t *state, uint32_t *sums);

/* code = clamp((sum * multiplier + bias + skip * skip_multiplier) >> shift, 0, 255)
 * With a multiplier_step of 0, the one multiplier is stored eight times. */
typedef struct {
    const int32_t *biases;
    const uint16_t *multipliers;
    int32_t skip_multiplier;
    uint16_t positions, channels, multiplier_step, skip_channels, skip_words, shift;
} kws_rescale_t;

void kws_rescale(const kws_rescale_t *layer, const uint32_t *sums, uint32_t *output,
                 const uint32_t *skip);

/* For a layer with anything of 16 bits. The product is ((sum << lift) * multiplier) >> 16, and a
 * wide code is clamped at 32767. It overwrites the sums. */
typedef struct {
    const int32_t *biases;
    const uint16_t *multipliers;
    int32_t skip_multiplier;
    uint16_t positions, channels, multiplier_step, skip_channels, skip_words, shift;
    uint16_t lift, skip_bits, output_bits;
} kws_rescale_wide_t;

void kws_rescale_wide(const kws_rescale_wide_t *layer, uint32_t *sums, uint32_t *output,
                      const uint32_t *skip);

#endif
