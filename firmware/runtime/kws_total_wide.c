#include "kws_kernels.h"

void kws_total_wide(const kws_total_t *layer, const uint32_t *window, uint32_t *sums)
{
    const size_t row_words = 2u * layer->groups, words = layer->rows * row_words;
    size_t word;

    KWS_ROLLED
    for (word = 0; word != row_words; ++word, sums += 2) {
        uint32_t both = 0, high = 0;
        size_t at = 0;

        KWS_ROLLED
        do {
            both += window[word + at];
            high += window[word + at] >> 16;
        } while ((at += row_words) != words);
        sums[0] = both - (high << 16);
        sums[1] = high;
    }
}
