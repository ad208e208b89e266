#include "kws_cell.h"

enum { KEEP, HEED, NEWS, GATES };

void kws_gru(const kws_cell_t *layer, const uint32_t *own, const uint32_t *recalled,
             uint32_t *state)
{
    halfword_t *const outputs = (halfword_t *)state;
    size_t unit;

    KWS_ROLLED
    for (unit = 0; unit != layer->units; ++unit) {
        const size_t first = GATES * unit;
        const int32_t heeded = sigmoid(layer, GATE(first + HEED)) * RECALLED(first + NEWS);
        const int32_t news = tanh_of_half(layer, 2 * (OWN(first + NEWS) + shrunk(heeded, 15)));
        const int32_t rest = kept(layer, GATE(first + KEEP)) * (outputs[unit] - news);

        outputs[unit] = (int16_t)(news + shrunk(rest, 15));
    }
}
