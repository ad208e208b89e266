/* All that lies around the model: audio to its input, and its output to scores and keywords. */
#include "kws_tflite.h"

#include "kws_frontend.h"
#include "kws_tflite_settings.h"

#define CODE_OFFSET 128 /* an int8 value is a code less this */

/* Volatile, here and below, or the compiler calls a C library that a bare target may not have. */
static void fill(void *start, size_t bytes, int8_t value)
{
    volatile signed char *const each = (volatile signed char *)start;

    while (bytes) {
        each[--bytes] = value;
    }
}

/* The oldest frame leaves the first input, and this one joins its end. */
static void append(volatile int8_t *frames, const uint8_t *codes)
{
    const volatile int8_t *const last = frames + (KWS_TFLITE_FRAMES - 1) * KWS_TFLITE_FEATURES;
    size_t index;

    for (; frames != last; ++frames) {
        frames[0] = frames[KWS_TFLITE_FEATURES];
    }
    for (index = 0; index != KWS_TFLITE_FEATURES; ++index) {
        frames[index] = (int8_t)(codes[index] - CODE_OFFSET);
    }
}

void kws_tflite_init(kws_tflite_t *kws)
{
    size_t index;

    fill(kws, sizeof *kws, 0);
    for (index = 0; index != KWS_TFLITE_NUM_TENSORS; ++index) {
        fill(kws->inputs + inputs[index].offset, inputs[index].bytes, inputs[index].zero_point);
    }
    for (index = 0; index != KWS_TFLITE_NUM_KEYWORDS; ++index) {
        ((volatile uint16_t *)kws->thresholds)[index] = thresholds[index];
    }
    kws->hops_to_wait = KWS_TFLITE_FRAMES;
    kws->detector[KWS_STEPS_TO_WAIT] = detector.warm_up_steps;
    kws_frontend_reset(kws->front_end);
}

size_t kws_tflite_feed(kws_tflite_t *kws, const int16_t *pcm, size_t count)
{
    size_t taken = 0;

    if (kws->hops_to_wait == 0) {
        kws->hops_to_wait = KWS_TFLITE_STEP_HOPS;
    }
    while (taken != count && kws->hops_to_wait != 0) {
        const uint8_t *codes;

        taken += kws_frontend_feed(kws->front_end, pcm + taken, count - taken);
        codes = kws_frontend_frame(kws->front_end, kws->scratch);
        if (codes) {
            append(kws->inputs, codes);
            --kws->hops_to_wait;
        }
    }
    return taken;
}

int kws_tflite_is_due(const kws_tflite_t *kws)
{
    return kws->hops_to_wait == 0;
}

const int8_t *kws_tflite_input(const kws_tflite_t *kws, size_t index)
{
    return kws->inputs + inputs[index].offset;
}

int8_t *kws_tflite_output(kws_tflite_t *kws, size_t index)
{
    return index ? kws->inputs + inputs[index].offset : kws->logits;
}

int kws_tflite_decide(kws_tflite_t *kws)
{
    uint8_t *const codes = (uint8_t *)kws->scratch;
    size_t index;

    for (index = 0; index != KWS_TFLITE_NUM_LOGITS; ++index) {
        codes[index] = (uint8_t)(kws->logits[index] + CODE_OFFSET);
    }
#ifdef KWS_TFLITE_SPELLS
    kws_score(&detector, kws->detector, codes, (int16_t *)kws->detector + KWS_DETECTOR_COUNTERS);
    kws_spell(&spelling, kws->detector + KWS_DETECTOR_COUNTERS, kws->scores);
#else
    kws_score(&detector, kws->detector, codes, kws->scores);
#endif
    return kws_decide(&detector, kws->detector, kws->scores, kws->thresholds);
}
