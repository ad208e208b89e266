#include "kws_cell.h"

enum { KEEP, ADMIT, NEWS, SHOW, GATES };

void kws_lstm(const kws_cell_t *layer, const uint32_t *own, const uint32_t *recalled,
              uint32_t *state)
{
    halfword_t *const outputs = (halfword_t *)state, *const memories = outputs + layer->units;
    size_t unit;

    KWS_ROLLED
    for (unit = 0; unit != layer->units; ++unit) {
        const size_t first = GATES * unit;
        const int32_t news = tanh_of_half(layer, 2 * GATE(first + NEWS));
        int32_t memory = shrunk(sigmoid(layer, GATE(first + ADMIT)) * news, 18); /* Q12 */

        memory += shrunk(kept(layer, GATE(first + KEEP)) * memories[unit], 15);
        memory = memory < 1 - ONE ? 1 - ONE : memory > ONE - 1 ? ONE - 1 : memory;
        memories[unit] = (int16_t)memory;
        outputs[unit] =
            (int16_t)shrunk(sigmoid(layer, GATE(first + SHOW)) * tanh_of_half(layer, memory), 15);
    }
}
