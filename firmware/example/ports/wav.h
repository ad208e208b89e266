/* Plays a WAV file or raw PCM, for ports without a microphone. It never seeks. */
#ifndef WAV_H
#define WAV_H

#include <stddef.h>
#include <stdint.h>

#include "app_line.h"

typedef struct {
    /* Gives fewer bytes than asked only at the end. */
    size_t (*read)(void *to, size_t bytes);
    unsigned char ahead[64];
    size_t at, end;
    uint32_t bytes_left;
    uint32_t silence_left; /* samples after the file; a port may change it once open */
} wav_t;

/* Returns 0 unless the audio is as the spotter takes it, and then says why in `problem`. Input
 * without a WAV header is refused, unless it may be raw. */
int wav_open(wav_t *wav, size_t (*read)(void *, size_t), int may_be_raw, app_line_t *problem);

/* The next sample. As in `kwsnas detect`, half a second of silence follows the file, so that a word
 * at its very end still fires. After that it gives 0 and returns 0. */
int wav_next(wav_t *wav, int16_t *sample);

#endif
