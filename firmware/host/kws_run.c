/* Lets Python run a spotter over long audio in one call. */
#include "kws.h"

typedef struct {
    int64_t *rows; /* label, score and sample of each event */
    size_t count;
} kws_runner_events_t;

typedef struct {
    kws_t kws;
    kws_runner_events_t events;
} kws_runner_t;

static void record(void *user, const kws_event_t *event)
{
    kws_runner_events_t *const events = user;
    int64_t *const row = events->rows + 3 * events->count++;

    row[0] = event->label;
    row[1] = event->score;
    row[2] = (int64_t)event->sample;
}

size_t spotter_runner_bytes(void)
{
    return sizeof(kws_runner_t);
}

void spotter_runner_reset(kws_runner_t *runner)
{
    kws_init(&runner->kws, record, &runner->events);
}

/* The next scores are due after `until_step` samples. Writes a row of scores for each step, and
 * returns the number of events. */
size_t spotter_runner_push(kws_runner_t *runner, const int16_t *pcm, size_t count,
                           size_t until_step, size_t step_samples, int16_t *scores, int64_t *events)
{
    runner->events.rows = events;
    runner->events.count = 0;
    for (; count >= until_step; until_step = step_samples) {
        kws_push(&runner->kws, pcm, until_step);
        pcm += until_step;
        count -= until_step;
        for (int label = 0; label != KWS_NUM_LABELS; ++label) {
            *scores++ = kws_scores(&runner->kws)[label];
        }
    }
    kws_push(&runner->kws, pcm, count);
    return runner->events.count;
}
