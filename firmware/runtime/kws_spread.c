#include "kws_kernels.h"

void kws_spread(const kws_spread_t *layer, const uint32_t *input, uint32_t *sums)
{
    const size_t channels = layer->channels, count = channels * layer->positions;
    size_t channel, index;

    KWS_ROLLED
    for (channel = 0; channel != channels; ++channel) {
        const uint32_t code = kws_code(input, channel, layer->bits);

        KWS_ROLLED
        for (index = channel; index < count; index += channels) {
            sums[index] = code;
        }
    }
}
