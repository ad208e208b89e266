/* The microphone's samples as lines of text, which survive a terminal and other lines between.
 *
 *   pcm1:LINE:clock:RATE:BLOCK:POSITION:MICROSECONDS:MISSED:CRC
 *   pcm1:LINE:audio:POSITION:BASE64:CRC
 *
 * LINE counts from 0. A clock line says when the audio had reached POSITION, and how many
 * interrupts had been missed by then. An audio line has the little-endian samples from POSITION on.
 * CRC is the CRC-16/XMODEM of all before its colon.
 */
#ifndef APP_DUMP_H
#define APP_DUMP_H

#include <stddef.h>
#include <stdint.h>

void app_dump_bursts(int16_t *memory, size_t samples, uint32_t bursts);

#endif
