#include "app_audio.h"

#include "app_divide.h"
#include "kws.h"
#include "platform.h"

/* For a chip whose DMA reaches only some of its SRAM, or whose cache needs an alignment. */
#ifndef APP_AUDIO_ATTRIBUTES
#define APP_AUDIO_ATTRIBUTES
#endif

/* Keeps an optimiser that sees the whole program from moving reads of the audio past this. */
#ifdef __GNUC__
#define BARRIER() __asm__ volatile("" ::: "memory")
#else
#define BARRIER()
#endif

#define BLOCK_US ((uint32_t)(KWS_BLOCK_SAMPLES * UINT64_C(1000000) / KWS_SAMPLE_RATE_HZ))

/* Block n lies in half n % 2. It is whole while `filled` is n + 1, and no longer. */
static int16_t buffer[2 * KWS_BLOCK_SAMPLES] APP_AUDIO_ATTRIBUTES;

/* Each variable has one writer, and what both sides read is one word. So there is no need for a
 * lock, or for the atomic instructions that an M0 lacks. The counts may wrap. */
static volatile uint32_t filled, filled_at_us, missed; /* written by the interrupt */
static uint32_t taken;                                 /* by the reader */
static uint64_t position;

void app_audio_filled(unsigned half)
{
    const uint32_t now_us = app_platform.clock_us();
    uint32_t blocks = 1;

    /* Interrupts merge while they are masked, as during a Flash erase. The clock gives the number
     * of blocks that passed, or one too few, and the half settles which. */
    if (filled && now_us - filled_at_us >= 5 * BLOCK_US / 2) {
        uint64_t gap = now_us - filled_at_us - BLOCK_US / 2;

        app_divide(&gap, BLOCK_US);
        blocks = (uint32_t)gap;
    }
    if ((filled + blocks - 1) % 2 != half) {
        ++blocks;
    }
    missed += blocks - 1;
    filled_at_us = now_us;
    filled += blocks;
}

int app_audio_is_waiting(void)
{
    return filled != taken;
}

void app_audio_start(void)
{
    app_platform.start_audio(buffer, 2 * KWS_BLOCK_SAMPLES);
}

int app_audio_wait(void)
{
    while (!app_audio_is_waiting() && app_platform.sleep()) {
    }
    return app_audio_is_waiting();
}

const int16_t *app_audio_block(void)
{
    BARRIER();
    return buffer + taken % 2 * KWS_BLOCK_SAMPLES;
}

int app_audio_release(void)
{
    BARRIER();
    if (filled - taken != 1) {
        return 0;
    }
    ++taken;
    position += KWS_BLOCK_SAMPLES;
    return 1;
}

void app_audio_skip(uint32_t keep)
{
    while (filled - taken > keep) {
        ++taken;
        position += KWS_BLOCK_SAMPLES;
    }
}

uint64_t app_audio_position(void)
{
    return position;
}

uint32_t app_audio_filled_at_us(void)
{
    return filled_at_us;
}

uint32_t app_audio_missed(void)
{
    return missed;
}
