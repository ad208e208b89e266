/* Plays the DMA. Each tick writes the samples that the clock says are due, so a half is overwritten
 * bit by bit, and those that filled while interrupts were masked raise only one interrupt. */
#include "board.h"
#include "machine.h"
#include "wav.h"

enum { FOR_READING = 1 };

static wav_t wav;
static int file;
static void (*raise_interrupt)(unsigned half);
static int16_t *volatile halves;
static size_t half_samples, at;
static uint32_t true_rate_hz, played_until_us, thousandths;
static volatile int has_ended;

static size_t read_file(void *to, size_t bytes)
{
    const size_t unread = (size_t)machine_semihost(SEMIHOSTING_READ, file, (uintptr_t)to, bytes);

    return unread < bytes ? bytes - unread : 0;
}

void microphone_open(uint32_t rate_hz, int closing_silence, void (*interrupt)(unsigned half))
{
    static const char name[] = "input.wav";
    app_line_t problem;

    true_rate_hz = rate_hz;
    raise_interrupt = interrupt;
    file = machine_semihost(SEMIHOSTING_OPEN, (uintptr_t)name, FOR_READING, sizeof name - 1);
    app_line_begin(&problem, "Cannot open input.wav in the folder that QEMU runs in.");
    if (file < 0 || !wav_open(&wav, read_file, 0, &problem)) {
        app_line_log(&problem);
        board_exit(BAD_INPUT_STATUS);
    }
    if (!closing_silence) {
        wav.silence_left = 0;
    }
}

void microphone_start(int16_t *buffer, size_t samples)
{
    half_samples = samples / 2;
    played_until_us = machine_clock_us();
    __asm__ volatile("" ::: "memory");
    halves = buffer;
}

void microphone_tick(void)
{
    const uint32_t now_us = machine_clock_us();
    int full_half = -1;

    for (; halves && now_us - played_until_us >= 1000; played_until_us += 1000) {
        for (thousandths += true_rate_hz; thousandths >= 1000 && !has_ended; thousandths -= 1000) {
            int16_t sample;

            /* The last half is filled up with zeros. */
            if (!wav_next(&wav, &sample) && (at == 0 || at == half_samples)) {
                has_ended = 1;
                break;
            }
            halves[at++] = sample;
            if (at == half_samples) {
                full_half = 0;
            } else if (at == 2 * half_samples) {
                full_half = 1;
                at = 0;
            }
        }
    }
    if (full_half >= 0) {
        raise_interrupt((unsigned)full_half);
    }
}

int microphone_has_ended(void)
{
    return has_ended;
}
