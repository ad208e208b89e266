/* The port for a PC. A thread plays the DMA and its interrupt, and wakes the application through a
 * semaphore, as under an RTOS. A file can wait where a microphone cannot, so nothing is dropped. */
#define _CRT_SECURE_NO_WARNINGS
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "app.h"
#include "app_audio.h"
#include "host_threads.h"
#include "platform.h"
#include "wav.h"

enum { FAILED = 1, BAD_INPUT = 2 };

static FILE *input;
static wav_t wav;
static int16_t *halves;
static host_thread_t microphone;
static host_semaphore_t asleep, interrupted;
static int has_ended;

static size_t read_input(void *to, size_t bytes)
{
    const size_t count = fread(to, 1, bytes, input);

    if (ferror(input)) {
        fprintf(stderr, "Cannot read the audio: %s.\n", strerror(errno));
        exit(BAD_INPUT);
    }
    return count;
}

static HOST_THREAD(play)
{
    unsigned half;
    int index, count = 1;

    (void)unused;
    for (half = 0; count; half ^= 1) {
        for (index = count = 0; index != KWS_BLOCK_SAMPLES; ++index) {
            count += wav_next(&wav, &halves[half * KWS_BLOCK_SAMPLES + index]);
        }
        host_take(&asleep);
        if (count) {
            app_audio_filled(half);
        }
        has_ended = !count;
        host_give(&interrupted);
    }
    return 0;
}

static void start_audio(int16_t *buffer, size_t samples)
{
    (void)samples;
    halves = buffer;
    if (!host_semaphore(&asleep) || !host_semaphore(&interrupted) ||
        !host_start(&microphone, play)) {
        fputs("Cannot start a thread.\n", stderr);
        exit(FAILED);
    }
}

static int sleep_until_audio(void)
{
    if (!has_ended) {
        host_give(&asleep);
        host_take(&interrupted);
    }
    return !has_ended;
}

/* A file or a pipe comes in fits and starts, which a real clock would take for lost blocks. */
static uint32_t no_clock(void)
{
    return 0;
}

static void print(const char *line)
{
    fputs(line, stdout);
    fflush(stdout);
}

const platform_t app_platform = {start_audio, sleep_until_audio, no_clock, print};

int main(int count, char **arguments)
{
    const int dumps = count == 3 && !strcmp(arguments[1], "--dump");
    const char *const path = arguments[count - 1];
    app_line_t problem;

    if (count != 2 + dumps || (path[0] == '-' && path[1])) {
        fprintf(stderr,
                "Usage: %s [--dump] FILE.wav|-\n"
                "The audio is 16-bit mono at %d Hz. - reads WAV or raw PCM from standard input.\n",
                arguments[0], KWS_SAMPLE_RATE_HZ);
        return BAD_INPUT;
    }
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    SetConsoleOutputCP(CP_UTF8);
#endif
    input = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    if (!input) {
        fprintf(stderr, "Cannot open %s: %s.\n", path, strerror(errno));
        return BAD_INPUT;
    }
    if (!wav_open(&wav, read_input, input == stdin, &problem)) {
        fprintf(stderr, "%.*s\n", (int)problem.length, problem.text);
        return BAD_INPUT;
    }
    if (dumps) {
        wav.silence_left = 0;
    }
    app_start(NULL);
    if (dumps) {
        app_dump(NULL, 0, UINT32_MAX);
    }
    app_run();
    app_log_totals();
    host_join(&microphone);
    return 0;
}
