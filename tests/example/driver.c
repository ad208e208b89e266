/* A board whose DMA does as the command line says, with raw PCM from standard input.
 *
 *   driver BLOCK WHEN TENTHS [LABEL THRESHOLD]
 *
 * At that block, so many tenths of a block pass: while it is read ("reading"), or with interrupts
 * masked before it ("masked"). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"
#include "app_audio.c" /* to start its counts just short of their wrap */

static int16_t *halves;
static long written, fault_block, fault_samples;
static int is_masked, has_ended;

void __real_kws_push(kws_t *kws, const int16_t *pcm, size_t count);

static void pass(long samples, int masked)
{
    int pending = -1;

    while (samples-- && (has_ended = !fread(halves + written % (2 * KWS_BLOCK_SAMPLES), 2, 1, stdin)) == 0) {
        if (++written % KWS_BLOCK_SAMPLES == 0) {
            pending = (int)((written / KWS_BLOCK_SAMPLES - 1) % 2);
        }
        if (pending >= 0 && (!masked || !samples)) {
            app_audio_filled((unsigned)pending);
            pending = -1;
        }
    }
}

void __wrap_kws_push(kws_t *kws, const int16_t *pcm, size_t count)
{
    __real_kws_push(kws, pcm, count);
    if (!is_masked && app_audio_position() == (uint64_t)fault_block * KWS_BLOCK_SAMPLES) {
        pass(fault_samples, 0);
    }
}

static void start_audio(int16_t *to, size_t samples)
{
    if (samples != 2 * KWS_BLOCK_SAMPLES || sizeof buffer != 4 * KWS_BLOCK_SAMPLES) {
        abort();
    }
    halves = to;
}

static int sleep_a_sample(void)
{
    const int is_due = is_masked && written == fault_block * KWS_BLOCK_SAMPLES;

    pass(is_due ? fault_samples : 1, is_due);
    return !has_ended;
}

/* In steps of a millisecond, and it wraps as the fault begins. */
static uint32_t clock_us(void)
{
    const long samples = written - fault_block * KWS_BLOCK_SAMPLES + 1000L * KWS_SAMPLE_RATE_HZ;

    return (uint32_t)(samples * 1000 / KWS_SAMPLE_RATE_HZ - 1000001) * 1000u;
}

static void print(const char *line)
{
    fputs(line, stdout);
}

static void on_keyword(const kws_event_t *event)
{
    printf("callback %ld\n", (long)event->sample);
}

const platform_t app_platform = {start_audio, sleep_a_sample, clock_us, print};

int main(int count, char **arguments)
{
    fault_block = atol(arguments[1]);
    is_masked = !strcmp(arguments[2], "masked");
    fault_samples = atol(arguments[3]) * KWS_BLOCK_SAMPLES / 10;
    filled = taken = (uint32_t)-(fault_block + 2) & ~1u;
    filled_at_us = clock_us();
    if (count == 6) {
        app_set_threshold(atoi(arguments[4]), atoi(arguments[5]));
    }
    app_start(on_keyword);
    do {
        app_poll();
    } while (sleep_a_sample());
    app_log_totals();
    return 0;
}
