/* An always-listening application. Call all of these from one loop or task. */
#ifndef APP_H
#define APP_H

#include "kws.h"

/* The event's sample counts from app_start, dropped audio included. */
typedef void (*app_callback_t)(const kws_event_t *event);

/* Starts the microphone. Each keyword is logged, and then passed to on_keyword, unless that is
 * NULL. Work that may take longer than the idle part of a block belongs in another task. */
void app_start(app_callback_t on_keyword);

/* Listens, and sleeps between blocks. Returns 1 when the audio ends, and 0 when the stack has
 * overflowed: then trust no memory, and reset. */
int app_run(void);

/* For a main loop of your own: takes a block if one waits, and never sleeps. Returns 0 when the
 * stack has overflowed. */
int app_poll(void);

/* Like kws_set_threshold, but it outlasts the restart after dropped audio. */
void app_set_threshold(int label, int score);

/* After app_start, logs what the microphone hears, for `kwsnas data --dump`. Each burst is recorded
 * into `memory` and then printed, so a slow log only leaves gaps between bursts. With NULL, it
 * borrows the spotter's memory, or as much of it as `samples` asks for, if that is not 0.
 * Listening stops meanwhile, and then starts afresh. */
void app_dump(int16_t *memory, size_t samples, uint32_t bursts);

/* Logs the samples so far, those dropped, and the stack that was never used. */
void app_log_totals(void);

#endif
