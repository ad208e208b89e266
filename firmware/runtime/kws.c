#include "kws.h"

#include "kws_compiler.h"
#include "kws_frontend.h"
#include "kws_network.h"

void kws_init(kws_t *kws, kws_callback_t on_keyword, void *user)
{
    /* Volatile, or the compiler calls a memset that a bare target may not have. */
    volatile unsigned char *const bytes = (volatile unsigned char *)kws;
    size_t index;

    KWS_ROLLED
    for (index = 0; index != sizeof *kws; ++index) {
        bytes[index] = 0;
    }
    kws->on_keyword = on_keyword;
    kws->user = user;
    KWS_ROLLED
    for (index = 0; index != kws_detector.keywords; ++index) {
        kws->thresholds[index] = kws_default_thresholds[index];
    }
    kws->detector[KWS_STEPS_TO_WAIT] = kws_detector.warm_up_steps;
    kws_frontend_reset(kws->front_end);
    kws_network_reset(kws->network);
}

void kws_push(kws_t *kws, const int16_t *pcm, size_t count)
{
    KWS_ROLLED
    while (count) {
        const size_t taken = kws_frontend_feed(kws->front_end, pcm, count);
        kws_event_t event;

        pcm += taken;
        count -= taken;
        kws->samples += taken;
        if (!kws_frontend_frame(kws->front_end, kws->scratch)) {
            continue;
        }
        kws_trace(-1, kws->scratch);
        if (!kws_network_step(kws->network, kws->scratch)) {
            continue;
        }
#ifdef KWS_NUM_UNITS
        kws_score(&kws_detector, kws->detector, (const uint8_t *)kws->network,
                  (int16_t *)kws->detector + KWS_DETECTOR_COUNTERS);
        kws_spell(&kws_spelling, kws->detector + KWS_DETECTOR_COUNTERS, kws->scores);
#else
        kws_score(&kws_detector, kws->detector, (const uint8_t *)kws->network, kws->scores);
#endif
        event.label = kws_decide(&kws_detector, kws->detector, kws->scores, kws->thresholds);
        if (event.label >= 0 && kws->on_keyword) {
            event.score = kws->scores[event.label];
            event.sample = kws->samples;
            kws->on_keyword(kws->user, &event);
        }
    }
}

const int16_t *kws_scores(const kws_t *kws)
{
    return kws->scores;
}

void kws_set_threshold(kws_t *kws, int label, int score)
{
    if (label >= 0 && label < KWS_NUM_KEYWORDS) {
        kws->thresholds[label] = (uint16_t)(score < 1 ? 1 : score > 32768 ? 32768 : score);
    }
}
