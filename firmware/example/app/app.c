#include "app.h"

#include "app_audio.h"
#include "app_dump.h"
#include "app_line.h"
#include "app_stack.h"

static union {
    kws_t spotter;
    int16_t lent[sizeof(kws_t) / sizeof(int16_t)];
} state;
static app_callback_t act_on;
static int thresholds[KWS_NUM_KEYWORDS]; /* 0 keeps the export's */
static uint64_t restarted_at, dropped;

/* Events lie further apart than a block is long, so one place holds a block's. */
static kws_event_t held;

static void hold(void *user, const kws_event_t *event)
{
    (void)user;
    held.label = event->label;
    held.score = event->score;
    held.sample = restarted_at + event->sample;
}

/* Audio that is spliced or half overwritten can sound like a keyword, so all of it is forgotten.
 * The skip comes last: the next block is then a fresh one, with its full time to be read in. */
static void restart(void)
{
    int label;

    kws_init(&state.spotter, hold, NULL);
    for (label = 0; label != KWS_NUM_KEYWORDS; ++label) {
        if (thresholds[label]) {
            kws_set_threshold(&state.spotter, label, thresholds[label]);
        }
    }
    app_audio_skip(0);
    restarted_at = app_audio_position();
}

static void begin_at(app_line_t *line, uint64_t sample)
{
    app_line_begin(line, "");
    app_line_seconds(line, sample, KWS_SAMPLE_RATE_HZ);
    app_line_number(line, " s  sample=", sample);
}

/* A keyword, or else what went wrong. */
static void log_event(const kws_event_t *keyword, const char *text)
{
    app_line_t line;

    begin_at(&line, keyword ? keyword->sample : app_audio_position());
    if (keyword) {
        app_line_number(&line, "  score=", (uint32_t)keyword->score);
        app_line_text(&line, "  keyword=");
    }
    app_line_text(&line, text);
    app_line_log(&line);
}

static void finish_block(void)
{
    if (!app_audio_release()) {
        const uint64_t lost_from = app_audio_position();

        log_event(NULL, "  dropped audio"); /* first, or a slow log causes the next drop */
        restart();
        dropped += restarted_at - lost_from;
    } else if (held.label >= 0) {
        log_event(&held, kws_labels[held.label]);
        if (act_on) {
            act_on(&held);
        }
    }
}

void app_start(app_callback_t on_keyword)
{
    act_on = on_keyword;
    restart();
    app_audio_start();
}

int app_poll(void)
{
    if (!app_audio_is_waiting()) {
        return 1;
    }
    held.label = -1;
    kws_push(&state.spotter, app_audio_block(), KWS_BLOCK_SAMPLES);
    if (!app_stack_has_overflowed()) {
        finish_block();
    }
    if (app_stack_has_overflowed()) { /* again, for the log and the callback */
        log_event(NULL, "  stack overflow");
        return 0;
    }
    return 1;
}

int app_run(void)
{
    while (app_audio_wait()) {
        if (!app_poll()) {
            return 0;
        }
    }
    return 1;
}

void app_set_threshold(int label, int score)
{
    if (label >= 0 && label < KWS_NUM_KEYWORDS) {
        thresholds[label] = score < 1 ? 1 : score;
        kws_set_threshold(&state.spotter, label, score);
    }
}

void app_dump(int16_t *memory, size_t samples, uint32_t bursts)
{
    const size_t most = sizeof state.lent / sizeof *state.lent;

    if (!memory) {
        memory = state.lent;
        samples = samples && samples < most ? samples : most;
    }
    app_dump_bursts(memory, samples, bursts);
    restart();
}

void app_log_totals(void)
{
    app_line_t line;

    begin_at(&line, app_audio_position());
    app_line_number(&line, "  dropped=", dropped);
    if (app_stack_spare_bytes()) {
        app_line_number(&line, "  spare_stack=", app_stack_spare_bytes());
    }
    app_line_log(&line);
}
