#include "kws_detector.h"

#include "kws_softmax.h"

void kws_score(const kws_detector_t *detector, uint16_t *state, const uint8_t *logits,
               int16_t *scores)
{
    uint16_t *recent = state + KWS_DETECTOR_COUNTERS;
    uint32_t top = 0, total = 0, scale;
    unsigned label, step;

    KWS_ROLLED
    for (label = 0; label != detector->labels; ++label) {
        top = logits[label] > top ? logits[label] : top;
    }
    KWS_ROLLED
    for (label = 0; label != detector->labels; ++label) {
        total += power(top - logits[label]);
    }
    scale = reciprocal(total);
    KWS_ROLLED
    for (label = 0; label != detector->labels; ++label) {
        uint32_t newer = (power(top - logits[label]) * scale) >> 16;
        uint32_t sum = newer;

        KWS_ROLLED
        for (step = 1; step != detector->smoothing_steps; ++step) {
            const uint32_t older = *recent;

            *recent++ = (uint16_t)newer;
            sum += newer = older;
        }
        scores[label] = (int16_t)((sum * detector->smoothing_multiplier) >> 16);
    }
}

int kws_decide(const kws_detector_t *detector, uint16_t *state, const int16_t *scores,
               const uint16_t *thresholds)
{
    int label, best = -1, best_score = 0;

    KWS_ROLLED
    for (label = 0; label != detector->keywords; ++label) {
        const int score = scores[label];

        if (state[KWS_STILL_HIGH] == label + 1) {
            if (2 * score < thresholds[label]) {
                state[KWS_STILL_HIGH] = 0;
            }
        } else if (score >= thresholds[label] && score > best_score) {
            best = label;
            best_score = score;
        }
    }
    if (state[KWS_STEPS_TO_WAIT]) {
        --state[KWS_STEPS_TO_WAIT];
        return -1;
    }
    if (best >= 0) {
        state[KWS_STEPS_TO_WAIT] = detector->hold_off_steps;
        state[KWS_STILL_HIGH] = (uint16_t)(best + 1);
    }
    return best;
}
