/* All that the application needs of a board. A port defines app_platform. */
#ifndef PLATFORM_H
#define PLATFORM_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* Starts filling the buffer round and round, as a circular DMA does. The interrupt calls
     * app_audio_filled after each half. */
    void (*start_audio)(int16_t *buffer, size_t samples);

    /* Waits for that interrupt, and may return early. It must not sleep through one that came just
     * before the call: test app_audio_is_waiting with interrupts masked, or take a semaphore that
     * the interrupt gives. Returns 0 if no more audio will come, as at the end of a file. */
    int (*sleep)(void);

    /* Microseconds, wrapping at 2^32; steps of a millisecond will do. It is read in the interrupt,
     * and should go on while the core sleeps or interrupts are masked. Without one, return 0. */
    uint32_t (*clock_us)(void);

    /* Writes one line, which ends in "\n". Never called from the interrupt. */
    void (*log)(const char *line);
} platform_t;

extern const platform_t app_platform;

#endif
