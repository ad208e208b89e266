/* The state is the place of the oldest frame, and then rings: for each head its keys by frame, and
 * its values by channel. Both are signed, so that a cleared state holds zeros. */
#include "kws_kernels.h"
#include "kws_softmax.h"

#define FURTHEST_BELOW 255u

typedef int8_t KWS_MAY_ALIAS entry_t;

/* Leaves the query in the words that are to hold the head's sums. */
KWS_LOOP void take_in(const kws_attend_t *layer, const uint8_t *codes, uint32_t *query,
                      entry_t *keys, size_t place)
{
    const size_t size = layer->head_size, context = layer->context;
    entry_t *const key = keys + place * size;
    entry_t *const value = keys + context * size + place;
    size_t index;

    KWS_ROLLED
    for (index = 0; index != size; ++index) {
        query[index] = codes[index] - 128u;
        key[index] = (int8_t)(codes[size + index] - 128);
        value[index * context] = (int8_t)(codes[2 * size + index] - 128);
    }
}

KWS_LOOP uint32_t product(const uint32_t *words, const entry_t *entries, size_t count)
{
    uint32_t sum = 0;

    KWS_ROLLED
    do {
        --count;
        sum += words[count] * (uint32_t)entries[count];
    } while (count);
    return sum;
}

/* By place in the ring. Returns the highest. */
KWS_LOOP int32_t find_logits(const kws_attend_t *layer, const uint32_t *query, const entry_t *keys,
                             const int16_t *biases, size_t place, uint32_t *logits)
{
    const size_t size = layer->head_size, context = layer->context, shift = layer->score_shift;
    int32_t top = INT32_MIN;
    size_t age;

    KWS_ROLLED
    for (age = 0; age != context; ++age) {
        const uint32_t score = product(query, keys + place * size, size) * layer->score_multiplier;
        const int32_t logit = ((int32_t)(score + (1u << shift >> 1)) >> shift) + biases[age];

        logits[place] = (uint32_t)logit;
        top = logit > top ? logit : top;
        place = place + 1 == context ? 0 : place + 1;
    }
    return top;
}

KWS_LOOP void to_shares(uint32_t *logits, size_t count, int32_t top)
{
    uint32_t total = 0, scale;
    size_t index;

    KWS_ROLLED
    for (index = 0; index != count; ++index) {
        const uint32_t below = (uint32_t)top - logits[index];

        total += logits[index] = power(below < FURTHEST_BELOW ? below : FURTHEST_BELOW);
    }
    scale = reciprocal(total);
    KWS_ROLLED
    for (index = 0; index != count; ++index) {
        logits[index] = logits[index] * scale >> 16;
    }
}

void kws_attend(const kws_attend_t *layer, const uint32_t *input, uint32_t *sums, uint32_t *state)
{
    const size_t size = layer->head_size, context = layer->context, newest = state[0];
    const size_t oldest = newest + 1 == context ? 0 : newest + 1;
    uint32_t *const shares = sums + layer->heads * size;
    size_t head, index;

    state[0] = (uint32_t)oldest;
    KWS_ROLLED
    for (head = 0; head != layer->heads; ++head, sums += size) {
        entry_t *const keys = (entry_t *)(state + 1) + 2 * head * size * context;
        const int16_t *const biases = layer->age_biases + head * context;

        take_in(layer, (const uint8_t *)input + 3 * head * size, sums, keys, newest);
        to_shares(shares, context, find_logits(layer, sums, keys, biases, oldest, shares));
        KWS_ROLLED
        for (index = 0; index != size; ++index) {
            sums[index] = KWS_SHIFTED(product(shares, keys + (size + index) * context, context), 7);
        }
    }
}
