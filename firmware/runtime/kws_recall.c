#include "kws_cell.h"

void kws_recall(const kws_recall_t *layer, const uint32_t *state, uint32_t *sums)
{
    size_t unit = layer->units;

    KWS_ROLLED
    do {
        --unit;
        sums[unit] = (uint32_t)((const halfword_t *)state)[unit];
    } while (unit);
}
