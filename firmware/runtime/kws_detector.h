/* From the network's last codes to scores and events. */
#ifndef KWS_DETECTOR_H
#define KWS_DETECTOR_H

#include <stdint.h>

typedef struct {
    uint32_t smoothing_multiplier; /* 65536 / smoothing_steps */
    uint16_t labels, keywords, smoothing_steps, hold_off_steps, warm_up_steps;
} kws_detector_t;

/* The state holds these counters, then for each label its last smoothing_steps - 1 raw scores.
 * KWS_STILL_HIGH is one more than the keyword that fired last, until its score has fallen. */
enum { KWS_STEPS_TO_WAIT, KWS_STILL_HIGH, KWS_DETECTOR_COUNTERS };

/* A softmax, then a moving mean. */
void kws_score(const kws_detector_t *detector, uint16_t *state, const uint8_t *logits,
               int16_t *scores);

/* `paths` holds, for each keyword, a length and then so many units. Number `units` is the blank. */
typedef struct {
    const uint8_t *paths;
    uint16_t units, keywords, unit_threshold, window_steps;
} kws_spelling_t;

/* The decoder of a CTC head. Its state starts with the scores of the units, of "unknown" and of
 * "silence". Then, for each unit of a path, come the score and the age of the attempts there. */
void kws_spell(const kws_spelling_t *spelling, uint16_t *state, int16_t *scores);

/* Returns the keyword that fires at this step, or -1. */
int kws_decide(const kws_detector_t *detector, uint16_t *state, const int16_t *scores,
               const uint16_t *thresholds);

#endif
