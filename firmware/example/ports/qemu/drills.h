/* The options of a run in QEMU, and the faults that they cause on purpose. A product has none. */
#ifndef DRILLS_H
#define DRILLS_H

#include "kws.h"

typedef struct {
    uint32_t baud;  /* of the UART that the log waits for */
    uint32_t rate;  /* at which the microphone really runs */
    uint32_t dump;  /* bursts to dump before listening */
    uint32_t burst; /* blocks in each; 0 for as many as fit in the spotter's memory */
    /* At the first keyword: */
    uint32_t stall; /* milliseconds to be busy */
    uint32_t mask;  /* the same, with interrupts masked */
    uint32_t stack; /* bytes of stack to use */
} drills_t;

extern drills_t drills;

/* Takes NAME=NUMBER from QEMU's command line, or exits with the reason. */
void drills_read(void);
void drills_on_keyword(const kws_event_t *event);
void drills_print_as_uart(const char *line);

#endif
