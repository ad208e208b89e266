/* The double buffer. The interrupt must be able to pre-empt the reader, on the same core. */
#ifndef APP_AUDIO_H
#define APP_AUDIO_H

#include <stdint.h>

/* For the port. */

/* The interrupt calls this when half 0 or 1 is full, after invalidating any data cache over it.
 * If the flags of both halves are set, it clears both, and names only the one that the DMA has
 * left last: two calls would count blocks that never came. */
void app_audio_filled(unsigned half);
int app_audio_is_waiting(void);

/* For the one reader. */

void app_audio_start(void);

/* Sleeps until a block is waiting. Returns 0 at the end of the audio. */
int app_audio_wait(void);

/* The oldest block that waits. Trust nothing that comes of it before it is released. */
const int16_t *app_audio_block(void);

/* Moves on to the next block. If the DMA has come round to this one, it returns 0 and stays. */
int app_audio_release(void);

/* Passes over the blocks that wait, except the newest `keep`. */
void app_audio_skip(uint32_t keep);

/* The samples before the next block, skipped ones included. */
uint64_t app_audio_position(void);

/* The time of the last interrupt, and the count of those that never came. */
uint32_t app_audio_filled_at_us(void);
uint32_t app_audio_missed(void);

#endif
